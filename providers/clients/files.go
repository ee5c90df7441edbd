package clients

import (
	"slices"
	"strings"
)

// UserFiles returns every path at which any client may keep its user file on the machine.
func UserFiles(m Machine) []string {
	var paths []string
	for _, c := range all {
		for _, p := range slices.Concat(c.user.moved, c.user.files) {
			if path := m.resolve(p); path != "" {
				paths = append(paths, path)
			}
		}
	}
	return paths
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
