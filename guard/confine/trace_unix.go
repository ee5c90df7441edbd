//go:build linux || darwin

package confine

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// survey looks at each of the machine's paths once, for the hundreds in a sandbox share most of their folders.
// It holds nil for what is not there or out of reach.
type survey map[string]fs.FileInfo

// look describes a path that leads through no link.
func (s survey) look(path string) fs.FileInfo {
	info, known := s[path]
	if !known {
		if above := filepath.Dir(path); above == path || s.has(above) {
			info, _ = os.Lstat(path)
		}
		s[path] = info
	}
	return info
}

func (s survey) has(path string) bool { return s.look(path) != nil }

// link is a symbolic link and its text.
type link struct{ path, text string }

// trace returns where an absolute path leads and the links on its way. The path need not exist.
func (s survey) trace(path string) (target string, links []link) {
	const mostLinks = 40
	target = "/"
	for rest := path; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(target, name)
		text := s.linkText(next)
		if text == "" || len(links) == mostLinks {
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

// linkText is empty for what is not a link.
func (s survey) linkText(path string) (text string) {
	if info := s.look(path); info != nil && info.Mode()&fs.ModeSymlink != 0 {
		text, _ = os.Readlink(path)
	}
	return text
}
