// Package seatbelt writes the deny-by-default profile for macOS's sandbox-exec. It also builds on other systems, so
// that it can be tested there.
package seatbelt

import (
	"cmp"
	_ "embed"
	"fmt"
	"path"
	"slices"
	"strings"
)

// base is the minimum that a program needs to run. It lists each sysctl, because allowing them all would reveal the
// arguments and environment of other processes. It omits the keychain, DNS, and the services that start programs
// outside the sandbox. The names of shared memory are common to the whole machine, so it allows only the names that
// Python and OpenMP generate.
//
//go:embed base.sb
var base string

const (
	// terminalRules let a program open pseudo-terminals. The sandbox extension com.apple.sandbox.pty marks only the
	// terminals that the program opened, so it can neither read the user's terminals nor type into them.
	terminalRules = `(allow pseudo-tty)
(allow file-read* file-write* file-ioctl (literal "/dev/ptmx"))
(allow file-read* file-write* file-ioctl (require-all (prefix "/dev/ttys") (extension "com.apple.sandbox.pty")))
`
	// networkRules allow the proxy's port, and the services with which HTTP clients verify certificates and read the
	// network's settings.
	networkRules = `(allow network-outbound (remote tcp "localhost:%d"))
(allow system-socket (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))
(allow mach-lookup
  (global-name "com.apple.SystemConfiguration.DNSConfiguration")
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.TrustEvaluationAgent")
  (global-name "com.apple.trustd.agent"))
`
	// closingRules deny what the default denial does not cover. An XPC service runs outside the sandbox. The commands
	// F_MAKECOMPRESSED and F_TRANSFEREXTENTS can change a file that is open only for reading.
	closingRules = `(deny mach-lookup (xpc-service-name-prefix ""))
(deny system-fcntl (fcntl-command 80 110))
`
	// dataVolume is the folder through which every file of the user's has a second path.
	dataVolume = "/System/Volumes/Data"
)

// Policy says what a profile allows. Its paths are absolute and contain no symlinks.
type Policy struct {
	// ReadAll makes everything readable that is not Hidden, instead of only the system's folders.
	ReadAll     bool
	Read, Write []string
	// Hidden paths are inaccessible, except for grants at or inside them.
	Hidden []string
	// DotFilesIn lists the folders in which every name that starts with a dot is Hidden.
	DotFilesIn []string
	// Protected paths stay read-only inside Write.
	Protected []string
	// Private folders are writable even inside a Hidden path. The first is the program's home.
	Private []string
	// Sockets lists the machine's Unix sockets that the program may connect to.
	Sockets []string
	// Links lists the symlinks that lead to those sockets.
	Links []string
	// ProxyPort is the only loopback port that the program can reach. Zero means none.
	ProxyPort uint16
}

var (
	// systemFolders are readable in every tier.
	systemFolders = []string{
		"/bin", "/sbin", "/usr/bin", "/usr/lib", "/usr/libexec", "/usr/sbin", "/usr/share", "/System/Library",
		"/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes", "/Library/Apple", "/Library/Developer/CommandLineTools",
		"/opt/homebrew/Cellar", "/opt/homebrew/lib", "/opt/homebrew/opt", "/opt/homebrew/etc/ca-certificates",
		"/opt/homebrew/etc/openssl@3", "/usr/local/Cellar", "/usr/local/lib", "/usr/local/opt",
		"/usr/local/etc/ca-certificates", "/usr/local/etc/openssl@3", "/private/etc/localtime", "/private/etc/ssl",
		"/private/var/db/dyld", "/private/var/db/timezone", "/private/var/select", "/private/var/db/xcode_select_link",
		"/private/var/db/DarwinDirectory/local/recordStore.data", "/private/etc/passwd", "/private/etc/protocols",
		"/private/etc/services", "/Library/Preferences/Logging", "/System/iOSSupport/System/Library",
	}
	// rootLinks are the root folder, without which the loader aborts, and its symlinks into /private.
	rootLinks = []string{"/", "/etc", "/tmp", "/var"}
	devices   = []string{
		"/dev/null", "/dev/zero", "/dev/random", "/dev/urandom", "/dev/fd", "/dev/stdin", "/dev/stdout", "/dev/stderr",
	}
)

// Profile returns the profile's text. In a profile, a rule that names an operation wins over one with a wildcard such
// as file-write*. Otherwise the last matching rule wins.
func (p Policy) Profile() (string, error) {
	var profile strings.Builder
	profile.WriteString(base)
	for _, r := range slices.Concat(p.systemRules(), p.grantRules(), p.protectingRules(), p.privateRules(),
		p.socketRules(), p.parentRules()) {
		text, err := r.text()
		if err != nil {
			return "", err
		}
		profile.WriteString(text)
	}
	profile.WriteString(terminalRules)
	if p.ProxyPort != 0 {
		fmt.Fprintf(&profile, networkRules, p.ProxyPort)
	}
	profile.WriteString(closingRules)
	return profile.String(), nil
}

