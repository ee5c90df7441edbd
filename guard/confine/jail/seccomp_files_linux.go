package jail

import (
	"slices"

	"golang.org/x/sys/unix"
)

// Interception says which file system calls are passed to the supervisor. Each value includes the ones before it.
type Interception int

// The degrees of interception.
const (
	InterceptNone Interception = iota
	// InterceptModes covers the calls that change a file's permissions, which Landlock does not confine.
	InterceptModes
	// InterceptWrites adds the calls that change a file or a name.
	InterceptWrites
	// InterceptReads adds every open.
	InterceptReads
)

// These are sets of flags for open.
const (
	// CreateFlags make open use its mode argument.
	CreateFlags = unix.O_CREAT | unix.O_TMPFILE&^unix.O_DIRECTORY
	// WriteFlags let open change something.
	WriteFlags = unix.O_ACCMODE | unix.O_TRUNC | CreateFlags
)

func (p *Plan) fileClauses() []clause {
	if p.Intercept == InterceptNone {
		return nil
	}
	clauses := slices.Concat(
		notify.always(unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2),
		notify.always(legacyModeCalls...),
		// An ACL is an extended attribute, and setting one changes the mode. Programs cope with file systems that have
		// no attributes.
		unsupported.always(
			unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR, unix.SYS_SETXATTRAT,
			unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR, unix.SYS_REMOVEXATTRAT,
		),
	)
	if p.Intercept == InterceptModes {
		return clauses
	}
	for call, flags := range openCalls {
		clauses = append(clauses, p.openClauses(call, flags)...)
	}
	return slices.Concat(clauses, notImplemented.always(unix.SYS_OPENAT2), notify.always(legacyWriteCalls...),
		notify.always(
			unix.SYS_MKDIRAT, unix.SYS_MKNODAT, unix.SYS_SYMLINKAT, unix.SYS_LINKAT, unix.SYS_UNLINKAT,
			unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2, unix.SYS_TRUNCATE,
		))
}

// openClauses returns the clauses for an open call. flags is the index of the argument that holds its flags.
func (p *Plan) openClauses(call, flags uint32) []clause {
	clauses := []clause{allow.when(call, hasAny(flags, unix.O_PATH))}
	if p.ABI < abiTruncate {
		// These versions of Landlock let O_TRUNC empty a file that is not opened for writing.
		for _, access := range []uint32{unix.O_RDONLY, unix.O_ACCMODE} {
			truncatesWithoutWrite := argumentTest{flags, unix.O_ACCMODE | unix.O_TRUNC, unix.BPF_JEQ, access | unix.O_TRUNC}
			clauses = append(clauses, refuse.when(call, truncatesWithoutWrite))
		}
	}
	if p.Intercept == InterceptReads {
		return append(clauses, notify.when(call))
	}
	return append(clauses, notify.when(call, hasAny(flags, WriteFlags)))
}
