package lock

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2"

	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// FileSum identifies one file of a skill.
type FileSum struct {
	Digest     string `json:"digest"`
	Executable bool   `json:"executable,omitempty"`
}

// Contents lists a skill's files by their slash-separated paths.
type Contents map[string]FileSum

const executableSuffix = " executable"

// String returns the sum as the lock writes it.
func (s FileSum) String() string {
	if s.Executable {
		return s.Digest + executableSuffix
	}
	return s.Digest
}

// Digest returns one hash for all the files, with their paths and executable bits.
func (c Contents) Digest() string {
	var list []byte
	for _, name := range sorted.Keys(c) {
		list = fmt.Appendf(list, "%q %s\n", name, c[name])
	}
	return FileDigest(list)
}

// SkillDir returns the name to pass to [FilePath] for a skill.
func SkillDir(skill string) string { return "skill." + skill }

// IsSkill reports whether the pin is a skill's.
func (p Pin) IsSkill() bool { return len(p.Contents) > 0 }

// IsFolder reports whether the pin is for a folder of the repository.
func (p Pin) IsFolder() bool { return strings.HasPrefix(p.Source, ".") }

// IsSkillPath reports whether a skill's file can have this path on every system, and stays inside the skill's folder.
func IsSkillPath(name string) bool {
	const maxLength = 200
	isInvalid := func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune(`\:*?"<>|`, r) }
	return len(name) <= maxLength && fs.ValidPath(name) && !strings.ContainsFunc(name, isInvalid) &&
		!slices.ContainsFunc(strings.Split(strings.ToLower(name), "/"), func(part string) bool {
			// On Windows, git~1 is another name of .git.
			return part == ".git" || part == "git~1" || strings.TrimRight(part, ". ") != part || stack.IsDeviceName(part)
		})
}

func (c Contents) strings() map[string]string {
	texts := make(map[string]string, len(c))
	for name, sum := range c {
		texts[name] = sum.String()
	}
	return texts
}

func (r *reader) contents(rng hcl.Range) Contents {
	contents := Contents{}
	for name, text := range r.stringMap() {
		digest, executable := strings.CutSuffix(text, executableSuffix)
		contents[name] = FileSum{digest, executable}
	}
	r.checkPaths(rng, maps.Keys(contents), IsSkillPath, "Invalid file name %q")
	return contents
}
