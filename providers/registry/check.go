package registry

import (
	"strings"
	"unicode"

	"github.com/Masterminds/semver/v3"

	"mcpm/providers/source"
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

// CheckPackage returns an error unless requested is a valid request to an MCP registry. The error is written in whole
// sentences, for use in a diagnostic. CheckPackage does no I/O.
func CheckPackage(requested stack.Package) error {
	switch {
	case !isName(requested.Source.Name):
		return source.Diagnosticf("The source does not name a server in an MCP registry. "+
			"Write its namespace and its name, as in %q; %q finds them.", "mcp:com.example/notes", "mcpm search")
	case requested.Version != "" && !isVersion(requested.Version):
		return source.Diagnosticf(
			"The version is not valid for an MCP registry. Write a version (%q), a range (%q) or %q.",
			"1.2.3", "^1.2", latest)
	}
	return nil
}

// Fits reports whether a locked registry entry still satisfies the requested package. It does no I/O.
func Fits(requested stack.Package, locked lock.RegistryEntry) bool {
	return locked.Name == requested.Source.Name && locked.Version != "" && allows(requested.Version, locked.Version)
}

// allows reports whether version satisfies wanted, which is an exact version, a range, "latest" or empty.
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

// isVersion reports whether text is printable and safe in a URL's path. The registry does not require semantic
// versions.
func isVersion(text string) bool {
	return len(text) <= maxVersionLength && strings.Trim(text, ". ") != "" && isPrintable(text)
}

func isEnvName(text string) bool {
	return consistsOf(text, letters+digits+"_") && !consistsOf(text[:1], digits)
}

// isWord reports whether text is not empty and has no spaces or invisible characters.
func isWord(text string) bool { return text != "" && isPrintable(text) && !strings.Contains(text, " ") }

func isPrintable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
}

func consistsOf(text, alphabet string) bool { return text != "" && strings.Trim(text, alphabet) == "" }
