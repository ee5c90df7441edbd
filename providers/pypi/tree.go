package pypi

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"mcpm/providers/pypi/pep440"
)

// tree is a package and all that it needs, on any platform.
type tree struct {
	// python is the lowest version that the tree was resolved for.
	python pep440.Version
	// scripts is the top package's console scripts.
	scripts scripts
	// members is sorted. A project can be in it once for each of several markers.
	members []member
}

// member is one release in a tree.
type member struct {
	name    string
	version pep440.Version
	// marker says where the release is needed; empty means everywhere.
	marker string
	// wheels is sorted by file name.
	wheels []wheel
}

// wheel is a file of a release, with its hash in hexadecimal.
type wheel struct {
	filename string
	sha256   string
}

func (w wheel) digest() string { return "sha256:" + w.sha256 }

func compareWheels(a, b wheel) int { return cmp.Compare(a.filename, b.filename) }

func compareMembers(a, b member) int {
	return cmp.Or(cmp.Compare(a.name, b.name), a.version.Compare(b.version))
}

// find returns the member for a release, if the tree has one.
func (t tree) find(name string, version pep440.Version) (member, bool) {
	at, found := slices.BinarySearchFunc(t.members, member{name: name, version: version}, compareMembers)
	if !found {
		return member{}, false
	}
	return t.members[at], true
}

// requirements returns a line without hashes for each member.
func requirements(members []member) []string {
	lines := make([]string, len(members))
	for i, m := range members {
		lines[i] = m.requirement()
	}
	return lines
}

func (m member) requirement() string {
	if m.marker == "" {
		return m.name + "==" + m.version.String()
	}
	return m.name + "==" + m.version.String() + " ; " + m.marker
}

func (m member) String() string { return m.name + " " + m.version.String() }

// digest is the hash of what sha256sum prints for the wheels.
func (m member) digest() string {
	hash := sha256.New()
	for _, w := range m.wheels {
		fmt.Fprintf(hash, "%s  %s\n", w.sha256, w.filename)
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}

// specimen is the wheel that speaks for the release, whatever this machine is.
func (m member) specimen() wheel {
	portable := slices.IndexFunc(m.wheels, func(w wheel) bool { return strings.HasSuffix(w.filename, "-any.whl") })
	return m.wheels[max(portable, 0)]
}
