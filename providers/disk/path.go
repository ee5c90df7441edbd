package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
)

// Resolve returns the file that a write to the absolute path would reach. It follows every symlink, even one whose
// target does not exist yet.
func Resolve(path string) (string, error) {
	const maxLinks = 40
	// missingSuffix is the end of the path that does not exist yet.
	var missingSuffix string
	for links := 0; links < maxLinks; {
		resolved, err := filepath.EvalSymlinks(path)
		if err == nil {
			return filepath.Join(resolved, missingSuffix), nil
		}
		parent := filepath.Dir(path)
		if !errors.Is(err, fs.ErrNotExist) || parent == path {
			return "", fmt.Errorf("cannot follow %s: %w", filepath.Join(path, missingSuffix), err)
		}
		target, err := os.Readlink(path)
		if err != nil {
			// The path is missing and is not a symlink, so its parent is resolved instead.
			path, missingSuffix = parent, filepath.Join(filepath.Base(path), missingSuffix)
			continue
		}
		links++
		path = target
		if !filepath.IsAbs(target) {
			parent, err = filepath.EvalSymlinks(parent)
			if err != nil {
				return "", err
			}
			path = filepath.Join(parent, target)
		}
	}
	return "", fmt.Errorf("%s has too many symlinks; remove the loop", path)
}

// Exists reports whether anything has this path, including a broken symlink.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Within returns path relative to dir, and reports whether path is dir or is below it.
func Within(dir, path string) (string, bool) {
	relative, err := filepath.Rel(dir, path)
	return relative, err == nil && filepath.IsLocal(relative)
}

// SelfAndParents yields dir and then each folder above it.
func SelfAndParents(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for current := dir; yield(current) && filepath.Dir(current) != current; {
			current = filepath.Dir(current)
		}
	}
}

// MissingDirs lists the folders that writing to path would have to create.
func MissingDirs(path string) []string {
	var missing []string
	for dir := range SelfAndParents(filepath.Dir(path)) {
		if Exists(dir) {
			break
		}
		missing = append(missing, dir)
	}
	return missing
}

// RemoveEmptyDirs removes the folders in dirs that are empty, deepest first.
func RemoveEmptyDirs(dirs []string) {
	for _, dir := range slices.Backward(slices.Sorted(slices.Values(dirs))) {
		if info, err := os.Lstat(dir); err == nil && info.IsDir() {
			_ = os.Remove(dir) // This fails, as it should, if the folder is not empty.
		}
	}
}

// SameFile reports whether two paths refer to the same existing file.
func SameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
