package jail

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

const (
	noSUIDOrDevices = unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV
	readOnly        = noSUIDOrDevices | unix.MOUNT_ATTR_RDONLY
)

// errHostFolder means that a mount point is missing from one of the machine's folders, where the sandbox must not
// create it.
var errHostFolder = errors.New("there is no such file or folder")

// rootBuilder builds the sandbox's root file system. It works on file descriptors and follows no symlinks, so
// nothing in an image or a grant can redirect a mount.
type rootBuilder struct {
	root int
	// ownDevices identifies the file systems created here. Files are created only in those.
	ownDevices map[uint64]bool
	// toSeal holds the mounts that are made read-only once everything is in place.
	toSeal []int
}

// enterRoot builds a root file system from mounts, and switches to it.
func enterRoot(mounts []Mount) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("make mounts private: %w", err)
	}
	b := rootBuilder{ownDevices: map[uint64]bool{}}
	if err := b.mountRoot(mounts[0]); err != nil {
		return fmt.Errorf("mount the root: %w", err)
	}
	for _, mount := range mounts[1:] {
		if err := b.add(mount); err != nil {
			return fmt.Errorf("mount %s: %w", mount.Path, err)
		}
	}
	for _, fd := range b.toSeal {
		if err := setMountAttributes(fd, readOnly, 0); err != nil {
			return fmt.Errorf("make the root read-only: %w", err)
		}
		closeFD(fd)
	}
	return os.NewSyscallError("enter the root", b.pivot())
}

// mountRoot mounts the new root on top of the old one. Absolute paths still resolve in the old one until pivot.
func (b *rootBuilder) mountRoot(mount Mount) (err error) {
	b.root, err = b.newMount(mount)
	if err != nil {
		return err
	}
	return unix.MoveMount(b.root, "", unix.AT_FDCWD, "/", unix.MOVE_MOUNT_F_EMPTY_PATH)
}

// pivot makes the new root the process's root, and detaches the old one.
func (b *rootBuilder) pivot() error {
	defer closeFD(b.root)
	if err := unix.Fchdir(b.root); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return err
	}
	return unix.Unmount(".", unix.MNT_DETACH)
}

func (b *rootBuilder) add(mount Mount) error {
	switch mount.Kind {
	case Link:
		return b.create(mount.Path, func(folder int, name string) error {
			return unix.Symlinkat(mount.Source, folder, name)
		})
	case Text:
		return b.addText(mount)
	default:
		source, err := b.newMount(mount)
		if err != nil {
			return err
		}
		defer closeFD(source)
		return b.attach(source, mount.Path)
	}
}

// addText creates a file with the mount's text. In one of the machine's folders, it mounts over the existing file
// instead.
func (b *rootBuilder) addText(mount Mount) error {
	err := b.create(mount.Path, func(folder int, name string) error { return writeAt(folder, name, mount.Source) })
	if !errors.Is(err, errHostFolder) {
		return err
	}
	// A bind mount needs a source with a name, so create the file temporarily in the sandbox's /dev.
	const tempPath = "dev/text"
	if err := writeAt(b.root, tempPath, mount.Source); err != nil {
		return err
	}
	source, err := bind(b.root, tempPath, readOnly)
	if err != nil {
		return err
	}
	defer closeFD(source)
	if err := b.attach(source, mount.Path); err != nil && !errors.Is(err, errHostFolder) {
		return err
	}
	return unix.Unlinkat(b.root, tempPath, 0)
}

func writeAt(folder int, name, text string) error {
	fd, err := unix.Openat(folder, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o444)
	if err != nil {
		return err
	}
	defer closeFD(fd)
	_, err = unix.Write(fd, []byte(text))
	return err
}

