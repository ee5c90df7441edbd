package pypi

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcpm/providers/pypi/pep440"
	"mcpm/spec/stack"
)

// CheckPackage reports the first thing in want that is not a plain request to
// an index. Its errors are whole sentences, made for diagnostics. It is pure.
func CheckPackage(want stack.Package) error {
	top, ok := parseSource(sourcePrefix + want.Source.Name)
	if !ok {
		return sourceError(want.Source.Name)
	}
	if _, ok := pep440.ParseSpecifier(want.Version); !ok {
		return versionError("The version", want.Version)
	}
	_, err := overrideLines(top, want.Overrides)
	return err
}

func sourceError(text string) error {
	if at := strings.IndexAny(text, "@<>=!~"); at > 0 {
		name, version := sourcePrefix+text[:at], strings.TrimLeft(text[at:], "@=")
		_, isSource := parseSource(name)
		if _, isSpecifier := pep440.ParseSpecifier(version); isSource && isSpecifier && version != "" {
			return sentencef("The source holds a version. Write source = %q and version = %q.", name, version)
		}
	}
	return sentencef(
		"The source does not name a Python package. Write %q or %q; git, URL and path sources cannot be pinned.",
		"pypi:name", "pypi:name[extra]")
}

func versionError(subject, text string) error {
	if version, ok := pep440.Parse(strings.TrimLeft(text, "^~")); ok && strings.ContainsAny(text, "^~") {
		lowest := version.String()
		if !strings.Contains(lowest, ".") {
			lowest += ".0"
		}
		return sentencef("%s is an npm range, which Python packages do not have. "+
			"Write %q, where only the last number may rise, or bounds such as %q.",
			subject, "~="+lowest, ">=1.2,<2")
	}
	return sentencef("%s is not one that an index can answer. Write a version (%q) or a specifier (%q, %q); Python "+
		"packages have no tags.",
		subject, "1.2.3", "~=1.2", ">=1.2,<2")
}

// overrideLines returns overrides as requirements, written anew from their parts.
func overrideLines(top topPackage, overrides map[string]string) ([]string, error) {
	var lines []string
	seen := map[string]bool{}
	for _, key := range slices.Sorted(maps.Keys(overrides)) {
		name := normalize(key)
		specifier, isSpecifier := pep440.ParseSpecifier(overrides[key])
		switch {
		case !isName(key):
			return nil, sentencef("A key of overrides is not the name of a Python package. Write each as name = %q.",
				"version")
		case name == top.name:
			return nil, sentencef("The overrides name %s, the server's own package. Set version instead.", name)
		case seen[name]:
			return nil, sentencef("The overrides name %s twice, in different spellings. Keep one.", name)
		case !isSpecifier || len(specifier) == 0:
			return nil, versionError("The override of "+name, overrides[key])
		}
		seen[name] = true
		lines = append(lines, name+specifier.String())
	}
	return lines, nil
}

// sentenceError is prose for a person. It quotes no rejected value, which
// could be a URL with a password in it.
type sentenceError string

func (e sentenceError) Error() string { return string(e) }

func sentencef(format string, args ...any) error { return sentenceError(fmt.Sprintf(format, args...)) }
