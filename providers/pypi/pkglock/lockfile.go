// Package pkglock reads and writes the requirements.txt that mcpm keeps for a Python server, and holds the
// dependency tree in it.
package pkglock

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"mcpm/providers/pypi/pep440"
	"mcpm/providers/pypi/pkgname"
	"mcpm/providers/pypi/wheelfile"
	"mcpm/spec/sorted"
)

// The lock file is a requirements file that pip accepts. Information that pip has no syntax for goes in comments.
// The comments above each requirement name its wheels, in the same order as its hashes.
const (
	FileName      = "requirements.txt"
	formatVersion = 1
	maxLockSize   = 32 << 20

	formatPrefix = "# Written by mcpm, format "
	pythonPrefix = "# python >= "
	scriptPrefix = "# script "
	wheelPrefix  = "# "
	hashPrefix   = " \\\n    --hash=sha256:"
)

// ErrNewerFormat is the error for a lock file in a format that this mcpm does not know yet.
var ErrNewerFormat = errors.New("it was written by a newer mcpm")

// Encode returns the content of the lock file.
func (t Tree) Encode() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s%d\n%s%s\n", formatPrefix, formatVersion, pythonPrefix, t.Python)
	for _, name := range sorted.Keys(t.Scripts) {
		fmt.Fprintf(&text, "%s%s = %s\n", scriptPrefix, name, t.Scripts[name])
	}
	for _, m := range t.Members {
		text.WriteString("\n")
		for _, w := range m.Wheels {
			text.WriteString(wheelPrefix + w.Filename + "\n")
		}
		text.WriteString(m.Requirement())
		for _, w := range m.Wheels {
			text.WriteString(hashPrefix + w.SHA256)
		}
		text.WriteString("\n")
	}
	return text.String()
}

// Parse reads an untrusted lock file. It accepts only the exact form that [Tree.Encode] writes.
func Parse(data []byte) (Tree, error) {
	if len(data) > maxLockSize {
		return Tree{}, fmt.Errorf("it is larger than %d MiB, the most that mcpm reads", maxLockSize>>20)
	}
	text := strings.ReplaceAll(string(data), "\r\n", "\n")
	paragraphs := strings.Split(strings.TrimSuffix(text, "\n"), "\n\n")
	t, err := parseHeader(paragraphs[0])
	if err != nil {
		return Tree{}, err
	}
	for i, paragraph := range paragraphs[1:] {
		m, ok := parseMember(paragraph)
		if !ok {
			return Tree{}, fmt.Errorf("entry %d is not one version of a package with the names and hashes of its wheels", i+1)
		}
		t.Members = append(t.Members, m)
	}
	if !isStrictlySorted(t.Members, CompareMembers) || t.Encode() != text {
		return Tree{}, errors.New("it is not in the form that mcpm writes")
	}
	return t, nil
}

// parseHeader reads the lock file's first paragraph: the format, the lowest Python version and the console scripts.
func parseHeader(paragraph string) (Tree, error) {
	lines := strings.Split(paragraph, "\n")
	format, _ := strconv.Atoi(strings.TrimPrefix(lines[0], formatPrefix))
	if format > formatVersion {
		return Tree{}, ErrNewerFormat
	}
	if format != formatVersion || len(lines) < 2 {
		return Tree{}, errors.New("it lacks the header that mcpm writes")
	}
	python, ok := pep440.Parse(strings.TrimPrefix(lines[1], pythonPrefix))
	if !ok {
		return Tree{}, errors.New("line 2 does not give a version of Python")
	}
	t := Tree{Python: python, Scripts: wheelfile.Scripts{}}
	for i, line := range lines[2:] {
		name, reference, _ := strings.Cut(strings.TrimPrefix(line, scriptPrefix), " = ")
		if !wheelfile.IsScript(name, reference) {
			return Tree{}, fmt.Errorf("line %d is not a console script", i+3)
		}
		t.Scripts[name] = reference
	}
	return t, nil
}

// parseMember reads one release's paragraph: a comment for each wheel, the requirement, and a hash for each wheel.
func parseMember(paragraph string) (Member, bool) {
	fields := strings.Split(paragraph, hashPrefix)
	lines, hashes := strings.Split(fields[0], "\n"), fields[1:]
	m, ok := ParseRequirement(lines[len(lines)-1])
	if !ok || len(hashes) == 0 || len(lines) != len(hashes)+1 {
		return Member{}, false
	}
	for i, hash := range hashes {
		w := Wheel{Filename: strings.TrimPrefix(lines[i], wheelPrefix), SHA256: hash}
		version, ok := pkgname.WheelVersion(m.Name, w.Filename)
		if !ok || !version.Equal(m.Version) || !pkgname.IsSHA256(hash) {
			return Member{}, false
		}
		m.Wheels = append(m.Wheels, w)
	}
	return m, isStrictlySorted(m.Wheels, CompareWheels)
}

// ParseRequirement reads "name==version" or "name==version ; marker".
func ParseRequirement(line string) (Member, bool) {
	release, marker, conditional := strings.Cut(line, " ; ")
	name, number, _ := strings.Cut(release, "==")
	version, ok := pep440.Parse(number)
	return Member{Name: name, Version: version, Marker: marker},
		ok && pkgname.IsName(name) && name == pkgname.Normalize(name) && (!conditional || isMarker(marker))
}

// isMarker reports whether text is safe as an environment marker. It rules out the characters that would start an
// option, a comment, a variable or a new line, and leaves the grammar to uv.
func isMarker(text string) bool {
	return pkgname.MadeOf(text, pkgname.Alphanumerics+pkgname.Separators+" '()<>=!~*+,") &&
		!strings.Contains(" "+text, " -")
}

// isStrictlySorted reports whether items is sorted and has no duplicates.
func isStrictlySorted[T any](items []T, compare func(a, b T) int) bool {
	for i := 1; i < len(items); i++ {
		if compare(items[i-1], items[i]) >= 0 {
			return false
		}
	}
	return true
}
