package clients

import (
	"os"
	"path/filepath"
	"slices"

	"mcpm/providers/disk"
	"mcpm/spec/stack"
)

// Locate returns the absolute path of the client's file, without resolving symlinks. The file need not exist. In
// the project scope the result depends only on which files exist under root.
func (c *Client) Locate(m Machine, scope stack.Scope, root string) string {
	cfg := c.configFor(scope)
	if cfg == &c.project {
		return choosePath(cfg.files, func(p location) string { return filepath.Join(root, filepath.FromSlash(p.path)) })
	}
	for _, p := range cfg.envOverrides {
		if path := m.resolve(p); path != "" {
			return path
		}
	}
	return choosePath(cfg.files, m.resolve)
}

// ProjectFiles returns the files under root from which the client reads servers, even if mcpm writes to the user's
// file. They need not exist.
func (c *Client) ProjectFiles(root string) []string {
	if !c.HasProjectScope() {
		return nil
	}
	paths := []string{c.Locate(Machine{}, stack.ScopeProject, root)}
	for _, p := range c.project.precedence {
		paths = append(paths, filepath.Join(root, filepath.FromSlash(p.path)))
	}
	return paths
}

// FirstProjectFile returns the project file that the client prefers to all others under root. The file need not exist.
func (c *Client) FirstProjectFile(root string) string {
	return filepath.Join(root, filepath.FromSlash(c.project.files[0].path))
}

// choosePath returns the path of the first location whose file exists. If no file exists, it returns the first path
// whose folder exists, or else the first path. For those two fallbacks, a location marked isDefault comes first.
func choosePath(locations []location, resolve func(location) string) string {
	var paths []string
	for _, p := range locations {
		switch path := resolve(p); {
		case path == "":
		case disk.Exists(path):
			return path
		case p.isDefault:
			paths = slices.Insert(paths, 0, path)
		default:
			paths = append(paths, path)
		}
	}
	inFolder := slices.IndexFunc(paths, func(path string) bool { return disk.Exists(filepath.Dir(path)) })
	return paths[max(inFolder, 0)]
}

// Installed reports whether the client's user file, its folder or its program is on the machine.
func (c *Client) Installed(m Machine) bool {
	for _, p := range slices.Concat(c.user.envOverrides, c.user.files) {
		path := m.resolve(p)
		if path != "" && disk.Exists(path) || m.clientOwnsFolder(p, path) && disk.Exists(filepath.Dir(path)) {
			return true
		}
	}
	return slices.ContainsFunc(c.folders, func(p location) bool { return disk.Exists(m.resolve(p)) }) ||
		slices.ContainsFunc(c.programs, m.hasProgram)
}

func (m Machine) hasProgram(name string) bool {
	extensions := []string{""}
	if m.system() == windows {
		extensions = []string{".exe", ".cmd", ".bat"}
	}
	for _, folder := range filepath.SplitList(m.Getenv("PATH")) {
		if !filepath.IsAbs(folder) {
			continue
		}
		for _, extension := range extensions {
			info, err := os.Stat(filepath.Join(folder, name+extension))
			if err == nil && info.Mode().IsRegular() && (extension != "" || info.Mode()&0o111 != 0) {
				return true
			}
		}
	}
	return false
}
