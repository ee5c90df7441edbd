package repo

import (
	"path/filepath"
	"strings"

	"mcpm/providers/disk"
)

// MainCheckout returns the root of the main checkout, if r is a linked worktree.
//
// Any folder can name a main checkout in its .git file, so the link counts only if that checkout's own records
// point back to this folder.
func (r Repo) MainCheckout() (string, bool) {
	marker := filepath.Join(r.Top, gitDir)
	worktreeDir := readPathFile(marker, "gitdir: ")
	common := filepath.Dir(filepath.Dir(worktreeDir))
	if worktreeDir == "" || filepath.Base(common) != gitDir || filepath.Base(filepath.Dir(worktreeDir)) != "worktrees" {
		return "", false
	}
	return filepath.Dir(common), readPathFile(filepath.Join(worktreeDir, "gitdir"), "") == marker
}

// MainTop returns the root of the main checkout, which is r.Top unless r is a linked worktree.
func (r Repo) MainTop() string {
	if main, isLinked := r.MainCheckout(); isLinked {
		return main
	}
	return r.Top
}

// readPathFile returns the path that follows prefix in one of git's one-line files, with symlinks resolved. It
// returns "" on any failure.
func readPathFile(file, prefix string) string {
	content, err := disk.Read(file)
	target, ok := strings.CutPrefix(strings.TrimSpace(string(content.Data)), prefix)
	if err != nil || !ok || target == "" {
		return ""
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(file), target)
	}
	resolved, _ := filepath.EvalSymlinks(target)
	return resolved
}
