package repo

import (
	"os"
	"path/filepath"
)

// Controls lists the files of a working tree's git folder that decide what git
// runs, or which checkout it is. They need not exist.
func Controls(top string) []string {
	dir := filepath.Join(top, gitDir)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		// A file here points at the git folder, and must not come to point at another.
		return []string{dir}
	}
	var paths []string
	for _, name := range []string{"hooks", "config", "config.worktree", "commondir", "modules", "worktrees", identityName} {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}
