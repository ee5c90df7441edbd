package jail

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

const (
	inert    = unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV
	readOnly = inert | unix.MOUNT_ATTR_RDONLY
)

// errForeign says that a mount point is missing from a folder that is not the sandbox's to change.
var errForeign = errors.New("there is no such file or folder")

// tree is a root under construction. It works on descriptors and follows no
// link, so that nothing in an image or a grant can lead a mount astray.
type tree struct {
	root int
	// own holds the devices of the file systems made here, the only ones in which anything is created.
	own map[uint64]bool
	// unsealed are the mounts that become read-only once all is in place.
	unsealed []int
}

// enterRoot builds a root from mounts and leaves the machine's behind.
func enterRoot(mounts []Mount) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("make mounts private: %w", err)
	}
	t := tree{own: map[uint64]bool{}}
	if err := t.mountRoot(mounts[0]); err != nil {
		return fmt.Errorf("mount the root: %w", err)
	}
	for _, mount := range mounts[1:] {
		if err := t.add(mount); err != nil {
			return fmt.Errorf("mount %s: %w", mount.Path, err)
		}
	}
	for _, fd := range t.unsealed {
		if err := restrict(fd, readOnly, 0); err != nil {
			return fmt.Errorf("make the root read-only: %w", err)
		}
		release(fd)
	}
	return os.NewSyscallError("enter the root", t.pivot())
}

// mountRoot stacks the new root on the old one, from which absolute paths still start.
func (t *tree) mountRoot(mount Mount) (err error) {
	t.root, err = t.detached(mount)
	if err != nil {
		return err
	}
	return unix.MoveMount(t.root, "", unix.AT_FDCWD, "/", unix.MOVE_MOUNT_F_EMPTY_PATH)
}

func (t *tree) pivot() error {
	defer release(t.root)
	if err := unix.Fchdir(t.root); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return err
	}
	return unix.Unmount(".", unix.MNT_DETACH)
}

func (t *tree) add(mount Mount) error {
	switch mount.Kind {
	case Link:
		return t.create(mount.Path, func(folder int, name string) error {
			return unix.Symlinkat(mount.Source, folder, name)
		})
	case Text:
		return t.addText(mount)
	default:
		source, err := t.detached(mount)
		if err != nil {
			return err
		}
		defer release(source)
		return t.attach(source, mount.Path)
	}
}

// addText writes a file in place or, in a folder of the machine's, covers the one that is there.
func (t *tree) addText(mount Mount) error {
	err := t.create(mount.Path, func(folder int, name string) error { return writeAt(folder, name, mount.Source) })
	if !errors.Is(err, errForeign) {
		return err
	}
	// The sandbox's /dev lends the file a name for as long as it takes to bind it.
	const lent = "dev/text"
	if err := writeAt(t.root, lent, mount.Source); err != nil {
		return err
	}
	source, err := bind(t.root, lent, readOnly)
	if err != nil {
		return err
	}
	defer release(source)
	if err := t.attach(source, mount.Path); err != nil && !errors.Is(err, errForeign) {
		return err
	}
	return unix.Unlinkat(t.root, lent, 0)
}

func writeAt(folder int, name, text string) error {
	fd, err := unix.Openat(folder, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o444)
	if err != nil {
		return err
	}
	defer release(fd)
	_, err = unix.Write(fd, []byte(text))
	return err
}

// detached returns a mount that is not attached anywhere yet.
func (t *tree) detached(mount Mount) (int, error) {
	switch mount.Kind {
	case Writable:
		return bind(unix.AT_FDCWD, mount.Source, inert)
	case Device:
		return bind(unix.AT_FDCWD, mount.Source, readOnly&^unix.MOUNT_ATTR_NODEV)
	case Blocked:
		return bind(unix.AT_FDCWD, os.DevNull, readOnly)
	case Proc:
		// Read-only, for root needs no capability to change the kernel's settings.
		return newFileSystem("proc", readOnly|unix.MOUNT_ATTR_NOEXEC, nil)
	case Empty, Scratch:
		return t.newFolder(mount.Kind == Empty)
	default:
		return bind(unix.AT_FDCWD, mount.Source, readOnly)
	}
}

func (t *tree) newFolder(seal bool) (int, error) {
	fd, err := newFileSystem("tmpfs", inert, map[string]string{"mode": "755"})
	if err != nil {
		return -1, err
	}
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return -1, err
	}
	t.own[stat.Dev] = true
	if !seal {
		return fd, nil
	}
	t.unsealed = append(t.unsealed, fd)
	return unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
}

func (t *tree) attach(source int, path string) error {
	var stat unix.Stat_t
	if err := unix.Fstat(source, &stat); err != nil {
		return err
	}
	target, err := t.mountPoint(path, stat.Mode&unix.S_IFMT == unix.S_IFDIR)
	if err != nil {
		return err
	}
	defer release(target)
	return unix.MoveMount(source, "", target, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH)
}

// mountPoint opens a path in the tree, and makes it if it is missing.
func (t *tree) mountPoint(path string, isFolder bool) (int, error) {
	fd, err := locate(t.root, "."+path)
	if !errors.Is(err, unix.ENOENT) {
		return fd, err
	}
	err = t.create(path, func(folder int, name string) error {
		if isFolder {
			return unix.Mkdirat(folder, name, 0o755)
		}
		return unix.Mknodat(folder, name, unix.S_IFREG|0o444, 0)
	})
	if err != nil {
		return -1, err
	}
	return locate(t.root, "."+path)
}

func (t *tree) create(path string, makeAt func(folder int, name string) error) error {
	above, name := split(path)
	folder, err := t.mountPoint(above, true)
	if err != nil {
		return err
	}
	defer release(folder)
	var stat unix.Stat_t
	if err := unix.Fstat(folder, &stat); err != nil {
		return err
	}
	if !t.own[stat.Dev] {
		return errForeign
	}
	return makeAt(folder, name)
}

// locate opens a path that leads through no link. If it ends in one, it opens the link itself.
func locate(folder int, path string) (int, error) {
	return unix.Openat2(folder, path, &unix.OpenHow{
		Flags:   unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC,
		Resolve: unix.RESOLVE_NO_SYMLINKS,
	})
}

func bind(folder int, path string, attributes uint64) (int, error) {
	source, err := locate(folder, path)
	if err != nil {
		return -1, err
	}
	defer release(source)
	fd, err := unix.OpenTree(source, "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_EMPTY_PATH|unix.AT_RECURSIVE)
	if err != nil {
		return -1, err
	}
	return fd, restrict(fd, attributes, unix.AT_RECURSIVE)
}

func restrict(mount int, attributes uint64, flags uint) error {
	return unix.MountSetattr(mount, "", unix.AT_EMPTY_PATH|flags, &unix.MountAttr{Attr_set: attributes})
}

func newFileSystem(kind string, attributes int, options map[string]string) (int, error) {
	config, err := unix.Fsopen(kind, unix.FSOPEN_CLOEXEC)
	if err != nil {
		return -1, err
	}
	defer release(config)
	for name, value := range options {
		if err := unix.FsconfigSetString(config, name, value); err != nil {
			return -1, err
		}
	}
	if err := unix.FsconfigCreate(config); err != nil {
		return -1, err
	}
	return unix.Fsmount(config, unix.FSMOUNT_CLOEXEC, attributes)
}
