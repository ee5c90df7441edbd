package repo

import (
	"path/filepath"
	"strings"

	"mcpm/providers/disk"
)

// MainCheckout returns the top of the checkout that r is a linked worktree of.
//
// Any folder can claim a main checkout in its .git file, so the claim counts
// only if that checkout's own records name this folder in return.
func (r Repo) MainCheckout() (string, bool) {
	marker := filepath.Join(r.Top, gitDir)
	admin := pointer(marker, "gitdir: ")
	common := filepath.Dir(filepath.Dir(admin))
	if admin == "" || filepath.Base(common) != gitDir || filepath.Base(filepath.Dir(admin)) != "worktrees" {
		return "", false
	}
	return filepath.Dir(common), pointer(filepath.Join(admin, "gitdir"), "") == marker
}

// pointer returns the resolved path that one of git's one-line files holds, or "".
func pointer(file, prefix string) string {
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
