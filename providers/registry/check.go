package registry

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/Masterminds/semver/v3"

	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

const (
	maxNameLength    = 200
	maxVersionLength = 255

	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits  = "0123456789"

	latest = "latest"
)

// CheckPackage reports the first thing in want that is not a plain request to
// an MCP registry. Its errors are whole sentences, made for diagnostics. It is pure.
func CheckPackage(want stack.Package) error {
	switch {
	case !isName(want.Source.Name):
		return sentencef("The source does not name a server in an MCP registry. "+
			"Write its namespace and its name, as in %q; %q finds them.",
			"mcp:com.example/notes", "mcpm search")
	case want.Version != "" && !isVersion(want.Version):
		return sentencef(
			"The version is not one that an MCP registry can answer. Write a version (%q), a range (%q) or %q.",
			"1.2.3", "^1.2", latest)
	}
	return nil
}

// Fits reports whether the entry that claim names is still an answer to want. It is pure.
func Fits(want stack.Package, claim lock.RegistryEntry) bool {
	return claim.Name == want.Source.Name && claim.Version != "" && allows(want.Version, claim.Version)
}

func allows(wanted, version string) bool {
	if wanted == "" || wanted == latest || wanted == version {
		return true
	}
	constraint, err := semver.NewConstraint(wanted)
	if err != nil {
		return false
	}
	parsed, err := semver.NewVersion(version)
	return err == nil && constraint.Check(parsed)
}

func isName(text string) bool {
	namespace, name, _ := strings.Cut(text, "/")
	return len(text) <= maxNameLength && consistsOf(namespace, letters+digits+".-") &&
		consistsOf(name, letters+digits+"._-")
}

// isVersion is as loose as the registry, but for what could not be shown or be part of a URL's path.
func isVersion(text string) bool {
	return len(text) <= maxVersionLength && strings.Trim(text, ". ") != "" && isPrintable(text)
}

func isEnvName(text string) bool {
	return consistsOf(text, letters+digits+"_") && !consistsOf(text[:1], digits)
}

// isWord reports whether text is not empty and has nothing in it that cannot be seen.
func isWord(text string) bool { return text != "" && isPrintable(text) && !strings.Contains(text, " ") }

func isPrintable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
}

func consistsOf(text, alphabet string) bool { return text != "" && strings.Trim(text, alphabet) == "" }

// sentenceError is prose for a person.
type sentenceError string

func (e sentenceError) Error() string { return string(e) }

func sentencef(format string, args ...any) error { return sentenceError(fmt.Sprintf(format, args...)) }
