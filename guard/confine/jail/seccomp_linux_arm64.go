package jail

import "golang.org/x/sys/unix"

const nativeArch = unix.AUDIT_ARCH_AARCH64

var (
	// openCalls gives the argument that holds the flags.
	openCalls = map[uint32]uint32{unix.SYS_OPENAT: 2}

	legacyModeCalls, legacyWriteCalls []uint32
)

// legacySetIDClauses is empty, for this architecture has only the calls that take a folder.
func legacySetIDClauses() []clause { return nil }
