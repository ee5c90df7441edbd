package clients

import (
	"path/filepath"
	"slices"
	"strings"

	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// UserPaths returns every path where a client may keep user settings on the machine. If a client has a folder of
// its own, the result has the whole folder, because the client's logins are there too.
func UserPaths(m Machine) []string {
	paths := []string{filepath.Join(m.Home, ".claude"), filepath.Join(m.Home, ".local", "share", "opencode")}
	for _, c := range allClients {
		paths = append(paths, c.SkillFolders(m, stack.ScopeUser, "")...)
		for _, p := range slices.Concat(c.user.envOverrides, c.user.files) {
			if path := m.resolve(p); m.clientOwnsFolder(p, path) {
				paths = append(paths, filepath.Dir(path))
			} else if path != "" {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// clientOwnsFolder reports whether the folder that holds a client's file belongs to the client. It reports false for
// the home folder, and if an environment variable names the file itself. path is the resolved form of the location p,
// or "" if that does not apply here.
func (m Machine) clientOwnsFolder(p location, path string) bool {
	return path != "" && strings.Contains(p.path, "/") && filepath.Dir(path) != filepath.Clean(m.Home)
}

// ProjectPaths returns the slash-separated paths in a project from which clients read settings. If a client has a
// folder of its own, the result has the whole folder, because its other files can start programs too.
func ProjectPaths() []string {
	paths := []string{".claude"}
	for _, c := range allClients {
		clientPaths := slices.Clone(c.skills.project)
		for _, p := range c.project.files {
			clientPaths = append(clientPaths, p.path)
		}
		for _, path := range clientPaths {
			if first, _, _ := strings.Cut(path, "/"); first != ".github" {
				paths = append(paths, first)
			} else { // The .github folder does not belong to any client, so only the path inside it is listed.
				paths = append(paths, path)
			}
		}
	}
	return sorted.Union(paths)
}
