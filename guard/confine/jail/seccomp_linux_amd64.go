package jail

import "golang.org/x/sys/unix"

const nativeArch = unix.AUDIT_ARCH_X86_64

// legacySetIDClauses cover the calls that newer architectures lack.
func legacySetIDClauses() []clause {
	return []clause{
		refuse.when(unix.SYS_CHMOD, hasAny(1, setID)),
		refuse.when(unix.SYS_CREAT, hasAny(1, setID)),
		refuse.when(unix.SYS_MKNOD, hasAny(1, setID)),
		refuse.when(unix.SYS_OPEN, hasAny(1, creating), hasAny(2, setID)),
	}
}
