// Package seatbelt is the macOS sandbox: a deny-by-default profile for
// sandbox-exec. It builds on other systems too, so that they can test it.
package seatbelt

import (
	"cmp"
	_ "embed"
	"fmt"
	"path"
	"slices"
	"strings"
)

// base lets a program run. It names each sysctl, because a blanket rule shows
// the arguments and environment of other processes. It leaves out the keychain,
// name resolution, and the services that start programs outside the sandbox.
//
//go:embed base.sb
var base string

// Policy is what a profile allows. Its paths are absolute and hold no links.
type Policy struct {
	// ReadAll opens all that is not Hidden for reading, rather than the system's folders alone.
	ReadAll     bool
	Read, Write []string
	// Hidden is closed, but for the grants at or below it.
	Hidden []string
	// DotFilesIn lists the folders in which every name that starts with a dot is Hidden.
	DotFilesIn []string
	// Protected stays read-only inside Write.
	Protected []string
	// Private is writable wherever it lies. The first is the program's home.
	Private []string
	// ProxyPort is the one loopback port that can be reached; zero is none.
	ProxyPort uint16
}

var (
	// system leaves out /System/Volumes/Data, through which every file has a second name.
	system = []string{
		"/bin", "/sbin", "/usr/bin", "/usr/lib", "/usr/libexec", "/usr/sbin", "/usr/share",
		"/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes", "/Library/Apple",
		"/Library/Developer/CommandLineTools",
		"/opt/homebrew/Cellar", "/opt/homebrew/lib", "/opt/homebrew/opt", "/opt/homebrew/etc/ca-certificates",
		"/opt/homebrew/etc/openssl@3",
		"/usr/local/Cellar", "/usr/local/lib", "/usr/local/opt", "/usr/local/etc/ca-certificates",
		"/usr/local/etc/openssl@3",
		"/private/etc/localtime", "/private/etc/ssl", "/private/var/db/dyld", "/private/var/db/timezone",
		"/private/var/select",
	}
	// rootLinks are the root, without which the loader aborts, and its links into /private.
	rootLinks = []string{"/", "/etc", "/tmp", "/var"}
	devices   = []string{
		"/dev/null", "/dev/zero", "/dev/random", "/dev/urandom", "/dev/fd", "/dev/stdin", "/dev/stdout", "/dev/stderr",
	}
)

// Profile returns the text for sandbox-exec, in which the last rule that matches wins.
func (p Policy) Profile() (string, error) {
	var profile strings.Builder
	profile.WriteString(base)
	for _, r := range slices.Concat(p.systemRules(), p.grantRules(), p.protectingRules(), p.privateRules(),
		p.parentRules()) {
		text, err := r.text()
		if err != nil {
			return "", err
		}
		profile.WriteString(text)
	}
	if p.ProxyPort != 0 {
		fmt.Fprintf(&profile, "(allow network-outbound (remote tcp \"localhost:%d\"))\n", p.ProxyPort)
		// Programs that leave certificates to the system cannot speak TLS without it.
		profile.WriteString("(allow mach-lookup (global-name \"com.apple.trustd.agent\"))\n")
	}
	// F_MAKECOMPRESSED and F_TRANSFEREXTENTS change a file that is open for reading, past the default denial.
	profile.WriteString("(deny system-fcntl (fcntl-command 80 110))\n")
	return profile.String(), nil
}

// StartIn returns dir if the program can read it, and otherwise its home.
func (p Policy) StartIn(dir string) string {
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
	readable := rules(allowRead, subpath, system)
	if p.ReadAll {
		// The devices include the user's terminals.
		readable = []rule{{allowRead, subpath, "/"}, {denyAll, subpath, "/dev"}}
	}
	return slices.Concat(readable, rules(allowRead, literal, rootLinks), rules(allowAll, subpath, devices))
}

// grantRules puts a path after the folders above it, and a grant after a hidden place of the same name.
func (p Policy) grantRules() []rule {
	var dots []string
	for _, folder := range p.DotFilesIn {
		dots = append(dots, strings.TrimSuffix(folder, "/")+"/.")
	}
	all := slices.Concat(
		rules(denyAll, prefix, dots), rules(denyAll, subpath, p.Hidden),
		rules(allowRead, subpath, p.Read), rules(allowAll, subpath, p.Write),
	)
	slices.SortStableFunc(all, func(a, b rule) int { return cmp.Compare(a.path, b.path) })
	return all
}

// protectingRules also fixes the folders above what is protected or hidden:
// rules go by path, so renaming such a folder would take its content out of them.
func (p Policy) protectingRules() []rule {
	protected := slices.DeleteFunc(slices.Clone(p.Protected), func(name string) bool {
		return !slices.ContainsFunc(p.Write, func(grant string) bool {
			return contains(grant, name) || contains(name, grant)
		})
	})
	fixed := p.writable(parents(slices.Concat(protected, p.writable(p.Hidden))))
	return slices.Concat(rules(denyWrite, subpath, protected), rules(denyMove, literal, fixed))
}

// privateRules keeps each folder in its place: mcpm would follow a link that stood there at the next launch.
func (p Policy) privateRules() []rule {
	return slices.Concat(rules(allowAll, subpath, p.Private), rules(denyMove, literal, p.Private))
}

// writable returns the paths that lie in a write grant.
func (p Policy) writable(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(name string) bool {
		return !slices.ContainsFunc(p.Write, func(grant string) bool { return contains(grant, name) })
	})
}

// parentRules shows the folders above all that is granted, since resolving a path looks at each.
func (p Policy) parentRules() []rule {
	granted := slices.Concat(devices, p.Read, p.Write, p.Private)
	if !p.ReadAll {
		granted = append(granted, system...)
	}
	return rules(allowStat, literal, parents(granted))
}

// parents lists, sorted, every folder between the paths and the root.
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

func contains(folder, name string) bool {
	return name == folder || strings.HasPrefix(name, strings.TrimSuffix(folder, "/")+"/")
}
