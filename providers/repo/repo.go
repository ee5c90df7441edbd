// Package repo knows the git repository around a stack: where it ends, what it
// tracks, and which checkout a linked worktree belongs to.
package repo

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"mcpm/providers/disk"
	"mcpm/spec/remedy"
)

const gitDir = ".git"

// Repo is the folder that a stack's files must stay inside.
type Repo struct {
	// Top is the top of the working tree, with links resolved.
	Top string
	// Git is false for a folder outside any repository, which is its own top.
	Git bool
}

// Enclosing returns the repository that holds dir, a resolved path.
func Enclosing(dir string) Repo {
	for top := range disk.Upward(dir) {
		if disk.Exists(filepath.Join(top, gitDir)) {
			return Repo{Top: top, Git: true}
		}
	}
	return Repo{Top: dir}
}

// Resolve follows the links in path, and fails unless they end among the
// repository's own files. A repository comes from other people, and must not
// point mcpm at anything else.
func (r Repo) Resolve(path string) (string, error) {
	resolved, err := disk.Resolve(path)
	if err != nil {
		return "", err
	}
	relative, inside := disk.Within(r.Top, resolved)
	for part := range strings.SplitSeq(relative, string(filepath.Separator)) {
		inside = inside && !strings.EqualFold(part, gitDir)
	}
	switch {
	case inside:
		return resolved, nil
	case resolved == path:
		return "", fmt.Errorf("%s is outside the repository's own files", path)
	}
	return "", fmt.Errorf("%s is a link to %s, outside the repository's own files", path, resolved)
}

// Read takes a snapshot of one of the repository's files.
func (r Repo) Read(path string) (disk.Snapshot, error) {
	resolved, err := r.Resolve(path)
	if err != nil {
		return disk.Snapshot{}, remedy.With(err, "Replace the link with the file itself")
	}
	return disk.Read(resolved)
}

// Tracks reports whether git's index has the file, in any case of letters.
func (r Repo) Tracks(ctx context.Context, path string) (bool, error) {
	if !r.Git {
		return false, nil
	}
	git := exec.CommandContext(ctx, "git", "-c", "core.fsmonitor=false", "ls-files", "--",
		":(icase,literal)"+filepath.Base(path))
	git.Dir = filepath.Dir(path)
	var stderr bytes.Buffer
	git.Stderr = &stderr
	listed, err := git.Output()
	if err != nil {
		return false, fmt.Errorf("cannot ask git whether %s is committed: %w\n%sMake \"git ls-files\" work in that folder",
			path, err, &stderr)
	}
	return len(listed) > 0, nil
}
