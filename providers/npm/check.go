package npm

import (
	"fmt"

	"mcpm/spec/stack"
)

// CheckPackage reports the first thing in want that is not a plain request to
// a registry. Its errors are whole sentences, made for diagnostics. It is pure.
func CheckPackage(want stack.Package) error {
	if !isTopName(want.Source.Name) {
		if name, version, found := cutSpec(want.Source.Name); found && isTopName(name) && isWantedVersion(version) {
			return sentencef("The source holds a version. Write source = %q and version = %q.", sourcePrefix+name, version)
		}
		return sentencef(
			"The source does not name an npm package. Write %q or %q; git, URL and file sources cannot be pinned.",
			"npm:name", "npm:@scope/name")
	}
	if !isWantedVersion(want.Version) {
		return sentencef(
			"The version is not one that a registry can answer. Write a version (%q), a range (%q) or a tag (%q).",
			"1.2.3", "^1.2", "next")
	}
	_, err := parseOverrides(want.Overrides)
	return err
}

func isWantedVersion(text string) bool {
	_, isRange := parseRange(text)
	return text == "" || isRange || isTag(text)
}

// sentenceError is prose for a person. It quotes no rejected value, which
// could be a URL with a password in it.
type sentenceError string

func (e sentenceError) Error() string { return string(e) }

func sentencef(format string, args ...any) error { return sentenceError(fmt.Sprintf(format, args...)) }
