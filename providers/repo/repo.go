// Package repo answers questions about the git repository around a stack: where its boundary is, which files it
// tracks, what they held at earlier commits, and which checkout a linked worktree belongs to.
package repo

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"mcpm/providers/disk"
	"mcpm/providers/process"
	"mcpm/spec/remedy"
)

const gitDir = ".git"

// Repo is the working tree around a stack. The stack's files must stay inside it.
type Repo struct {
	// Top is the root of the working tree, with symlinks resolved.
	Top string
	// Git is false for a folder outside any repository. Top is then that folder.
	Git bool
	// IsUsersOwn is true if nobody but the user writes the folder's files, as for a personal stack. A symlink in it may
	// then lead anywhere, such as to a dotfiles folder.
	IsUsersOwn bool
}

// Enclosing returns the repository that contains dir, which must be a path without symlinks.
func Enclosing(dir string) Repo {
	for top := range disk.SelfAndParents(dir) {
		if disk.Exists(filepath.Join(top, gitDir)) {
			return Repo{Top: top, Git: true}
		}
	}
	return Repo{Top: dir}
}

// Resolve follows the symlinks in path, and fails unless the result is in the working tree and outside .git. A
// repository is untrusted, and must not be able to point mcpm at any other file.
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
	case inside, r.IsUsersOwn:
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

// Tracks reports whether git's index has the file, ignoring case.
func (r Repo) Tracks(ctx context.Context, path string) (bool, error) {
	if !r.Git {
		return false, nil
	}
	git := exec.CommandContext(ctx, "git", "-c", "core.fsmonitor=false", "ls-files", "--",
		":(icase,literal)"+filepath.Base(path))
	git.Dir = filepath.Dir(path)
	var stderr bytes.Buffer
	git.Stderr = &stderr
	listed, err := process.Output(git)
	if err != nil {
		problem := fmt.Errorf("cannot ask git whether %s is committed: %w", path, err)
		if message := strings.TrimSpace(stderr.String()); message != "" {
			problem = fmt.Errorf("%w: %s", problem, message)
		}
		return false, remedy.With(problem, `Make "git ls-files" work in that folder`)
	}
	return len(listed) > 0, nil
}
