// Package grants computes a sandbox's paths from a recorded confine block.
//
// Planning and launching both use it, so the gaps that a plan reports are those of the sandbox that is really built.
package grants

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"mcpm/guard/confine"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// Site is the machine and checkout for which a sandbox is built.
type Site struct {
	Machine clients.Machine
	Home    state.Home
	// Root is the value of path.root.
	Root string
	// Project is the value of path.project. It is empty in a plan, and if the client works in no project.
	Project string
	Record  state.Record
}

// CurrentSite returns the site for a record, using this process's environment.
func CurrentSite(home state.Home, record state.Record, root string) (Site, error) {
	userHome, err := os.UserHomeDir()
	return Site{
		Machine: clients.Machine{OS: runtime.GOOS, Home: userHome, Getenv: os.Getenv}, Home: home, Root: root,
		Record: record,
	}, err
}

// NewGrant resolves the symlinks in a path from the stack. Its only references may be path.root and path.project.
func (s Site) NewGrant(text stack.Text) (state.Grant, error) {
	if slices.Contains(text.Refs(), stack.RefProject) {
		return newProjectGrant(text)
	}
	path := s.absolute(text)
	target, err := disk.Resolve(path)
	return state.Grant{Path: s.portable(path), Target: s.portable(target)}, err
}

// absolute expands a path from the stack, and resolves it against the root if it is relative.
func (s Site) absolute(text stack.Text) string {
	if path := s.expand(text); filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(s.Root, s.expand(text))
}

// portable rewrites a path inside the root in terms of path.root, so that a git worktree is granted its own files.
func (s Site) portable(path string) stack.Text {
	if _, inside := disk.Within(s.Root, path); inside {
		return stack.RefRoot.Text() + stack.Literal(path[len(s.Root):])
	}
	return stack.Literal(path)
}

// expand fills in path.root and path.project. If there is no project, the root stands in for it.
func (s Site) expand(text stack.Text) string {
	return text.Bind(stack.RefRoot, s.Root).Bind(stack.RefProject, cmp.Or(s.Project, s.Root)).String()
}

// Sandbox returns the sandbox for a confine block, and the granted paths that it leaves out because they do not exist.
// A missing dot-file in the home folder is not among them, because the server keeps it in its private home instead.
func (s Site) Sandbox(block state.Confine) (sandbox confine.Sandbox, missing []string, err error) {
	sandbox = confine.Sandbox{
		Level: confine.Level(block.Level), Tier: block.Tier, Network: block.Network, UserHome: s.Machine.Home,
		ProgramFiles: slices.Clone(block.Runtimes), Hidden: append(s.Hidden(), s.SecretFiles()...),
	}
	for _, list := range []struct {
		grants []state.Grant
		into   *[]string
	}{{block.Read, &sandbox.Read}, {block.Write, &sandbox.Write}} {
		for _, grant := range s.applicable(list.grants) {
			path, target, err := s.resolveAgain(grant)
			switch {
			case err != nil:
				return confine.Sandbox{}, nil, err
			case disk.Exists(target):
				*list.into = append(*list.into, target)
			case !s.isAppDataPath(path):
				missing = append(missing, path)
			}
		}
	}
	for _, grant := range s.applicable(block.Sockets) {
		path, target, err := s.resolveAgain(grant)
		if err != nil {
			return confine.Sandbox{}, nil, err
		}
		sandbox.Sockets = append(sandbox.Sockets, confine.Socket{Path: path, Target: target})
	}
	sandbox.Project = s.projectPaths(block)
	sandbox.Hidden = sortedSet(append(sandbox.Hidden, s.hiddenInHome(sandbox)...))
	if len(sandbox.Write) > 0 {
		writable := sandbox.Write
		sandbox.Protected = s.protectedPaths(writable)
		sandbox.RecomputeProtected = func() []string { return s.protectedPaths(writable) }
	}
	return sandbox, missing, nil
}

// resolveAgain returns a grant's path and target. It fails if the path resolves to another target than it did at the
// last apply.
func (s Site) resolveAgain(grant state.Grant) (path, target string, err error) {
	path, target = filepath.Clean(s.expand(grant.Path)), filepath.Clean(s.expand(grant.Target))
	current, err := disk.Resolve(path)
	if err == nil && current != target && usesProjectPath(grant) {
		return path, target, remedy.With(fmt.Errorf("the grant %s is a link to %s in this project", path, current),
			"Replace the link with a folder, or grant its target by name")
	}
	if err == nil && current != target {
		err = remedy.With(
			fmt.Errorf("the grant %s resolved to %s at the last apply, and now resolves to %s", path, target, current),
			"Find out who changed the link; \"mcpm apply\" in %s accepts it", s.Root)
	}
	return path, target, err
}

// Hidden lists the paths that hold secrets. It includes the paths that apply recorded, because a client may not
// pass on the variables that locate them.
func (s Site) Hidden() []string {
	hidden := slices.Concat(
		confine.SecretPaths(s.Machine.OS, s.Machine.Home, s.Machine.Getenv),
		clients.UserPaths(s.Machine),
		[]string{string(s.Home), string(state.DefaultHome(s.Machine.Home))},
		s.Record.HiddenPaths,
	)
	for path, file := range s.Record.Files {
		if !file.InRepo {
			hidden = append(hidden, path)
		}
	}
	return sortedSet(hidden)
}

// Covers reports whether path is one of folders, or is inside one of them.
func Covers(folders []string, path string) bool {
	return slices.ContainsFunc(folders, func(entry string) bool { _, below := disk.Within(entry, path); return below })
}

func sortedSet(paths []string) []string {
	slices.Sort(paths)
	return slices.Compact(paths)
}
