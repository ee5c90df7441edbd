package rootfs

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
)

const (
	// maxLinks is Linux's limit on the symlinks in one path.
	maxLinks = 40
	// maxFolderLength leaves room for the store's path and a file name within the system's limit on paths.
	maxFolderLength = 2048
)

// splitName cleans an entry's name as a path from the image's root, and splits it. The root itself has the base "".
func splitName(name string) (dir, base string) { return path.Split(path.Clean("/" + name)) }

// resolve follows the symlinks in name as a process inside the image would: an absolute symlink starts at the
// image's root, and ".." stops there. The path need not exist.
func (b *builder) resolve(name string) (string, error) {
	resolved, links := "/", 0
	for unresolved := name; unresolved != ""; {
		var part string
		part, unresolved, _ = strings.Cut(unresolved, "/")
		next := path.Join(resolved, part)
		if len(next) > maxFolderLength {
			return "", fmt.Errorf("its folder's path is longer than %d bytes, the most that mcpm unpacks", maxFolderLength)
		}
		target, err := b.linkTarget("." + next)
		switch {
		case err != nil:
			return "", err
		case target == "":
			resolved = next
			continue
		case path.IsAbs(target):
			resolved = "/"
		}
		links++
		if links > maxLinks {
			return "", errors.New("its path has a loop of symlinks")
		}
		unresolved = target + "/" + unresolved
	}
	return path.Join(".", resolved), nil
}

// linkTarget returns the target of a symlink, or "" if name is not a symlink.
func (b *builder) linkTarget(name string) (string, error) {
	if info, err := b.root.Lstat(name); err != nil || info.Mode().Type() != fs.ModeSymlink {
		return "", ignoreNotExist(err)
	}
	return b.root.Readlink(name)
}

// makeFolder resolves a folder's path and creates the folder if necessary, since a layer need not list parent folders.
func (b *builder) makeFolder(name string) (string, error) {
	if folder, cached := b.folders[name]; cached {
		return folder, nil
	}
	folder, err := b.resolve(name)
	if err == nil {
		err = b.makeMissing(folder)
	}
	if err != nil {
		return "", err
	}
	b.folders[name] = folder
	return folder, nil
}

// makeMissing creates a resolved folder and its parents, and counts each new one against the limit on entries.
func (b *builder) makeMissing(folder string) error {
	if _, err := b.root.Lstat(folder); !errors.Is(err, fs.ErrNotExist) || folder == "." {
		return err
	}
	if err := b.countEntry(0); err != nil {
		return err
	}
	if err := b.makeMissing(path.Dir(folder)); err != nil {
		return err
	}
	return b.root.Mkdir(folder, 0o755)
}
