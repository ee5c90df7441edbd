package repo

import (
	"os"
	"path/filepath"
	"strings"

	"mcpm/providers/disk"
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
	config, _ := disk.Read(filepath.Join(dir, "config")) // Git cannot read it either, then.
	for line := range strings.Lines(string(config.Data)) {
		// These name the folder of hooks, and a file to include.
		if key, value, _ := strings.Cut(line, "="); strings.EqualFold(strings.TrimSpace(key), "hooksPath") {
			paths = append(paths, from(top, value))
		} else if strings.TrimSpace(key) == "path" {
			paths = append(paths, from(dir, value))
		}
	}
	return paths
}

func from(dir, setting string) string {
	path := strings.Trim(setting, " \t\r\n\"")
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
