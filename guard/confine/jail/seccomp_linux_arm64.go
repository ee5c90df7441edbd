package jail

import "golang.org/x/sys/unix"

const nativeArch = unix.AUDIT_ARCH_AARCH64

// legacySetIDClauses is empty, for this architecture has only the calls that take a folder.
func legacySetIDClauses() []clause { return nil }
