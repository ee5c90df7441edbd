package store

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"mcpm/spec/printable"
	"mcpm/spec/remedy"
)

// seal makes a tree read-only, and returns its paths. An install script may
// have had its way with the tree, so it changes nothing that is also outside:
// it follows no symbolic link, and takes a file only with all of its hard links.
func seal(tree string) ([]entry, error) {
	var entries []entry
	shared := hardLinks{}
	err := filepath.WalkDir(tree, func(name string, found fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		relative, err := filepath.Rel(tree, name)
		if err != nil {
			return err
		}
		entries = append(entries, entry{path: filepath.ToSlash(relative)})
		info, err := found.Info()
		switch {
		case err != nil:
			return err
		case info.IsDir():
			return os.Chmod(name, 0o555)
		case name == tree:
			return cannotHold(name, "is not a folder")
		case info.Mode().Type() == fs.ModeSymlink:
			return nil
		case !info.Mode().IsRegular():
			return cannotHold(name, "is not a file, folder or link")
		case !shared.isLastName(name, info):
			return nil
		case info.Mode()&0o100 != 0:
			return os.Chmod(name, 0o555)
		}
		return os.Chmod(name, 0o444)
	})
	if err != nil {
		return nil, err
	}
	return entries, shared.check()
}

// hardLinks holds, by inode, each file of which some names have been met but not all.
type hardLinks map[uint64]linkedFile

type linkedFile struct {
	name string
	met  uint64
}

func (h hardLinks) isLastName(name string, info fs.FileInfo) bool {
	inode, names := linksOf(info)
	if met := h[inode].met + 1; met < names {
		h[inode] = linkedFile{name: name, met: met}
		return false
	}
	delete(h, inode)
	return true
}

func (h hardLinks) check() error {
	for _, file := range h {
		return cannotHold(file.name, "is a hard link to a file outside the package")
	}
	return nil
}

func cannotHold(name, reason string) error {
	return remedy.With(fmt.Errorf("%s %s, so the store cannot hold it", printable.Line(name), reason),
		"If an install script made it, take its package out of allow_scripts")
}
