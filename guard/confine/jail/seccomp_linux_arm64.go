package jail

import "golang.org/x/sys/unix"

const nativeArch = unix.AUDIT_ARCH_AARCH64

var (
	// openCalls maps each open call to the index of its flags argument.
	openCalls = map[uint32]uint32{unix.SYS_OPENAT: 2}

	// These are empty, because this architecture has only the *at calls.
	legacyReportedCalls, legacyWriteCalls []uint32
)

// legacySetIDClauses returns nothing, because this architecture has only the *at calls.
func legacySetIDClauses() []clause { return nil }
