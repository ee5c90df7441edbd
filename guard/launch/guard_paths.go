package launch

import (
	"os"
	"path/filepath"
	"slices"

	"mcpm/guard/pins"
	"mcpm/providers/disk"
	"mcpm/providers/repo"
	"mcpm/spec/stack"
)

// pinPaths returns this machine's folders for the references in the server's pinned definitions, such as that for the
// project's root. A remote server knows no folder of this machine, so it gets none.
func (l launcher) pinPaths(process Process) pins.Paths {
	if l.server.Remote != nil {
		return nil
	}
	root := l.values[stack.RefRoot]
	home, _ := os.UserHomeDir() // An empty path matches nothing.
	paths := pins.Paths{
		pins.RootRef:       {root, l.values[stack.RefProject]},
		pins.HomeRef:       {home, l.checkout.ServerHome(l.address.Name())},
		pins.RepositoryRef: {repo.Enclosing(root).Top},
		pins.PackageRef:    {process.PackageDir()},
	}
	// Only the home folders need resolving, since the other paths have no symlinks.
	for _, path := range paths[pins.HomeRef] {
		if resolved, err := disk.Resolve(path); err == nil && path != "" {
			paths[pins.HomeRef] = append(paths[pins.HomeRef], resolved)
		}
	}
	for _, path := range paths[pins.RootRef] {
		paths[pins.RootNameRef] = append(paths[pins.RootNameRef], filepath.Base(path))
		for _, resolvedHome := range paths[pins.HomeRef] {
			if below, inHome := disk.Within(resolvedHome, path); inHome && below != "." {
				paths[pins.RootRef] = append(paths[pins.RootRef], filepath.Join("~", below), filepath.Join(home, below))
			}
		}
	}
	for ref, folders := range paths {
		paths[ref] = slices.Compact(slices.Sorted(slices.Values(folders)))
	}
	return paths
}

// PackageDir returns the folder that the server's package runs from, or "" if the server has no package.
func (p Process) PackageDir() string { return p.tree.path }