// newMount returns a descriptor for a mount that is not attached anywhere yet.
func (b *rootBuilder) newMount(mount Mount) (int, error) {
	switch mount.Kind {
	case Writable:
		return bind(unix.AT_FDCWD, mount.Source, noSUIDOrDevices)
	case Device:
		return bind(unix.AT_FDCWD, mount.Source, readOnly&^unix.MOUNT_ATTR_NODEV)
	case Blocked:
		return bind(unix.AT_FDCWD, os.DevNull, readOnly)
	case Proc:
		// Mount it read-only, because root can change kernel settings through /proc without any capability.
		return newFileSystem("proc", readOnly|unix.MOUNT_ATTR_NOEXEC, nil)
	case Terminals:
		return newFileSystem("devpts", unix.MOUNT_ATTR_NOSUID|unix.MOUNT_ATTR_NOEXEC, map[string]string{"ptmxmode": "666"})
	case Empty, Scratch:
		return b.newFolder(mount.Kind == Empty)
	default:
		return bind(unix.AT_FDCWD, mount.Source, readOnly)
	}
}

// newFolder returns a new file system in memory. If seal is true, it becomes read-only once all mounts are in place.
func (b *rootBuilder) newFolder(seal bool) (int, error) {
	fd, err := newFileSystem("tmpfs", noSUIDOrDevices, map[string]string{"mode": "755"})
	if err != nil {
		return -1, err
	}
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return -1, err
	}
	b.ownDevices[stat.Dev] = true
	if !seal {
		return fd, nil
	}
	b.toSeal = append(b.toSeal, fd)
	return unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
}

// attach puts a mount from newMount at a path in the new root.
func (b *rootBuilder) attach(source int, path string) error {
	var stat unix.Stat_t
	if err := unix.Fstat(source, &stat); err != nil {
		return err
	}
	target, err := b.mountPoint(path, stat.Mode&unix.S_IFMT == unix.S_IFDIR)
	if err != nil {
		return err
	}
	defer closeFD(target)
	return unix.MoveMount(source, "", target, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH)
}

// mountPoint opens a path in the new root, and creates it if it is missing.
func (b *rootBuilder) mountPoint(path string, isFolder bool) (int, error) {
	fd, err := openPath(b.root, "."+path)
	if !errors.Is(err, unix.ENOENT) {
		return fd, err
	}
	err = b.create(path, func(folder int, name string) error {
		if isFolder {
			return unix.Mkdirat(folder, name, 0o755)
		}
		return unix.Mknodat(folder, name, unix.S_IFREG|0o444, 0)
	})
	if err != nil {
		return -1, err
	}
	return openPath(b.root, "."+path)
}

// create calls makeAt to create a path in the new root, after creating its folders. It returns errHostFolder rather
// than create anything in one of the machine's folders.
func (b *rootBuilder) create(path string, makeAt func(folder int, name string) error) error {
	parent, name := split(path)
	const isFolder = true
	folder, err := b.mountPoint(parent, isFolder)
	if err != nil {
		return err
	}
	defer closeFD(folder)
	var stat unix.Stat_t
	if err := unix.Fstat(folder, &stat); err != nil {
		return err
	}
	if !b.ownDevices[stat.Dev] {
		return errHostFolder
	}
	return makeAt(folder, name)
}

// openPath opens a path with O_PATH, and fails if a folder in it is a symlink. If the last name is a symlink, it
// opens the symlink itself.
func openPath(folder int, path string) (int, error) {
	return unix.Openat2(folder, path, &unix.OpenHow{
		Flags:   unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC,
		Resolve: unix.RESOLVE_NO_SYMLINKS,
	})
}

// bind returns an unattached copy of the mounts at and below a path, with the given attributes set.
func bind(folder int, path string, attributes uint64) (int, error) {
	source, err := openPath(folder, path)
	if err != nil {
		return -1, err
	}
	defer closeFD(source)
	fd, err := unix.OpenTree(source, "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_EMPTY_PATH|unix.AT_RECURSIVE)
	if err != nil {
		return -1, err
	}
	return fd, setMountAttributes(fd, attributes, unix.AT_RECURSIVE)
}

func setMountAttributes(mount int, attributes uint64, flags uint) error {
	return unix.MountSetattr(mount, "", unix.AT_EMPTY_PATH|flags, &unix.MountAttr{Attr_set: attributes})
}

// newFileSystem returns an unattached mount of a new file system, such as tmpfs or proc.
func newFileSystem(kind string, attributes int, options map[string]string) (int, error) {
	config, err := unix.Fsopen(kind, unix.FSOPEN_CLOEXEC)
	if err != nil {
		return -1, err
	}
	defer closeFD(config)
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
