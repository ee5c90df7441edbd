// Package grants turns a recorded confine block into a sandbox's paths.
//
// The plan and the launch both use it, so the gaps that one names are those of
// the sandbox that the other builds.
package grants

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mcpm/guard/confine"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/repo"
	"mcpm/providers/state"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

// Site is where a sandbox is built.
type Site struct {
	Machine clients.Machine
	Home    state.Home
	// Root is what path.root stands for.
	Root   string
	Record state.Record
}

// Here returns the site of a record in this process's environment.
func Here(home state.Home, record state.Record, root string) (Site, error) {
	userHome, err := os.UserHomeDir()
	return Site{Machine: clients.Machine{OS: runtime.GOOS, Home: userHome, Getenv: os.Getenv}, Home: home, Root: root, Record: record}, err
}

// NewGrant resolves a path of the stack, which has only path.root left open.
func (s Site) NewGrant(text stack.Text) (state.Grant, error) {
	path := s.expand(text)
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.Root, path)
	}
	target, err := disk.Resolve(filepath.Clean(path))
	return state.Grant{Path: s.portable(filepath.Clean(path)), Target: s.portable(target)}, err
}

// portable leaves the root open, so that a worktree gets the grant in its own files.
func (s Site) portable(path string) stack.Text {
	if _, inside := disk.Within(s.Root, path); inside {
		return stack.RefRoot.Text() + stack.Literal(path[len(s.Root):])
	}
	return stack.Literal(path)
}

func (s Site) expand(text stack.Text) string { return text.Bind(stack.RefRoot, s.Root).String() }

// Sandbox returns what a block grants, and the grants that are left out because nothing is there.
func (s Site) Sandbox(block state.Confine) (sandbox confine.Sandbox, missing []string, err error) {
	sandbox = confine.Sandbox{Level: confine.Level(block.Level), Tier: block.Tier, Network: block.Network, Hidden: s.Hidden()}
	for _, list := range []struct {
		grants []state.Grant
		into   *[]string
	}{{block.Read, &sandbox.Read}, {block.Write, &sandbox.Write}} {
		for _, grant := range list.grants {
			path, target := s.expand(grant.Path), s.expand(grant.Target)
			switch now, err := disk.Resolve(path); {
			case err != nil:
				return confine.Sandbox{}, nil, err
			case now != target:
				return confine.Sandbox{}, nil, fmt.Errorf("the grant %s led to %s when it was applied, and now leads to %s\nFind out who changed the link; \"mcpm apply\" in %s accepts it", path, target, now, s.Root)
			case disk.Exists(target):
				*list.into = append(*list.into, target)
			default:
				missing = append(missing, path)
			}
		}
	}
	if len(sandbox.Write) > 0 {
		sandbox.Protected = s.protected(sandbox.Write)
	}
	return sandbox, missing, nil
}

// Hidden lists the places that hold secrets: those of this environment, and
// those of the one that applied, which a client may not pass on.
func (s Site) Hidden() []string {
	hidden := slices.Concat(
		confine.SecretPlaces(s.Machine.OS, s.Machine.Home, s.Machine.Getenv),
		clients.UserFiles(s.Machine),
		[]string{string(s.Home), string(state.DefaultHome(s.Machine.Home))},
		s.Record.Hidden,
	)
	for path, file := range s.Record.Files {
		if !file.InRepo {
			hidden = append(hidden, path)
		}
	}
	return sorted(hidden)
}

// protected lists what would run later, unconfined, if a server could write it.
func (s Site) protected(writable []string) []string {
	paths := slices.Concat(confine.StartupPlaces(s.Machine.OS, s.Machine.Home), clients.UserFiles(s.Machine))
	for path := range s.Record.Files {
		paths = append(paths, path)
	}
	if self, err := os.Executable(); err == nil {
		paths = append(paths, self)
	}
	inProject := slices.Concat(clients.ProjectPaths(), []string{stack.FileName, stack.LocalFileName, lock.FileName, lock.DirName, ".githooks", ".husky"})
	for _, project := range sorted(slices.Concat(writable, []string{s.Root, s.Record.Root, repo.Enclosing(s.Root).Top})) {
		if info, err := os.Stat(project); err != nil || !info.IsDir() {
			continue
		}
		for _, name := range inProject {
			paths = append(paths, filepath.Join(project, filepath.FromSlash(name)))
		}
		paths = append(paths, repo.Controls(project)...)
	}
	return sorted(paths)
}

// Runtime returns what must be readable for a program to run: its installation,
// unless that is so wide as to hold something hidden, and else the file alone.
func Runtime(resolved string, hidden []string) string {
	prefix, inBin := strings.CutSuffix(filepath.Dir(resolved), string(filepath.Separator)+"bin")
	if !inBin || prefix == "" || slices.ContainsFunc(hidden, func(place string) bool { _, below := disk.Within(prefix, place); return below }) {
		return resolved
	}
	return prefix
}

// Covers reports whether path is one of the places, or below one.
func Covers(places []string, path string) bool {
	return slices.ContainsFunc(places, func(place string) bool { _, below := disk.Within(place, path); return below })
}

func sorted(paths []string) []string {
	slices.Sort(paths)
	return slices.Compact(paths)
}
