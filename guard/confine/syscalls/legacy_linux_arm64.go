package syscalls

import "golang.org/x/sys/unix"

// serveLegacy always fails, because this architecture has only the *at calls.
func (c caller) serveLegacy() error { return unix.ENOSYS }
