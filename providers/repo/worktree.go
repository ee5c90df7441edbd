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
	admin := readPointer(marker, "gitdir: ")
	common := filepath.Dir(filepath.Dir(admin))
	if admin == "" || filepath.Base(common) != gitDir || filepath.Base(filepath.Dir(admin)) != "worktrees" {
		return "", false
	}
	return filepath.Dir(common), readPointer(filepath.Join(admin, "gitdir"), "") == marker
}

// readPointer returns the resolved path in one of git's one-line files, or "".
func readPointer(file, prefix string) string {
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
