package repo

import (
	"path/filepath"
	"strings"

	"mcpm/providers/disk"
)

// Remotes returns the URL that a push to each of the repository's remotes goes to, by the remote's name. It reads the
// repository's own config, without running git, and so follows neither includes nor insteadOf.
func (r Repo) Remotes() map[string]string {
	dir := filepath.Join(r.Top, gitDir)
	if main, isLinked := r.MainCheckout(); isLinked {
		dir = filepath.Join(main, gitDir)
	} else if submodule := readPathFile(dir, "gitdir: "); submodule != "" {
		dir = submodule
	}
	config, _ := disk.Read(filepath.Join(dir, "config")) // Outside git there are no remotes.
	remotes, name := map[string]string{}, ""
	for line := range strings.Lines(string(config.Data)) {
		key, value, _ := strings.Cut(line, "=")
		switch key = strings.TrimSpace(key); {
		case strings.HasPrefix(key, "["):
			name = ""
			if rest, isRemote := strings.CutPrefix(key, `[remote "`); isRemote {
				name, _, _ = strings.Cut(rest, `"`)
			}
		case name != "" && (strings.EqualFold(key, "pushurl") || strings.EqualFold(key, "url") && remotes[name] == ""):
			remotes[name] = strings.Trim(value, " \t\r\n\"")
		}
	}
	return remotes
}
