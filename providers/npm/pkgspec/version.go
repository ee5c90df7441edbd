package pkgspec

import (
	"strings"
	"unicode"

	"github.com/Masterminds/semver/v3"
)

// ParseVersion parses a full semantic version, and reports whether npm would accept it.
func ParseVersion(text string) (*semver.Version, bool) {
	if len(text) > maxVersionLength || !HasOnly(text, "-+.") || looksLikeTarball(text) {
		return nil, false
	}
	version, err := semver.StrictNewVersion(text)
	return version, err == nil
}

// IsVersion reports whether [ParseVersion] accepts text.
func IsVersion(text string) bool {
	_, ok := ParseVersion(text)
	return ok
}

// PlainVersion normalises the version in a package.json as a registry does, so that "v1.2.3+build" becomes "1.2.3".
func PlainVersion(text string) string {
	text, _, _ = strings.Cut(strings.TrimLeft(strings.TrimSpace(text), "=v"), "+")
	return text
}

// IsTag reports whether text is a dist-tag such as "next", rather than a range.
func IsTag(text string) bool {
	if text == "" || len(text) > maxNameLength || !unicode.IsLetter(rune(text[0])) || !HasOnly(text, "-._") ||
		looksLikeTarball(text) {
		return false
	}
	_, isRange := ParseRange(text)
	return !isRange
}
