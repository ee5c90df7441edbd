package grants

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"mcpm/providers/disk"
	"mcpm/providers/state"
)

// FollowProgram adapts a server and its sandbox to a program that was upgraded, moved or removed since the apply, as
// version managers and Homebrew do with Node. It accepts no program that a sandbox could have written.
func (s Site) FollowProgram(server state.Server, block state.Confine) (state.Server, state.Confine) {
	// Only a plain program or Node is followed. A Python package is installed for one interpreter, and would not work
	// with another.
	if server.Program == "" || server.Package != nil && server.Package.Runtime != "node" {
		return server, block
	}
	if !disk.Exists(server.Program) {
		candidates := append(otherVersions(server.Program), s.onPath(filepath.Base(server.Program))...)
		if at := slices.IndexFunc(candidates, s.isTrustedProgram); at >= 0 {
			server.Program = candidates[at]
		}
	}
	// If the program now lies outside the recorded runtimes, let the sandbox read its new installation.
	target, _ := disk.Resolve(server.Program)
	isSameProgram := filepath.Base(target) == filepath.Base(server.Program)
	if len(block.Servers) > 0 && !Covers(block.Runtimes, target) && isSameProgram && s.isTrustedProgram(server.Program) {
		block.Runtimes = sortedSet(slices.Concat(block.Runtimes, s.Runtimes(server, s.Hidden())))
	}
	block.Runtimes = slices.DeleteFunc(slices.Clone(block.Runtimes), func(path string) bool { return !disk.Exists(path) })
	return server, block
}

// isTrustedProgram reports whether a program exists where neither a repository nor a sandbox could have put it.
func (s Site) isTrustedProgram(program string) bool {
	untrusted := slices.Concat(s.ProjectFolders(s.absolute(s.NewProject())), s.ProjectFolders(cmp.Or(s.Project, s.Root)))
	for _, block := range s.Record.Confines {
		for _, grant := range s.applicable(block.Write) {
			untrusted = append(untrusted, s.expand(grant.Target))
		}
	}
	target, err := disk.Resolve(program)
	return err == nil && disk.Exists(target) && !Covers(untrusted, program) && !Covers(untrusted, target)
}

// otherVersions returns the paths that differ from program's only in a folder that is named after a version. The same
// major version comes first, and then the newest.
func otherVersions(program string) (found []string) {
	for dir := range disk.SelfAndParents(filepath.Dir(program)) {
		recorded, err := semver.NewVersion(filepath.Base(dir))
		if err != nil {
			continue
		}
		var versions []*semver.Version
		siblings, _ := os.ReadDir(filepath.Dir(dir)) // The version manager itself may be gone.
		for _, sibling := range siblings {
			if version, err := semver.NewVersion(sibling.Name()); err == nil {
				versions = append(versions, version)
			}
		}
		slices.SortFunc(versions, func(a, b *semver.Version) int { return b.Compare(a) })
		for _, sameMajor := range []bool{true, false} {
			for _, version := range versions {
				if (version.Major() == recorded.Major()) == sameMajor {
					found = append(found, filepath.Join(filepath.Dir(dir), version.Original(), strings.TrimPrefix(program, dir)))
				}
			}
		}
		break
	}
	return found
}

// onPath returns the path that a program would have in each folder of PATH, whether or not it exists.
func (s Site) onPath(name string) (found []string) {
	for _, dir := range filepath.SplitList(s.Machine.Getenv("PATH")) {
		if resolved, err := disk.Resolve(dir); err == nil && filepath.IsAbs(dir) {
			found = append(found, filepath.Join(resolved, name))
		}
	}
	return found
}
