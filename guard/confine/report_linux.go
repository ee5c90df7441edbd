package confine

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/guard/confine/jail"
)

// unreportedFolders hold files that programs routinely look for, but do not need.
var unreportedFolders = slices.Concat(systemOnLinux,
	strings.Fields("/proc /dev /run /var/run /var/lib /var/cache /.dockerenv"))

// unreportedInHome is like unreportedFolders, but is relative to the home folder.
var unreportedInHome = strings.Fields(`
	.cache .pki .fonts .fontconfig .icons .themes .terminfo .profile .bashrc .bash_profile .zshenv .zshrc .zprofile
	.config/fontconfig .config/dconf .config/gtk-3.0 .config/pulse .config/user-dirs.dirs .config/mimeapps.list
	.local/lib .local/share/fonts .local/share/pki .local/share/applications .local/share/mime .local/share/icons`)

// ReportProtected implements [syscalls.Reporter].
func (p *filePolicy) ReportProtected(path string) {
	p.sandbox.report(Refusal{Kind: RefusedProtected, Target: path})
}

// ReportSocket reports a socket only if the machine has it, because programs try many that do not exist.
func (p *filePolicy) ReportSocket(path string) {
	path = filepath.Clean(path)
	if relative, inHome := p.inPrivateHome(path); inHome {
		path = filepath.Join(p.sandbox.UserHome, relative)
	}
	// glibc tries the name service's sockets at every lookup, and programs try the system bus. Neither is needed.
	isRoutine := slices.ContainsFunc([]string{"/nscd/", "/systemd/", "/dbus/", "/avahi-daemon/", "/sss/", "/cups/"},
		func(folder string) bool { return strings.Contains(path, folder) })
	if info, err := os.Stat(path); err == nil && info.Mode().Type() == os.ModeSocket && !isRoutine {
		p.sandbox.report(Refusal{Kind: RefusedSocket, Target: path})
	}
}

// ReportNewFolder reports an attempt to create a folder that the sandbox does not allow. It skips a folder that exists,
// because programs call mkdir on every folder of a path.
func (p *filePolicy) ReportNewFolder(path string) {
	const writes = true
	if _, inHome := p.inPrivateHome(path); inHome || !exists(path) {
		p.ReportAccess(path, writes)
	}
}

// ReportAccess reports a path that the program would have found, or could have created, outside the sandbox. It is
// called for every open, so it looks at the disk only for a path that the sandbox does not allow.
func (p *filePolicy) ReportAccess(path string, writes bool) {
	path = filepath.Clean(path)
	if p.sandbox.OnRefused == nil || p.sandbox.Image != "" || withinAny(path, unreportedFolders) && !p.inUserHome(path) {
		return
	}
	if relative, inHome := p.inPrivateHome(path); inHome {
		p.reportHomeFile(relative)
		return
	}
	if p.allows(path, writes) {
		return
	}
	target, _ := statCache{}.resolve(path)
	switch {
	case p.allows(target, writes):
	case !writes && exists(target) && !p.mountAncestors[foldCase(target)]:
		p.sandbox.report(Refusal{Kind: RefusedRead, Target: path})
	// Python tries to save compiled files next to every module that it loads.
	case writes && exists(filepath.Dir(target)) && !strings.Contains(path, "/__pycache__"):
		p.sandbox.report(Refusal{Kind: RefusedWrite, Target: path})
	}
}

// allows reports whether the sandbox lets the program read a path or, if writes is true, change it. It ignores
// protected paths, which have a report of their own.
func (p *filePolicy) allows(path string, writes bool) bool {
	mount := p.view.mountAt(path)
	return (p.isWritable(mount) || !writes && (p.view.exposes(path) || path == tmpPath)) && !p.hides(path, mount)
}

func (p *filePolicy) inUserHome(path string) bool {
	return p.sandbox.UserHome != "" && jail.Within(path, p.sandbox.UserHome)
}

// inPrivateHome returns a path relative to the program's private home, if it is inside that folder.
func (p *filePolicy) inPrivateHome(path string) (relative string, inside bool) {
	if p.sandbox.Home == "" || p.sandbox.UserHome == "" || !jail.Within(path, p.view.home) {
		return "", false
	}
	return filepath.Clean("." + path[len(p.view.home):]), true
}

// reportHomeFile reports a file that the user's home folder has and the private home lacks.
func (p *filePolicy) reportHomeFile(relative string) {
	path := filepath.Join(p.sandbox.UserHome, relative)
	if !slices.Contains(SharedInHome, relative) && !withinAny(relative, unreportedInHome) &&
		exists(path) && !exists(filepath.Join(p.view.home, relative)) {
		p.sandbox.report(Refusal{Kind: RefusedHomeFile, Target: path})
	}
}

func withinAny(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return jail.Within(path, folder) })
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
