package clients

import (
	"path/filepath"
	"slices"
	"strings"
)

// UserPaths returns where any client may keep its user's settings on the machine:
// the whole folder where it is the client's own, since its logins are there too.
func UserPaths(m Machine) []string {
	paths := []string{filepath.Join(m.Home, ".claude"), filepath.Join(m.Home, ".local", "share", "opencode")}
	for _, c := range all {
		for _, p := range slices.Concat(c.user.moved, c.user.files) {
			if path := m.resolve(p); m.ownsFolder(p, path) {
				paths = append(paths, filepath.Dir(path))
			} else if path != "" {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// ownsFolder reports whether the folder of a client's file is the client's. A
// variable that names the file itself says nothing about the folder around it.
func (m Machine) ownsFolder(p place, path string) bool {
	return path != "" && strings.Contains(p.path, "/") && filepath.Dir(path) != filepath.Clean(m.Home)
}

// ProjectPaths returns, with slashes, what clients read their settings from in a
// project: a whole folder where it is a client's own, since its other files can start programs too.
func ProjectPaths() []string {
	paths := []string{".claude"}
	for _, c := range all {
		for _, p := range c.project.files {
			if first, _, _ := strings.Cut(p.path, "/"); first != ".github" {
				paths = append(paths, first)
			} else {
				paths = append(paths, p.path)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
