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
	var paths []string
	if head := filepath.Join(top, "HEAD"); !disk.Exists(head) {
		// With this file, git takes the folder itself for a repository, and reads a config in it.
		paths = append(paths, head)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		// A file here points at the git folder, and must not come to point at another.
		return append(paths, dir)
	}
	for _, name := range []string{
		"hooks", "config", "config.lock", "config.worktree", "commondir", "modules", "worktrees", identityName,
	} {
		paths = append(paths, filepath.Join(dir, name))
	}
	hooks, _ := os.ReadDir(filepath.Join(dir, "hooks")) // There need be none.
	for _, hook := range hooks {
		// A hook is often a link to a script among the project's files.
		if hook.Type() == os.ModeSymlink {
			paths = append(paths, filepath.Join(dir, "hooks", hook.Name()))
		}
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
