package npm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"mcpm/providers/npm/lenient"
	"mcpm/providers/npm/npmrc"
	"mcpm/providers/npm/pkglock"
)

// placedPackage is a package in the lock file that npm writes.
type placedPackage struct {
	manifest
	Name     string `json:"name"`
	Version  string `json:"version"`
	Resolved string `json:"resolved"`
	InBundle bool   `json:"inBundle"`
	Link     bool   `json:"link"`
}

// layOut runs npm to decide which version of each package goes in which folder, and returns the packages by folder.
// seed is the content of the lock file that npm starts from. npm keeps those versions where they still fit.
func (g *standIn) layOut(
	ctx context.Context, root pkglock.Requirements, seed map[string]seedEntry,
) (map[string]placedPackage, error) {
	if err := g.source.resolveLimit.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer g.source.resolveLimit.Release(1)

	project, err := g.source.newScratchProject(root)
	if err != nil {
		return nil, err
	}
	defer project.remove()
	seedLock, err := pkglock.Encode(seed)
	if err != nil {
		return nil, err
	}
	token := fmt.Appendf(nil, "//%s/:_authToken=%s\n", g.host, g.token)
	if err := errors.Join(project.write(pkglock.FileName, seedLock), project.write("user.npmrc", token)); err != nil {
		return nil, err
	}
	_, err = project.run(ctx, g.environ(project), "install",
		"--package-lock-only", "--package-lock", "--lockfile-version=3", "--omit-lockfile-registry-resolved=false",
		"--install-strategy=hoisted", "--install-links=false", "--prefer-dedupe=false", "--tag="+defaultTag,
		"--legacy-peer-deps=false", "--strict-peer-deps=false", "--force=false", "--engine-strict=false",
		"--ignore-scripts", "--no-audit", "--no-fund", "--fetch-retries=0", "--fetch-timeout=0")
	if err := g.explainFailure(err); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(project.path(pkglock.FileName))
	if err != nil {
		return nil, err
	}
	var written pkglock.File[placedPackage]
	if err := lenient.Decode(data, &written); err != nil {
		return nil, fmt.Errorf("reading the lock file that npm wrote: %w", err)
	}
	return written.Packages, nil
}

// environ returns npm's environment, in which all of the user's npm settings are replaced. npm gets no git and no
// shell, because npm 10 builds a git dependency despite --ignore-scripts and can discover one inside a bundle.
func (g *standIn) environ(p *scratchProject) npmrc.Environ {
	return slices.Concat(g.source.environ.WithoutSettings(), npmrc.Environ{
		npmrc.SettingPrefix + "userconfig=" + p.path("user.npmrc"),
		npmrc.SettingPrefix + "globalconfig=" + p.path("global.npmrc"),
		npmrc.SettingPrefix + "registry=" + g.url(),
		npmrc.SettingPrefix + "proxy=" + g.url(),
		npmrc.SettingPrefix + "https_proxy=" + g.url(),
		npmrc.SettingPrefix + "git=" + p.path("no-git"),
		npmrc.SettingPrefix + "script_shell=" + p.path("no-shell"),
		npmrc.SettingPrefix + "allow_git=none",
		// npm 12 treats the tarball of a package with bundled dependencies as a remote tarball, so those must be
		// allowed. They still go through the stand-in registry.
		npmrc.SettingPrefix + "allow_remote=all",
	})
}
