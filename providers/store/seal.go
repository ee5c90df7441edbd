package store

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"mcpm/spec/printable"
	"mcpm/spec/remedy"
)

// seal makes a tree read-only, and returns its paths. An install script may have tampered with the tree, so seal
// avoids changing anything outside it. It follows no symlink, and changes a file only if all of its hard links are
// in the tree.
func seal(tree string) ([]entry, error) {
	var entries []entry
	links := hardLinks{}
	err := filepath.WalkDir(tree, func(name string, dirEntry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		relative, err := filepath.Rel(tree, name)
		if err != nil {
			return err
		}
		entries = append(entries, entry{path: filepath.ToSlash(relative)})
		info, err := dirEntry.Info()
		switch {
		case err != nil:
			return err
		case info.IsDir():
			return os.Chmod(name, 0o555)
		case name == tree:
			return unsupportedFileError(name, "is not a folder")
		case info.Mode().Type() == fs.ModeSymlink:
			return nil
		case !info.Mode().IsRegular():
			return unsupportedFileError(name, "is not a file, folder or link")
		case !links.isLastName(name, info):
			return nil
		case info.Mode()&0o100 != 0:
			return os.Chmod(name, 0o555)
		}
		return os.Chmod(name, 0o444)
	})
	if err != nil {
		return nil, err
	}
	return entries, links.check()
}

// hardLinks holds, by inode, each file for which only some of the hard links have been found.
type hardLinks map[uint64]linkedFile

type linkedFile struct {
	name       string
	linksFound uint64
}

// isLastName counts one of a file's hard links, and reports whether all of them have now been found.
func (h hardLinks) isLastName(name string, info fs.FileInfo) bool {
	inode, names := linksOf(info)
	if linksFound := h[inode].linksFound + 1; linksFound < names {
		h[inode] = linkedFile{name: name, linksFound: linksFound}
		return false
	}
	delete(h, inode)
	return true
}

// check returns an error if any file has a hard link that was not found in the tree.
func (h hardLinks) check() error {
	for _, file := range h {
		return unsupportedFileError(file.name, "is a hard link to a file outside the package")
	}
	return nil
}

func unsupportedFileError(name, reason string) error {
	return remedy.With(fmt.Errorf("%s %s, so the store cannot hold it", printable.Line(name), reason),
		"If an install script made it, take its package out of allow_scripts")
}
