package repo

import (
	"os"
	"path/filepath"
	"strings"

	"mcpm/providers/disk"
)

// ControlFiles lists the git files that decide which programs git runs, such as hooks, and the file that holds the
// checkout's identity. top is the root of the working tree. The files need not exist.
func ControlFiles(top string) []string {
	dir := filepath.Join(top, gitDir)
	var paths []string
	if head := filepath.Join(top, "HEAD"); !disk.Exists(head) {
		// A missing HEAD is listed, because if it were created, git would treat the folder itself as a repository and read
		// a config in it.
		paths = append(paths, head)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		// Here .git is a file that points to the git folder, and it must not be changed to point elsewhere.
		return append(paths, dir)
	}
	for _, name := range []string{
		"hooks", "config", "config.lock", "config.worktree", "commondir", "modules", "worktrees", identityName,
	} {
		paths = append(paths, filepath.Join(dir, name))
	}
	hooks, _ := os.ReadDir(filepath.Join(dir, "hooks")) // The folder need not exist.
	for _, hook := range hooks {
		// A hook that is a symlink is listed separately, because it often leads to a script among the project's files.
		if hook.Type() == os.ModeSymlink {
			paths = append(paths, filepath.Join(dir, "hooks", hook.Name()))
		}
	}
	config, _ := disk.Read(filepath.Join(dir, "config")) // Git cannot use an unreadable config either.
	for line := range strings.Lines(string(config.Data)) {
		// The setting hooksPath names the folder of hooks, and the setting path names a config file to include.
		if key, value, _ := strings.Cut(line, "="); strings.EqualFold(strings.TrimSpace(key), "hooksPath") {
			paths = append(paths, configPath(top, value))
		} else if strings.TrimSpace(key) == "path" {
			paths = append(paths, configPath(dir, value))
		}
	}
	return paths
}

// configPath returns the path that a value in git's config names. A relative path starts at dir.
func configPath(dir, setting string) string {
	path := strings.Trim(setting, " \t\r\n\"")
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
