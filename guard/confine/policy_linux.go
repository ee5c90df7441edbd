package confine

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"mcpm/guard/confine/arbiter"
	"mcpm/guard/confine/jail"
)

// policy takes protected and hidden paths out of grants, which neither a mount nor Landlock can: both hold on to a
// file, and not to its name. Landlock withholds the whole grant, and the arbiter does for the program what this allows.
// It is for one goroutine.
type policy struct {
	view    *view
	sandbox Sandbox
	// hidden, protected and the folders above them are keyed by [fold].
	hidden, protected, aboveGuarded map[string]bool
	// aboveMounts holds the folders that lead to a mount.
	aboveMounts map[string]bool
	// versions tells each path that protected depends on from a later file of that name.
	versions map[string]version
	reported map[string]bool
}

// version is zero for a path that does not exist.
type version struct {
	inode   uint64
	changed syscall.Timespec
}

func versionOf(path string) version {
	info, err := os.Lstat(path)
	if err != nil {
		return version{}
	}
	stat := info.Sys().(*syscall.Stat_t)
	if info.IsDir() {
		return version{inode: stat.Ino}
	}
	return version{stat.Ino, stat.Ctim}
}

// fold gives all spellings of a path one key, since a disk may not tell upper case from lower.
func fold(path string) string { return strings.ToLower(strings.ToUpper(path)) }

func newPolicy(v *view, sandbox Sandbox) *policy {
	p := &policy{
		view: v, sandbox: sandbox, hidden: map[string]bool{}, aboveMounts: map[string]bool{}, reported: map[string]bool{},
	}
	for _, path := range v.hidden {
		p.hidden[fold(path)] = true
	}
	for path := range v.mounts {
		addFoldersAbove(p.aboveMounts, path)
	}
	p.protect(sandbox.Protected)
	return p
}

func addFoldersAbove(folders map[string]bool, path string) {
	for folder := filepath.Dir(fold(path)); !folders[folder]; folder = filepath.Dir(folder) {
		folders[folder] = true
	}
}

// protect takes the paths that lie in a write grant, with the links on their way and where those lead.
func (p *policy) protect(paths []string) {
	p.protected, p.aboveGuarded, p.versions = map[string]bool{}, map[string]bool{}, map[string]version{}
	machine, all := survey{}, slices.Clone(p.view.hiddenLinks)
	for _, path := range paths {
		target, links := machine.trace(path)
		all = append(all, target)
		for _, link := range links {
			all = append(all, link.path)
		}
	}
	for _, path := range all {
		if p.view.cover(path).Kind == jail.Writable {
			p.protected[fold(path)], p.versions[path] = true, versionOf(path)
			addFoldersAbove(p.aboveGuarded, path)
		}
	}
	for _, path := range p.view.hidden {
		addFoldersAbove(p.aboveGuarded, path)
	}
}

// refresh follows the user's changes: a protected name may have become a link, or a config may name other files now.
func (p *policy) refresh() {
	for path, was := range p.versions {
		if versionOf(path) == was {
			continue
		}
		if p.sandbox.ProtectedNow != nil {
			// Nothing is taken off the list: a file may be missing only because it is being saved.
			p.sandbox.Protected = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.sandbox.Protected,
				p.sandbox.ProtectedNow()))))
		}
		p.protect(p.sandbox.Protected)
		return
	}
}

// guardsWrites reports whether something at or below a folder must be kept from a program that may write there.
func (p *policy) guardsWrites(folder string) bool {
	return p.protected[fold(folder)] || p.guardsReads(folder) && p.view.cover(folder).Kind == jail.Writable ||
		anyBelow(p.versions, folder)
}

func anyBelow(paths map[string]version, folder string) bool {
	for path := range paths {
		if jail.Within(path, folder) {
			return true
		}
	}
	return false
}

// guardsReads reports whether something below a folder is hidden.
func (p *policy) guardsReads(folder string) bool {
	return slices.ContainsFunc(p.view.hidden, func(path string) bool { return jail.Within(path, folder) })
}

// hides looks no higher than the mount, since a grant at or below a hidden place opens it.
func (p *policy) hides(path string, mount jail.Mount) bool {
	for ; path != mount.Path; path = filepath.Dir(path) {
		isDotFile := strings.HasPrefix(filepath.Base(path), ".")
		if p.hidden[fold(path)] || isDotFile && p.hidden[fold(DotFiles(filepath.Dir(path)))] {
			return true
		}
	}
	return false
}

// stagingMarks follow a file's name in that of its next version, as git, mcpm and many scripts write one.
var stagingMarks = []string{".lock", ".tmp", ".mcpm-"}

func (p *policy) protects(path string, mount jail.Mount) bool {
	folder, name := filepath.Split(fold(path))
	for _, mark := range stagingMarks {
		if end := strings.LastIndex(name, mark); end > 0 &&
			(p.protected[folder+name[:end]] || p.protected[folder+strings.TrimPrefix(name[:end], ".")]) {
			return true
		}
	}
	for ; !p.protected[fold(path)]; path = filepath.Dir(path) {
		if path == mount.Path {
			return false
		}
	}
	return true
}

func (p *policy) isWritable(mount jail.Mount) bool {
	return mount.Kind == jail.Writable || mount.Kind == jail.Scratch && p.sandbox.Level == Namespaces
}

// Reading is true only where Landlock's rules leave something out.
func (p *policy) Reading(path string) bool {
	mount := p.view.cover(path)
	return (p.isWritable(mount) || p.view.shows(path)) && p.guardsReads(mount.Path) && !p.hides(path, mount)
}

// Writing is part of [arbiter.Policy].
func (p *policy) Writing(path string) arbiter.Permission {
	mount := p.view.cover(path)
	if !p.isWritable(mount) || p.hides(path, mount) {
		return arbiter.Outside
	}
	if p.aboveGuarded[fold(mount.Path)] {
		p.refresh()
	}
	switch {
	case p.protects(path, mount):
		return arbiter.Protected
	case path == mount.Path:
		return arbiter.Granted
	case p.aboveGuarded[fold(path)] || p.aboveMounts[fold(path)]:
		return arbiter.Fixed
	}
	return arbiter.Free
}

// BesideGuarded is part of [arbiter.Policy].
func (p *policy) BesideGuarded(path string) bool { return p.aboveGuarded[fold(filepath.Dir(path))] }

// Refused tells of each path once.
func (p *policy) Refused(path string) {
	if p.sandbox.Unwritten != nil && !p.reported[path] && len(p.reported) < mostReports {
		p.reported[path] = true
		p.sandbox.Unwritten(path)
	}
}
