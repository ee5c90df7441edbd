package npm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
)

// placement is a package in the lock file that npm writes.
type placement struct {
	manifest
	Name     string `json:"name"`
	Version  string `json:"version"`
	Resolved string `json:"resolved"`
	InBundle bool   `json:"inBundle"`
	Link     bool   `json:"link"`
}

// layOut has npm decide which version goes in which folder, starting from seed.
func (g *gateway) layOut(ctx context.Context, root needs, seed map[string]seeded) (map[string]placement, error) {
	if err := g.source.resolving.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer g.source.resolving.Release(1)

	project, err := g.source.newProject(root)
	if err != nil {
		return nil, err
	}
	defer project.remove()
	start, err := encodeLockfile(seed)
	if err != nil {
		return nil, err
	}
	token := fmt.Appendf(nil, "//%s/:_authToken=%s\n", g.host, g.token)
	if err := errors.Join(project.write(lockFileName, start), project.write("user.npmrc", token)); err != nil {
		return nil, err
	}
	_, err = project.run(ctx, g.environ(project), "install",
		"--package-lock-only", "--package-lock", "--lockfile-version=3", "--omit-lockfile-registry-resolved=false",
		"--install-strategy=hoisted", "--install-links=false", "--prefer-dedupe=false", "--tag="+defaultTag,
		"--legacy-peer-deps=false", "--strict-peer-deps=false", "--force=false", "--engine-strict=false",
		"--ignore-scripts", "--no-audit", "--no-fund", "--fetch-retries=0", "--fetch-timeout=0")
	if err := g.verdict(err); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(project.path(lockFileName))
	if err != nil {
		return nil, err
	}
	var written lockfile[placement]
	if err := decodeLeniently(data, &written); err != nil {
		return nil, fmt.Errorf("reading the lock file that npm wrote: %w", err)
	}
	return written.Packages, nil
}

// environ replaces all of the user's settings. npm 10 builds a git dependency
// despite --ignore-scripts, and can learn of one from inside a bundle, so npm is
// also left with no git and no shell.
func (g *gateway) environ(p *project) environ {
	return slices.Concat(g.source.environ.withoutSettings(), environ{
		settingPrefix + "userconfig=" + p.path("user.npmrc"),
		settingPrefix + "globalconfig=" + p.path("global.npmrc"),
		settingPrefix + "registry=" + g.url(),
		settingPrefix + "proxy=" + g.url(),
		settingPrefix + "https_proxy=" + g.url(),
		settingPrefix + "git=" + p.path("no-git"),
		settingPrefix + "script_shell=" + p.path("no-shell"),
		settingPrefix + "allow_git=none",
		// npm 12 takes the tarball of a package with a bundle for a remote one.
		settingPrefix + "allow_remote=all",
	})
}
