package arbiter

import "golang.org/x/sys/unix"

// serveLegacy has nothing to serve, for this architecture has only the calls that take a folder.
func (c caller) serveLegacy() error { return unix.ENOSYS }
