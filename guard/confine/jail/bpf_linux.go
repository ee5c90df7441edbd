package jail

import (
	"math"

	"golang.org/x/sys/unix"
)

// verdict is a seccomp filter's answer to a system call.
type verdict uint32

const (
	allow  verdict = unix.SECCOMP_RET_ALLOW
	refuse verdict = unix.SECCOMP_RET_ERRNO | verdict(unix.EPERM)
	// notImplemented makes a program fall back to an older system call, whose arguments a filter can inspect.
	notImplemented verdict = unix.SECCOMP_RET_ERRNO | verdict(unix.ENOSYS)
	// unsupported is the error that a file system gives for a feature that it lacks.
	unsupported verdict = unix.SECCOMP_RET_ERRNO | verdict(unix.EOPNOTSUPP)
	// ignore makes a call succeed without doing anything.
	ignore verdict = unix.SECCOMP_RET_ERRNO
	// notify passes the call to the supervisor in the helper's parent.
	notify verdict = unix.SECCOMP_RET_USER_NOTIF
)

// argumentTest is a condition on the low 32 bits of an argument. For the arguments tested here, the kernel ignores
// the other bits.
type argumentTest struct {
	// argument is the argument's index, from zero. mask selects the bits to test.
	argument, mask uint32
	// jump is the BPF comparison that is made with value.
	jump  uint16
	value uint32
}

// equals tests whether the argument with the given index has a value.
func equals(argument, value uint32) argumentTest {
	return argumentTest{argument, math.MaxUint32, unix.BPF_JEQ, value}
}

// hasAny tests whether the argument with the given index has any of the bits set.
func hasAny(argument, bits uint32) argumentTest {
	return argumentTest{argument, math.MaxUint32, unix.BPF_JSET, bits}
}

// socketType tests the type in a call's second argument, ignoring its flags.
func socketType(kind uint32) argumentTest { return argumentTest{1, 0xf, unix.BPF_JEQ, kind} }

// clause gives the verdict for a system call whose arguments pass all the tests.
type clause struct {
	verdict verdict
	call    uint32
	tests   []argumentTest
}

// when returns a clause that gives the verdict to a call whose arguments pass all the tests.
func (v verdict) when(call uint32, tests ...argumentTest) clause { return clause{v, call, tests} }

// always returns clauses that give the verdict to the calls, whatever their arguments.
func (v verdict) always(calls ...uint32) (clauses []clause) {
	for _, call := range calls {
		clauses = append(clauses, v.when(call))
	}
	return clauses
}

// These are offsets in struct seccomp_data on a little-endian machine.
const (
	offsetCall      = 0
	offsetArch      = 4
	offsetArguments = 16
)

// compile returns a filter in which the first matching clause decides. It allows all other calls of the native
// architecture.
func compile(clauses []clause) []unix.SockFilter {
	const x32 = 1 << 30 // This bit marks the calls of the x32 ABI, whose numbers the clauses do not cover.
	program := []unix.SockFilter{
		load(offsetArch), jump(unix.BPF_JEQ, nativeArch, 1, 0), returnVerdict(refuse),
		load(offsetCall), jump(unix.BPF_JGE, x32, 0, 1), returnVerdict(refuse),
	}
	for _, c := range clauses {
		program = append(program, c.compile()...)
	}
	return append(program, returnVerdict(allow))
}

// compile returns the clause's instructions. They expect the call's number in the accumulator, and leave it there.
func (c clause) compile() []unix.SockFilter {
	const testSize = 3 // Each test takes three instructions: load, mask and jump.
	if len(c.tests) == 0 {
		return []unix.SockFilter{jump(unix.BPF_JEQ, c.call, 0, 1), returnVerdict(c.verdict)}
	}
	program := []unix.SockFilter{jump(unix.BPF_JEQ, c.call, 0, testSize*len(c.tests)+2)}
	for i, test := range c.tests {
		program = append(program,
			load(offsetArguments+8*test.argument),
			unix.SockFilter{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: test.mask},
			jump(test.jump, test.value, 0, testSize*(len(c.tests)-1-i)+1))
	}
	return append(program, returnVerdict(c.verdict), load(offsetCall))
}

func load(offset uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
}

func jump(condition uint16, value uint32, skipIfTrue, skipIfFalse int) unix.SockFilter {
	return unix.SockFilter{
		Code: unix.BPF_JMP | condition | unix.BPF_K, K: value, Jt: uint8(skipIfTrue), Jf: uint8(skipIfFalse),
	}
}

func returnVerdict(v verdict) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: uint32(v)}
}
