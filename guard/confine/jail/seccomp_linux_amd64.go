package jail

import "golang.org/x/sys/unix"

const nativeArch = unix.AUDIT_ARCH_X86_64

var (
	// openCalls maps each open call to the index of its flags argument.
	openCalls = map[uint32]uint32{unix.SYS_OPENAT: 2, unix.SYS_OPEN: 1}

	// These are the older forms of the calls that the supervisor always sees, and of those that it sees when it
	// supervises writes.
	legacyReportedCalls = []uint32{unix.SYS_MKDIR, unix.SYS_ACCESS}
	legacyWriteCalls    = []uint32{
		unix.SYS_CREAT, unix.SYS_MKNOD, unix.SYS_SYMLINK, unix.SYS_LINK, unix.SYS_UNLINK, unix.SYS_RMDIR,
		unix.SYS_RENAME, unix.SYS_CHMOD,
	}
)

// legacySetIDClauses cover the calls that newer architectures lack.
func legacySetIDClauses() []clause {
	return []clause{
		refuse.when(unix.SYS_CHMOD, hasAny(1, setID)),
		refuse.when(unix.SYS_CREAT, hasAny(1, setID)),
		refuse.when(unix.SYS_MKNOD, hasAny(1, setID)),
		refuse.when(unix.SYS_OPEN, hasAny(1, CreateFlags), hasAny(2, setID)),
	}
}
