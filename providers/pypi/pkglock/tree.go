package pkglock

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"mcpm/providers/pypi/pep440"
	"mcpm/providers/pypi/wheelfile"
	"mcpm/providers/source"
)

// Tree is a package and all of its dependencies, for every platform.
type Tree struct {
	// Python is the lowest Python version that the tree was resolved for.
	Python pep440.Version
	// Scripts holds the console scripts of the server's own package, which are the commands that it installs.
	Scripts wheelfile.Scripts
	// Members is sorted. A project can appear several times, with different versions and markers.
	Members []Member
}

// Member is one release in a tree.
type Member struct {
	Name    string
	Version pep440.Version
	// Marker is the environment marker that says where the release is needed. Empty means everywhere.
	Marker string
	// Wheels is sorted by file name.
	Wheels []Wheel
}

// Wheel is a file of a release, with its hash in hexadecimal.
type Wheel struct {
	Filename string
	SHA256   string
}

// Digest returns the wheel's hash with its algorithm, as in "sha256:...".
func (w Wheel) Digest() string { return "sha256:" + w.SHA256 }

// CompareWheels orders wheels by file name.
func CompareWheels(a, b Wheel) int { return cmp.Compare(a.Filename, b.Filename) }

// CompareMembers orders members by name, then by version.
func CompareMembers(a, b Member) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), a.Version.Compare(b.Version))
}

// Find returns the member for a release, if the tree has one.
func (t Tree) Find(name string, version pep440.Version) (Member, bool) {
	i, found := slices.BinarySearchFunc(t.Members, Member{Name: name, Version: version}, CompareMembers)
	if !found {
		return Member{}, false
	}
	return t.Members[i], true
}

// Requirements returns a requirement line, without hashes, for each member.
func Requirements(members []Member) []string {
	lines := make([]string, len(members))
	for i, m := range members {
		lines[i] = m.Requirement()
	}
	return lines
}

// Requirement returns the member as a requirement line without hashes.
func (m Member) Requirement() string {
	if m.Marker == "" {
		return m.Name + "==" + m.Version.String()
	}
	return m.Name + "==" + m.Version.String() + " ; " + m.Marker
}

func (m Member) String() string { return m.Name + " " + m.Version.String() }

// Digest returns the SHA-256 of the list that sha256sum would print for the member's wheels.
func (m Member) Digest() string {
	hash := sha256.New()
	for _, w := range m.Wheels {
		fmt.Fprintf(hash, "%s  %s\n", w.SHA256, w.Filename)
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}

// RepresentativeWheel returns the wheel whose metadata stands for the release. The choice is the same on every machine.
func (m Member) RepresentativeWheel() Wheel {
	portable := slices.IndexFunc(m.Wheels, func(w Wheel) bool { return strings.HasSuffix(w.Filename, "-any.whl") })
	return m.Wheels[max(portable, 0)]
}

// MayRunOn reports whether the platform tags in the wheel's name fit platform. It ignores the processor for macOS
// and Windows, which can run a Python built for another processor.
func (w Wheel) MayRunOn(platform source.Platform) bool {
	tags := strings.TrimSuffix(w.Filename[strings.LastIndexByte(w.Filename, '-')+1:], ".whl")
	return slices.ContainsFunc(strings.Split(tags, "."), func(tag string) bool {
		switch {
		case tag == "any":
			return true
		case platform.OS == "darwin":
			return strings.HasPrefix(tag, "macosx")
		case platform.OS == "windows":
			return strings.HasPrefix(tag, "win")
		}
		return strings.Contains(tag, platform.OS) &&
			strings.HasSuffix(tag, map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[platform.Arch])
	})
}
