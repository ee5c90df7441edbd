package confine

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"mcpm/guard/confine/jail"
	"mcpm/guard/confine/syscalls"
)

// filePolicy excludes protected and hidden paths from grants. Neither a mount nor Landlock can do that, because
// both attach to a file and not to its name. So Landlock denies the whole grant, and the seccomp supervisor
// performs, on the program's behalf, the calls that this policy allows. It is not safe for concurrent use.
type filePolicy struct {
	view    *view
	sandbox Sandbox
	// These are sets of paths in lower case. restrictedAncestors holds the folders above the hidden and protected paths.
	hidden, protected, restrictedAncestors map[string]bool
	// mountAncestors holds the ancestors of the mount points.
	mountAncestors map[string]bool
	// versions records the state of each protected path, so that a change or a replacement can be detected.
	versions map[string]fileVersion
	// grantsContainHidden is true if any grant contains a hidden path, so that the supervisor must decide on reads.
	grantsContainHidden bool
}

// fileVersion identifies the state of a file. It is zero for a path that does not exist.
type fileVersion struct {
	inode   uint64
	changed syscall.Timespec
}

// versionOf returns a path's current state. A folder's time of change is left out, because it moves with every new
// entry.
func versionOf(path string) fileVersion {
	info, err := os.Lstat(path)
	if err != nil {
		return fileVersion{}
	}
	stat := info.Sys().(*syscall.Stat_t)
	if info.IsDir() {
		return fileVersion{inode: stat.Ino}
	}
	return fileVersion{stat.Ino, stat.Ctim}
}

// foldCase normalises a path's case, because a file system may be case-insensitive.
func foldCase(path string) string { return strings.ToLower(strings.ToUpper(path)) }

func newFilePolicy(v *view, sandbox Sandbox) *filePolicy {
	p := &filePolicy{
		view: v, sandbox: sandbox, hidden: map[string]bool{}, mountAncestors: map[string]bool{},
	}
	for _, path := range v.hidden {
		p.hidden[foldCase(path)] = true
	}
	for path := range v.mounts {
		addAncestors(p.mountAncestors, path)
	}
	// A granted socket is protected, so that the program cannot move another socket to its path.
	for _, socket := range sandbox.Sockets {
		p.sandbox.Protected = append(slices.Clip(p.sandbox.Protected), socket.Path)
	}
	p.protect(p.sandbox.Protected)
	p.grantsContainHidden = p.hasReadExceptions()
	return p
}

// addAncestors adds every folder above path to a set that is keyed by [foldCase].
func addAncestors(folders map[string]bool, path string) {
	for folder := filepath.Dir(foldCase(path)); !folders[folder]; folder = filepath.Dir(folder) {
		folders[folder] = true
	}
}

// protect records the paths that are inside a write grant. It also records the symlinks that those paths pass
// through, and their targets.
func (p *filePolicy) protect(paths []string) {
	p.protected, p.restrictedAncestors, p.versions = map[string]bool{}, map[string]bool{}, map[string]fileVersion{}
	hostFiles, all := statCache{}, slices.Clone(p.view.hiddenLinks)
	for _, path := range paths {
		target, links := hostFiles.resolve(path)
		all = append(all, target)
		for _, link := range links {
			all = append(all, link.path)
		}
	}
	for _, path := range all {
		if p.view.mountAt(path).Kind == jail.Writable {
			p.protected[foldCase(path)], p.versions[path] = true, versionOf(path)
			addAncestors(p.restrictedAncestors, path)
		}
	}
	for _, path := range p.view.hidden {
		addAncestors(p.restrictedAncestors, path)
	}
}

// refresh updates the protected paths if the user has changed one: it may have become a symlink, or be a
// configuration file that now names other files.
func (p *filePolicy) refresh() {
	for path, before := range p.versions {
		if versionOf(path) == before {
			continue
		}
		if p.sandbox.RecomputeProtected != nil {
			// Never drop a path, because a file may be missing only while it is being saved.
			all := slices.Concat(p.sandbox.Protected, p.sandbox.RecomputeProtected())
			p.sandbox.Protected = slices.Compact(slices.Sorted(slices.Values(all)))
		}
		p.protect(p.sandbox.Protected)
		return
	}
}

// restrictsWrites reports whether a folder contains, or is, a path that the program must not write despite a write
// grant.
func (p *filePolicy) restrictsWrites(folder string) bool {
	return p.protected[foldCase(folder)] || p.containsHidden(folder) && p.view.mountAt(folder).Kind == jail.Writable ||
		anyBelow(p.versions, folder)
}

// anyBelow reports whether any of the paths is folder or is inside it.
func anyBelow(paths map[string]fileVersion, folder string) bool {
	for path := range paths {
		if jail.Within(path, folder) {
			return true
		}
	}
	return false
}

// containsHidden reports whether a folder contains a hidden path.
func (p *filePolicy) containsHidden(folder string) bool {
	return slices.ContainsFunc(p.view.hidden, func(path string) bool { return jail.Within(path, folder) })
}

