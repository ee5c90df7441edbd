package jail

import (
	"slices"

	"golang.org/x/sys/unix"
)

// Questions says which calls on files the helper's parent answers. Each value includes those before it.
type Questions int

// The values.
const (
	NoFiles Questions = iota
	// Modes is the calls that change a file's permissions, which Landlock does not confine.
	Modes
	// Writes is the calls that change a file or a name.
	Writes
	// Reads is every open.
	Reads
)

// Sets of flags of open.
const (
	// Creating are those with which it reads its mode.
	Creating = unix.O_CREAT | unix.O_TMPFILE&^unix.O_DIRECTORY
	// Writing are those with which it can change something.
	Writing = unix.O_ACCMODE | unix.O_TRUNC | Creating
)

func (p *Plan) fileClauses() []clause {
	if p.Questions == NoFiles {
		return nil
	}
	clauses := slices.Concat(
		ask.always(unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2),
		ask.always(legacyModeCalls...),
		// An access control list is an attribute, and sets the mode too. Programs expect that a disk may have none.
		unsupported.always(
			unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR, unix.SYS_SETXATTRAT,
			unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR, unix.SYS_REMOVEXATTRAT,
		),
	)
	if p.Questions == Modes {
		return clauses
	}
	for call, flags := range openCalls {
		clauses = append(clauses, p.openClauses(call, flags)...)
	}
	return slices.Concat(clauses, absent.always(unix.SYS_OPENAT2), ask.always(legacyWriteCalls...), ask.always(
		unix.SYS_MKDIRAT, unix.SYS_MKNODAT, unix.SYS_SYMLINKAT, unix.SYS_LINKAT, unix.SYS_UNLINKAT,
		unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2, unix.SYS_TRUNCATE,
	))
}

// openClauses are for a call that has its flags in the given argument.
func (p *Plan) openClauses(call, flags uint32) []clause {
	clauses := []clause{allow.when(call, hasAny(flags, unix.O_PATH))}
	if p.ABI < abiTruncate {
		// Such a Landlock lets a file be emptied by an open that does not ask to write.
		for _, access := range []uint32{unix.O_RDONLY, unix.O_ACCMODE} {
			emptying := test{flags, unix.O_ACCMODE | unix.O_TRUNC, unix.BPF_JEQ, access | unix.O_TRUNC}
			clauses = append(clauses, refuse.when(call, emptying))
		}
	}
	if p.Questions == Reads {
		return append(clauses, ask.when(call))
	}
	return append(clauses, ask.when(call, hasAny(flags, Writing)))
}
