//go:build unix

package main

import (
	"errors"
	"os"
	"path/filepath"
)

// read fails on an empty file, which is one way to hide a secret.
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

// write adds an empty line to a file that exists, which leaves a stack or a config valid.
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

// move takes a path away, as is needed to replace it, and puts it back.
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
