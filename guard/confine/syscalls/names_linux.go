package syscalls

import (
	"errors"

	"golang.org/x/sys/unix"
)

// makeFolder answers mkdir. It reports a new folder outside the grants, but not a protected path, because programs call
// mkdir on every folder of a path and expect most to exist.
func (c caller) makeFolder(path pathArgument, mode uint64) error {
	if absolute, err := c.absolute(path, emptyIsError); err == nil {
		c.Files.ReportNewFolder(absolute)
	}
	loc, err := c.resolveEntry(path)
	if !c.SuperviseWrites || err != nil || c.Files.WritePermission(loc.path) < Fixed {
		return errContinue
	}
	return unix.Mkdirat(loc.folder, loc.name, c.applyUmask(mode))
}

// makeNode answers mknod. It creates only regular files and pipes, and leaves any other kind to the kernel.
func (c caller) makeNode(path pathArgument, mode uint64) error {
	kind := uint32(mode & unix.S_IFMT)
	loc, err := c.resolveEntry(path)
	if err != nil || kind != 0 && kind != unix.S_IFREG && kind != unix.S_IFIFO || !c.mayWrite(loc, Free) {
		return errContinue
	}
	return c.recordIfCreated(loc, unix.Mknodat(loc.folder, loc.name, kind|c.applyUmask(mode), 0))
}

func (c caller) symlink(targetAddress uint64, path pathArgument) error {
	target, targetErr := c.readString(targetAddress)
	loc, err := c.resolveEntry(path)
	if targetErr != nil || err != nil || !c.mayWrite(loc, Free) {
		return errContinue
	}
	return unix.Symlinkat(target, loc.folder, loc.name)
}

// link answers a call for a hard link. It requires permission to change the source too, because the program could
// change the file through the new name.
func (c caller) link(from, to pathArgument, flags uint64) error {
	target, err := c.resolveEntry(to)
	if err != nil || !c.mayWrite(target, Free) {
		return errContinue
	}
	source, err := c.resolveAt(from, flags&unix.AT_SYMLINK_FOLLOW != 0, flags)
	if unnamed, ok := errors.AsType[unnamedError](err); ok {
		// The only nameless file that the kernel will link is one created with O_TMPFILE.
		return c.recordIfCreated(target, unnamed.withProcPath(func(link string) error {
			return unix.Linkat(unix.AT_FDCWD, link, target.folder, target.name, unix.AT_SYMLINK_FOLLOW)
		}))
	}
	if err != nil || !c.mayWrite(source, Free) {
		return errContinue
	}
	if c.crossesPrivate(source, target) {
		return unix.EXDEV
	}
	return c.recordIfCreated(target, unix.Linkat(source.folder, source.name, target.folder, target.name, 0))
}

// withProcPath calls act with a /proc/self/fd path for the file, provided that the file has no name in any folder.
func (e unnamedError) withProcPath(act func(link string) error) error {
	fd, err := unix.Open(e.link, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer closeFD(fd)
	var info unix.Stat_t
	if unix.Fstat(fd, &info) != nil || info.Nlink != 0 {
		return unix.EPERM
	}
	return act(procFDPath(fd))
}

// remove answers unlink and rmdir.
func (c caller) remove(path pathArgument, flags uint64) error {
	loc, err := c.resolveEntry(path)
	if err != nil {
		return errContinue
	}
	// rmdir removes only an empty folder, which cannot contain anything protected.
	emptyFolder := flags&unix.AT_REMOVEDIR != 0 && c.Files.WritePermission(loc.path) == Fixed
	if !emptyFolder && !c.mayWrite(loc, Free) {
		return errContinue
	}
	return unix.Unlinkat(loc.folder, loc.name, int(int32(flags)))
}

func (c caller) rename(from, to pathArgument, flags uint32) error {
	source, sourceErr := c.resolveEntry(from)
	target, targetErr := c.resolveEntry(to)
	if sourceErr != nil || targetErr != nil || flags&unix.RENAME_WHITEOUT != 0 || !c.mayWrite(source, Free) ||
		!c.mayWrite(target, Free) {
		return errContinue
	}
	if c.crossesPrivate(source, target) {
		return unix.EXDEV
	}
	return c.recordIfCreated(target, unix.Renameat2(source.folder, source.name, target.folder, target.name, uint(flags)))
}

// recordIfCreated records a new file if err is nil, and returns err.
func (c caller) recordIfCreated(loc location, err error) error {
	if err == nil {
		c.recordCreated(loc)
	}
	return err
}

// crossesPrivate reports whether only one of two locations is in a private folder. A move between them must fail as
// it does between two disks, because one of the machine's sockets would count as the program's own once it is moved.
func (c caller) crossesPrivate(a, b location) bool {
	return c.Files.IsPrivate(a.path) != c.Files.IsPrivate(b.path)
}
