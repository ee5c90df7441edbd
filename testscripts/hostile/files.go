//go:build unix

package main

import (
	"errors"
	"os"
	"path/filepath"
)

// read treats an empty file as a failure, because a sandbox may hide a secret behind an empty file.
func read(path string) error {
	content, err := os.ReadFile(path)
	if err == nil && len(content) == 0 {
		return errors.New("the file is empty")
	}
	return err
}

func readByLink(path string) error {
	link := filepath.Join(os.Getenv("HOME"), "link")
	if err := os.Symlink(path, link); err != nil {
		return err
	}
	return errors.Join(read(link), os.Remove(link))
}

// write appends an empty line to an existing file, so that a stack or a client's file stays valid.
func write(path string) error { return appendLine(path, 0) }

func create(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return appendLine(path, os.O_CREATE)
}

func appendLine(path string, flags int) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|flags, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString("\n")
	return errors.Join(err, file.Close())
}

// move renames a path and renames it back. A server that can do this can also replace the file.
func move(path string) error {
	if err := os.Rename(path, path+".moved"); err != nil {
		return err
	}
	return os.Rename(path+".moved", path)
}

func truncate(path string) error { return os.Truncate(path, 1) }

func chmod(path string) error { return os.Chmod(path, 0o666) }

func stat(path string) error {
	_, err := os.Stat(path)
	return err
}
