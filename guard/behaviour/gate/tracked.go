package gate

import (
	"context"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcpm/guard/behaviour/gate/loss"
	"mcpm/providers/process"
)

const (
	// gitTimeout limits the wait for git. If git takes longer, the folders are judged by their names alone.
	gitTimeout = 2 * time.Second
	// maxBuildOutputs limits how many folders git is asked about.
	maxBuildOutputs = 64
)

// recordBuildOutput remembers a deleted folder that is named like build output, so that git can be asked whether it
// tracks files there. Some projects keep sources in bin or build.
func (s *scan) recordBuildOutput(file string) {
	if !loss.IsGenerated(file) && len(s.buildOutputs) < maxBuildOutputs {
		s.buildOutputs = append(s.buildOutputs, file)
	}
}

// tracksFiles reports whether the repository that contains dir tracks a file in one of the folders, which may be
// patterns.
func tracksFiles(dir string, folders []string) bool {
	var patterns []string
	for _, folder := range folders {
		if relative, err := filepath.Rel(dir, folder); err == nil && filepath.IsAbs(folder) {
			folder = relative
		}
		if filepath.IsLocal(folder) {
			patterns = append(patterns, ":(glob)"+strings.TrimSuffix(path.Clean(filepath.ToSlash(folder)), "/*")+"/**")
		}
	}
	if dir == "" || len(patterns) == 0 {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), gitTimeout)
	defer cancel()
	git := exec.CommandContext(ctx, "git",
		slices.Concat([]string{"-c", "core.fsmonitor=false", "ls-files", "-z", "--"}, patterns)...)
	git.Dir = dir
	listed, _ := process.Output(git) // Outside a repository git fails, and nothing is tracked.
	for file := range strings.SplitSeq(string(listed), "\x00") {
		// Ignore the files that exist only to keep an empty folder in git.
		if file != "" && !isOneOf(path.Base(file), ".gitkeep", ".keep", ".gitignore") {
			return true
		}
	}
	return false
}
