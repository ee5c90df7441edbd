package jail

import (
	"slices"

	"golang.org/x/sys/unix"
)

// These are sets of flags for open.
const (
	// CreateFlags make open use its mode argument.
	CreateFlags = unix.O_CREAT | unix.O_TMPFILE&^unix.O_DIRECTORY
	// WriteFlags let open change something.
	WriteFlags = unix.O_ACCMODE | unix.O_TRUNC | CreateFlags
)

// fileClauses pass file system calls to the supervisor. It always sees the calls that open a file or make a folder,
// so that it can report a path that the sandbox refuses.
func (p *Plan) fileClauses() []clause {
	clauses := slices.Concat(notify.always(unix.SYS_MKDIRAT, unix.SYS_FACCESSAT, unix.SYS_FACCESSAT2),
		notify.always(legacyReportedCalls...))
	for call, flagsIndex := range openCalls {
		clauses = append(clauses, p.openClauses(call, flagsIndex)...)
	}
	if !p.SuperviseWrites {
		return clauses
	}
	return slices.Concat(clauses,
		notImplemented.always(unix.SYS_OPENAT2),
		notify.always(legacyWriteCalls...),
		notify.always(
			unix.SYS_MKNODAT, unix.SYS_SYMLINKAT, unix.SYS_LINKAT, unix.SYS_UNLINKAT, unix.SYS_RENAMEAT,
			unix.SYS_RENAMEAT2, unix.SYS_TRUNCATE, unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2,
		),
		// An ACL is an extended attribute, and setting one changes the mode. Programs cope with file systems that have
		// no attributes.
		unsupported.always(
			unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR, unix.SYS_SETXATTRAT,
			unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR, unix.SYS_REMOVEXATTRAT,
		),
	)
}

// openClauses returns the clauses for an open call. flagsIndex is the index of the argument that holds its flags.
func (p *Plan) openClauses(call, flagsIndex uint32) []clause {
	clauses := []clause{allow.when(call, hasAny(flagsIndex, unix.O_PATH))}
	if p.ABI < abiTruncate {
		// These versions of Landlock let O_TRUNC empty a file that is not opened for writing.
		for _, access := range []uint32{unix.O_RDONLY, unix.O_ACCMODE} {
			truncatesWithoutWrite := argumentTest{
				flagsIndex, unix.O_ACCMODE | unix.O_TRUNC, unix.BPF_JEQ, access | unix.O_TRUNC,
			}
			clauses = append(clauses, refuse.when(call, truncatesWithoutWrite))
		}
	}
	return append(clauses, notify.when(call))
}
