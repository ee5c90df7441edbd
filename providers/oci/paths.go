package oci

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
)

const (
	// maxLinks is Linux's own limit.
	maxLinks = 40
	// maxFolderLength leaves room for the store's path and a file's name in what the system takes.
	maxFolderLength = 2048
)

// splitName cleans an entry's name as a path from the image's root, whose own base is "".
func splitName(name string) (dir, base string) { return path.Split(path.Clean("/" + name)) }

// resolve returns the path, free of links, that name stands for to a process
// whose root is the image: an absolute link starts there, and ".." stops there.
// It need not exist.
func (r *rootfs) resolve(name string) (string, error) {
	resolved, links := "/", 0
	for rest := name; rest != ""; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		next := path.Join(resolved, part)
		if len(next) > maxFolderLength {
			return "", fmt.Errorf("its folder's path is longer than %d bytes, the most that mcpm unpacks", maxFolderLength)
		}
		target, err := r.linkTarget("." + next)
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
			return "", errors.New("its path leads through a loop of links")
		}
		rest = target + "/" + rest
	}
	return path.Join(".", resolved), nil
}

// linkTarget returns "" for anything but a symbolic link.
func (r *rootfs) linkTarget(name string) (string, error) {
	if info, err := r.root.Lstat(name); err != nil || info.Mode().Type() != fs.ModeSymlink {
		return "", unlessMissing(err)
	}
	return r.root.Readlink(name)
}

// makeFolder is [rootfs.resolve] for a folder that has to exist, though a layer need not list it.
func (r *rootfs) makeFolder(name string) (string, error) {
	if folder, known := r.folders[name]; known {
		return folder, nil
	}
	folder, err := r.resolve(name)
	if err == nil {
		err = r.makeMissing(folder)
	}
	if err != nil {
		return "", err
	}
	r.folders[name] = folder
	return folder, nil
}

func (r *rootfs) makeMissing(folder string) error {
	if _, err := r.root.Lstat(folder); !errors.Is(err, fs.ErrNotExist) || folder == "." {
		return err
	}
	if err := r.spend(0); err != nil {
		return err
	}
	if err := r.makeMissing(path.Dir(folder)); err != nil {
		return err
	}
	return r.root.Mkdir(folder, 0o755)
}
