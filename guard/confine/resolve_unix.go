//go:build linux || darwin

package confine

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// statCache caches the results of Lstat, because the hundreds of paths in a sandbox share most of their folders. A
// missing or inaccessible path maps to nil.
type statCache map[string]fs.FileInfo

// lstat describes a path whose folders are not symlinks. It returns nil if the path is missing or inaccessible.
func (s statCache) lstat(path string) fs.FileInfo {
	info, known := s[path]
	if !known {
		if above := filepath.Dir(path); above == path || s.exists(above) {
			info, _ = os.Lstat(path)
		}
		s[path] = info
	}
	return info
}

func (s statCache) exists(path string) bool { return s.lstat(path) != nil }

// link is a symlink and its contents.
type link struct{ path, text string }

// resolve returns the target of an absolute path, and the symlinks that it passes through. The path need not exist.
func (s statCache) resolve(path string) (target string, links []link) {
	const maxLinks = 40
	target = "/"
	for rest := path; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(target, name)
		text := s.readLink(next)
		if text == "" || len(links) == maxLinks {
			target = next
			continue
		}
		links = append(links, link{next, text})
		if filepath.IsAbs(text) {
			target = "/"
		}
		rest = text + "/" + rest
	}
	return target, links
}

// readLink returns the contents of a symlink, or "" if path is not one.
func (s statCache) readLink(path string) (text string) {
	if info := s.lstat(path); info != nil && info.Mode()&fs.ModeSymlink != 0 {
		text, _ = os.Readlink(path)
	}
	return text
}
