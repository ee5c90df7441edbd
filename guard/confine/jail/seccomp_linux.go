package jail

import (
	"errors"
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"mcpm/spec/remedy"
)

// signalCalls are the calls that send a signal to the target in their first argument.
var signalCalls = []uint32{
	unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO,
}

// applySeccomp installs the filter on the calling thread, and sends the parent the descriptor on which the supervisor
// receives calls.
func (p *Plan) applySeccomp(parent channel) error {
	const listenerFlags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	listener, errno := installFilter(slices.Concat(p.socketClauses(), p.clauses(), p.fileClauses()), listenerFlags)
	switch {
	case errno == 0:
		return parent.sendFile(int(listener))
	case p.Namespaces && !p.SuperviseWrites:
		// The namespaces confine this sandbox without the supervisor, so go on without it on an old kernel or under
		// another seccomp listener. The program then has no Unix sockets.
		_, errno = installFilter(p.clauses(), 0)
	case errno == unix.EBUSY:
		return remedy.With(
			errors.New("mcpm already runs under another program's seccomp listener, and Linux allows only one"),
			"Run mcpm outside that container or sandbox")
	}
	return errnoOrNil(errno)
}

func installFilter(clauses []clause, flags uintptr) (listener uintptr, errno unix.Errno) {
	filter := compile(clauses)
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	listener, _, errno = unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags,
		uintptr(unsafe.Pointer(&program)))
	return listener, errno
}

// clauses returns the clauses that apply with or without a supervisor for files and sockets. In a clause's tests, such
// as equals(1, X) and hasAny(1, X), the first number is the index of the system call's argument.
func (p *Plan) clauses() []clause {
	clauses := slices.Concat(kernelClauses(), helperClauses())
	if os.Geteuid() == 0 {
		clauses = append(clauses, setIDClauses()...)
	}
	if p.Namespaces {
		return append(clauses, ownNetworkClauses()...)
	}
	clauses = slices.Concat(clauses, sharedNetworkClauses(), sharedProcessClauses())
	if p.ABI < abiScopes {
		clauses = append(clauses, signalClauses()...)
	}
	return clauses
}

// kernelClauses deny access to other processes, the terminal and the kernel's keyring, and the calls that could
// bypass this filter.
func kernelClauses() []clause {
	return append(refuse.always(
		unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER,
		unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_PIDFD_GETFD,
		unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_SYSLOG,
		unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_SETNS),
		refuse.when(unix.SYS_IOCTL, equals(1, unix.TIOCSTI)),
		refuse.when(unix.SYS_IOCTL, equals(1, unix.TIOCLINUX)),
		refuse.when(unix.SYS_UNSHARE, hasAny(0, unix.CLONE_NEWUSER)),
		refuse.when(unix.SYS_CLONE, hasAny(0, unix.CLONE_NEWUSER)),
		notImplemented.when(unix.SYS_CLONE3),
		// One socket of a datagram pair could send to any other Unix socket by path.
		allow.when(unix.SYS_SOCKETPAIR, equals(0, unix.AF_UNIX), socketType(unix.SOCK_STREAM)),
		allow.when(unix.SYS_SOCKETPAIR, equals(0, unix.AF_UNIX), socketType(unix.SOCK_SEQPACKET)),
		refuse.when(unix.SYS_SOCKETPAIR),
	)
}

// helperClauses deny signals to this process, which is the sandbox's helper, and to the calling thread, which is
// briefly inside the sandbox.
func helperClauses() (clauses []clause) {
	for _, call := range signalCalls {
		clauses = append(clauses, refuse.when(call, equals(0, uint32(unix.Getpid()))),
			refuse.when(call, equals(0, uint32(unix.Gettid()))))
	}
	return clauses
}

const setID = unix.S_ISUID | unix.S_ISGID

// setIDClauses stop a program that runs as root from creating a set-user-ID or set-group-ID file.
func setIDClauses() []clause {
	return append(legacySetIDClauses(),
		refuse.when(unix.SYS_FCHMOD, hasAny(1, setID)),
		refuse.when(unix.SYS_FCHMODAT, hasAny(2, setID)),
		refuse.when(unix.SYS_FCHMODAT2, hasAny(2, setID)),
		refuse.when(unix.SYS_MKNODAT, hasAny(2, setID)),
		refuse.when(unix.SYS_OPENAT, hasAny(2, CreateFlags), hasAny(3, setID)),
		notImplemented.when(unix.SYS_OPENAT2),
	)
}

// sharedProcessClauses make up for the missing IPC namespace. They also deny changing another process's resource
// limits, which could kill it.
func sharedProcessClauses() []clause {
	return append(refuse.always(
		unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL,
		unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL,
		unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL,
		unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK),
		allow.when(unix.SYS_PRLIMIT64, equals(0, 0)),
		refuse.when(unix.SYS_PRLIMIT64),
	)
}

// signalClauses make up for Landlock's signal scoping on older kernels. They also deny setting a descriptor's
// owner, because the owner receives signals.
func signalClauses() []clause {
	const fioSetOwn = 0x8901
	return append(notify.always(signalCalls...),
		notImplemented.when(unix.SYS_PIDFD_SEND_SIGNAL),
		refuse.when(unix.SYS_FCNTL, equals(1, unix.F_SETOWN)),
		refuse.when(unix.SYS_FCNTL, equals(1, unix.F_SETOWN_EX)),
		refuse.when(unix.SYS_IOCTL, equals(1, fioSetOwn)),
		refuse.when(unix.SYS_IOCTL, equals(1, unix.SIOCSPGRP)),
	)
}