// hides reports whether a path is hidden. It ignores the folders above the mount, because a grant at or inside a
// hidden path overrides the hiding.
func (p *filePolicy) hides(path string, mount jail.Mount) bool {
	for ; path != mount.Path; path = filepath.Dir(path) {
		isDotFile := strings.HasPrefix(filepath.Base(path), ".")
		if p.hidden[foldCase(path)] || isDotFile && p.hidden[foldCase(DotFiles(filepath.Dir(path)))] {
			return true
		}
	}
	return false
}

// tempSuffixes mark the temporary files that git, mcpm and many scripts write and then rename over a file. Such a
// file is protected along with the file that it will replace.
var tempSuffixes = []string{".lock", ".tmp", ".mcpm-"}

// protects reports whether a path is protected, is inside a protected folder of the same mount, or is a temporary file
// for a protected path.
func (p *filePolicy) protects(path string, mount jail.Mount) bool {
	folder, name := filepath.Split(foldCase(path))
	for _, suffix := range tempSuffixes {
		if end := strings.LastIndex(name, suffix); end > 0 &&
			(p.protected[folder+name[:end]] || p.protected[folder+strings.TrimPrefix(name[:end], ".")]) {
			return true
		}
	}
	for ; !p.protected[foldCase(path)]; path = filepath.Dir(path) {
		if path == mount.Path {
			return false
		}
	}
	return true
}

// isWritable reports whether the program may write in a mount, apart from its protected and hidden paths. A scratch
// mount, such as the private /tmp, exists only with namespaces.
func (p *filePolicy) isWritable(mount jail.Mount) bool {
	return mount.Kind == jail.Writable || mount.Kind == jail.Scratch && p.sandbox.Level == Namespaces
}

// CanRead reports whether the supervisor should open a path for reading. It is false where Landlock's rules have no
// exceptions, because the kernel can then decide.
func (p *filePolicy) CanRead(path string) bool {
	mount := p.view.mountAt(path)
	return p.isSharedMemory(path) ||
		(p.isWritable(mount) || p.view.exposes(path)) && p.containsHidden(mount.Path) && !p.hides(path, mount)
}

// WritePermission implements [syscalls.Policy].
func (p *filePolicy) WritePermission(path string) syscalls.Permission {
	mount := p.view.mountAt(path)
	if !p.isWritable(mount) || p.hides(path, mount) {
		return syscalls.Outside
	}
	// This grant has exceptions, so bring them up to date first.
	if p.restrictedAncestors[foldCase(mount.Path)] {
		p.refresh()
	}
	switch {
	case p.protects(path, mount):
		return syscalls.Protected
	case path == mount.Path:
		return syscalls.GrantRoot
	case p.restrictedAncestors[foldCase(path)] || p.mountAncestors[foldCase(path)]:
		return syscalls.Fixed
	}
	return syscalls.Free
}

// BesideRestricted reports whether a path's folder also contains something that is protected or hidden.
func (p *filePolicy) BesideRestricted(path string) bool {
	return p.restrictedAncestors[foldCase(filepath.Dir(path))]
}

// SupervisesReads implements [syscalls.Policy].
func (p *filePolicy) SupervisesReads(path string) bool {
	return p.grantsContainHidden || p.isSharedMemory(path)
}

// sharedMemoryPrefix starts the names that the files of /dev/shm get in the private temporary folder.
const sharedMemoryPrefix = "/.shm-"

// Translate gives a sandbox without namespaces its own /dev/shm, which shared memory and semaphores need.
func (p *filePolicy) Translate(path string) string {
	if name, found := strings.CutPrefix(path, devShmPath+"/"); found && name != "" && p.view.temp != "" {
		return p.view.temp + sharedMemoryPrefix + name
	}
	return path
}

// isSharedMemory reports whether a path is the result of [filePolicy.Translate]. The kernel cannot open such a file for
// the program, because the program asks for it by a different path.
func (p *filePolicy) isSharedMemory(path string) bool {
	return p.view.temp != "" && strings.HasPrefix(path, p.view.temp+sharedMemoryPrefix)
}

// IsPrivate reports whether a path is in a writable folder that only the program uses, such as its home, and that has
// no protected or hidden path in it.
func (p *filePolicy) IsPrivate(path string) bool {
	mount := p.view.mountAt(path)
	isOwn := mount.Kind == jail.Scratch ||
		slices.Contains([]string{p.view.home, p.view.temp, p.sandbox.PackageCopy}, mount.Path)
	return isOwn && p.isWritable(mount) && !p.restrictsWrites(mount.Path) && !slices.Contains(p.sandbox.Write, mount.Path)
}

// GrantedSocket implements [syscalls.Policy].
func (p *filePolicy) GrantedSocket(written, resolved string) (target string, granted bool) {
	written = filepath.Clean(written)
	if relative, inHome := p.inPrivateHome(written); inHome {
		written = filepath.Join(p.sandbox.UserHome, relative)
	}
	for _, socket := range p.sandbox.Sockets {
		if written == socket.Path || written == socket.Target || resolved == socket.Target {
			return socket.Target, true
		}
	}
	return "", false
}
