package arbiter

import (
	"errors"

	"golang.org/x/sys/unix"
)

// makeFolder tells of no refusal: programs make every folder of a path, and expect most to be there.
func (c caller) makeFolder(path argument, mode uint64) error {
	p, err := c.entry(path)
	if err != nil || c.policy.Writing(p.path) < Fixed {
		return errKernel
	}
	return unix.Mkdirat(p.folder, p.name, c.masked(mode))
}

func (c caller) makeNode(path argument, mode uint64) error {
	kind := uint32(mode & unix.S_IFMT)
	p, err := c.entry(path)
	if err != nil || kind != 0 && kind != unix.S_IFREG && kind != unix.S_IFIFO || !c.may(p, Free) {
		return errKernel
	}
	return c.created(p, unix.Mknodat(p.folder, p.name, kind|c.masked(mode), 0))
}

func (c caller) symlink(targetAddress uint64, path argument) error {
	target, targetErr := c.text(targetAddress)
	p, err := c.entry(path)
	if targetErr != nil || err != nil || !c.may(p, Free) {
		return errKernel
	}
	return unix.Symlinkat(target, p.folder, p.name)
}

// link needs the right to change the file itself, since the new name would give that.
func (c caller) link(from, to argument, flags uint64) error {
	target, err := c.entry(to)
	if err != nil || !c.may(target, Free) {
		return errKernel
	}
	source, err := c.objectAt(from, flags&unix.AT_SYMLINK_FOLLOW != 0, flags)
	if unnamed, ok := errors.AsType[unnamedError](err); ok {
		// Of the files that have no name, the kernel links only one that was made with O_TMPFILE.
		return c.created(target, unnamed.with(func(link string) error {
			return unix.Linkat(unix.AT_FDCWD, link, target.folder, target.name, unix.AT_SYMLINK_FOLLOW)
		}))
	}
	if err != nil || !c.may(source, Free) {
		return errKernel
	}
	return c.created(target, unix.Linkat(source.folder, source.name, target.folder, target.name, 0))
}

// with acts on a file that is in no folder at all.
func (e unnamedError) with(act func(link string) error) error {
	fd, err := unix.Open(e.link, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer release(fd)
	var info unix.Stat_t
	if unix.Fstat(fd, &info) != nil || info.Nlink != 0 {
		return unix.EPERM
	}
	return act(ownLink(fd))
}

func (c caller) remove(path argument, flags uint64) error {
	p, err := c.entry(path)
	if err != nil {
		return errKernel
	}
	// Only an empty folder can be removed, and nothing protected is in that.
	emptyFolder := flags&unix.AT_REMOVEDIR != 0 && c.policy.Writing(p.path) == Fixed
	if !emptyFolder && !c.may(p, Free) {
		return errKernel
	}
	return unix.Unlinkat(p.folder, p.name, int(int32(flags)))
}

func (c caller) rename(from, to argument, flags uint32) error {
	source, sourceErr := c.entry(from)
	target, targetErr := c.entry(to)
	if sourceErr != nil || targetErr != nil || flags&unix.RENAME_WHITEOUT != 0 || !c.may(source, Free) ||
		!c.may(target, Free) {
		return errKernel
	}
	return c.created(target, unix.Renameat2(source.folder, source.name, target.folder, target.name, uint(flags)))
}

// created passes on the outcome of giving a file a name.
func (c caller) created(p place, err error) error {
	if err == nil {
		c.noteMade(p)
	}
	return err
}
