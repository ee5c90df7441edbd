package confine

import (
	"os"
	"slices"
	"strings"

	"mcpm/spec/stack"
)

// These are the [SystemFolders] of each system.
var (
	systemOnLinux = strings.Fields(`
		/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /nix /gnu /snap /home/linuxbrew/.linuxbrew
		/var/lib/ca-certificates /var/lib/dpkg /var/cache/fontconfig /run/current-system/sw`)
	systemOnMac = strings.Fields(`
		/usr /bin /sbin /opt /nix /Applications /Library /private/etc`)
)

// SystemFolders lists the system folders that the project tier exposes. They hold installed programs and their
// settings, but not people's work. They need not exist.
func SystemFolders(goos string) []string {
	if goos == "darwin" {
		return systemOnMac
	}
	return systemOnLinux
}

// Exposes reports whether the program can see a path, through a grant or through its tier. Its own files, the
// project and its copy of the package are visible even inside a hidden path.
func (s Sandbox) Exposes(goos, path string) bool {
	switch {
	case anyAtOrBelow([]string{path}, slices.Concat(s.ProgramFiles, s.Project, []string{s.PackageCopy})):
		return true
	case Hides(s.Hidden, path):
		return false
	case s.Tier == stack.Standard, s.Tier == stack.Project && anyAtOrBelow([]string{path}, SystemFolders(goos)):
		return true
	}
	return anyAtOrBelow([]string{path}, slices.Concat(s.Read, s.Write))
}

// PresentSockets returns the paths of the granted sockets that exist. The sandbox makes them visible, because a
// program may look for a socket before it connects.
func PresentSockets(sandbox Sandbox) (paths []string) {
	for _, socket := range sandbox.Sockets {
		if info, err := os.Lstat(socket.Target); err == nil && info.Mode().Type() == os.ModeSocket {
			paths = append(paths, socket.Path)
		}
	}
	return paths
}
