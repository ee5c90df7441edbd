package oci

import (
	"cmp"
	"fmt"
	"strings"

	"mcpm/spec/stack"
)

// CheckPackage reports the first thing in want that is not a plain request to
// a registry. Its errors are whole sentences, made for diagnostics. It is pure.
func CheckPackage(want stack.Package) error {
	repository, version := CutVersion(want.Source.Name)
	switch {
	case !isRepository(repository):
		return sentencef("The source does not name an image with its registry. "+
			"Write the host and the repository in lowercase, as in %q.",
			"oci:registry.example.com/team/server")
	case repository != want.Source.Name && isWantedVersion(version):
		return sentencef("The source holds a version. Write source = %q and version = %q.", sourcePrefix+repository,
			cmp.Or(version, defaultTag))
	case repository != want.Source.Name || !isWantedVersion(want.Version):
		return sentencef("The version is not one that a registry can answer. "+
			"Write a tag (%q), a range of tags (%q) or a whole digest (%q) as the version.",
			"1.2.3", "^1.2", "sha256:...")
	case want.Bin != "":
		return sentencef("An image starts its own entry point. Remove bin.")
	case len(want.Overrides) > 0:
		return sentencef("An image has no dependencies to override. Remove overrides.")
	}
	return nil
}

// CutVersion takes the digest or else the tag off a reference.
func CutVersion(reference string) (repository, version string) {
	repository, version, _ = strings.Cut(reference, "@")
	// A colon before the last slash is a port's.
	if colon := strings.LastIndexByte(repository, ':'); colon > strings.LastIndexByte(repository, '/') {
		return repository[:colon], cmp.Or(version, repository[colon+1:])
	}
	return repository, version
}

func isWantedVersion(text string) bool {
	return text == "" || isTag(text) || isDigest(text) || isRange(text)
}

// sentenceError is prose for a person. It quotes no rejected value, which
// could be a URL with a password in it.
type sentenceError string

func (e sentenceError) Error() string { return string(e) }

func sentencef(format string, args ...any) error { return sentenceError(fmt.Sprintf(format, args...)) }