// StartDir returns dir if the program can read it, and otherwise its home.
func (p Policy) StartDir(dir string) string {
	readable := p.ReadAll
	for _, r := range slices.Concat(p.grantRules(), p.privateRules()) {
		if r.covers(dir) {
			readable = r.action != denyAll
		}
	}
	if readable || len(p.Private) == 0 {
		return dir
	}
	return p.Private[0]
}

func (p Policy) systemRules() []rule {
	readable := rules(allowRead, subpath, systemFolders)
	if p.ReadAll {
		// Deny /dev, because it includes the user's terminals.
		readable = []rule{{allowRead, subpath, "/"}, {denyAll, subpath, "/dev"}, {denyAll, subpath, dataVolume}}
	}
	return slices.Concat(readable, rules(allowRead, literal, rootLinks), rules(allowDevice, subpath, devices))
}

// grantRules orders the rules so that a path overrides its ancestors, and a grant overrides a hidden path of the
// same name.
func (p Policy) grantRules() []rule {
	var dotFilePrefixes []string
	for _, folder := range p.DotFilesIn {
		dotFilePrefixes = append(dotFilePrefixes, strings.TrimSuffix(folder, "/")+"/.")
	}
	all := slices.Concat(
		rules(denyAll, prefix, dotFilePrefixes), rules(denyAll, subpath, p.Hidden),
		rules(allowRead, subpath, p.Read), rules(allowAll, subpath, p.Write),
	)
	slices.SortStableFunc(all, func(a, b rule) int { return cmp.Compare(a.path, b.path) })
	return all
}

// protectingRules denies writes to protected paths. It also forbids moving the ancestors of protected and hidden
// paths, because rules match by path and would no longer cover the moved contents. A granted folder cannot be moved
// either, so that it cannot be swapped for a symlink.
func (p Policy) protectingRules() []rule {
	protected := slices.DeleteFunc(slices.Clone(p.Protected), func(name string) bool {
		return !slices.ContainsFunc(p.Write, func(grant string) bool {
			return contains(grant, name) || contains(name, grant)
		})
	})
	immovable := p.insideWriteGrants(parents(slices.Concat(protected, p.insideWriteGrants(p.Hidden))))
	return slices.Concat(rules(denyWrite, subpath, protected), rules(denyMove, literal, immovable),
		rules(denyUnlink, literalFolder, p.Write))
}

// privateRules makes the private folders writable but not movable. If one were replaced by a symlink, mcpm would
// follow it at the next launch.
func (p Policy) privateRules() []rule {
	return slices.Concat(rules(allowAll, subpath, p.Private), rules(denyMove, literal, p.Private))
}

// socketRules allow the granted sockets, and any socket in the private folders. In a write grant a program may listen
// but not connect, because a rule cannot tell its sockets from those of the machine.
func (p Policy) socketRules() []rule {
	return slices.Concat(
		rules(allowListen, localSocketsIn, slices.Concat(p.Private, p.Write)),
		rules(allowConnect, remoteSocketsIn, p.Private), rules(allowConnect, remoteSocket, p.Sockets),
		rules(allowStat, literal, slices.Concat(p.Sockets, p.Links)),
	)
}

// insideWriteGrants returns the paths that are inside a write grant.
func (p Policy) insideWriteGrants(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(name string) bool {
		return !slices.ContainsFunc(p.Write, func(grant string) bool { return contains(grant, name) })
	})
}

// parentRules allows stat on the ancestors of every grant, because resolving a path examines each of them.
func (p Policy) parentRules() []rule {
	granted := slices.Concat(devices, p.Read, p.Write, p.Private, p.Sockets, p.Links)
	if !p.ReadAll {
		granted = append(granted, systemFolders...)
	}
	// Resolving a path may pass through the data volume's own folders.
	return rules(allowStat, literal, parents(append(granted, dataVolume+"/Users/name")))
}

// parents returns the sorted ancestors of the paths, without the root.
func parents(paths []string) []string {
	var folders []string
	for _, name := range paths {
		for folder := path.Dir(name); folder != path.Dir(folder); folder = path.Dir(folder) {
			folders = append(folders, folder)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// contains reports whether name is folder or is inside it.
func contains(folder, name string) bool {
	return name == folder || strings.HasPrefix(name, strings.TrimSuffix(folder, "/")+"/")
}
