// Package pkgspec parses npm's package names, versions, version ranges and digests.
//
// Ranges are implemented here because the semver library's constraints admit more prereleases than npm does, and
// cannot say whether two ranges overlap.
package pkgspec

import (
	"fmt"
	"io/fs"
	"strings"
	"unicode"

	"mcpm/spec/sorted"
)

// npm sets these limits.
const (
	maxNameLength    = 214
	maxVersionLength = 256
)

// MaxPathLength is the longest path in a package that mcpm accepts.
const MaxPathLength = 1024

// ModulesDir is the folder in which Node looks for packages.
const ModulesDir = "node_modules"

// AliasPrefix starts a spec that names another package, as in "npm:left-pad@^1".
const AliasPrefix = "npm:"

// IsAlphanumeric reports whether r is an ASCII letter or digit.
func IsAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

// HasOnly reports whether s consists of ASCII letters, digits and the given punctuation marks.
func HasOnly(s, punctuation string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool {
		return !IsAlphanumeric(r) && !strings.ContainsRune(punctuation, r)
	})
}

// IsName reports whether name is a valid package name, and therefore safe in a path and a URL.
func IsName(name string) bool {
	if len(name) > maxNameLength {
		return false
	}
	if scoped, ok := strings.CutPrefix(name, "@"); ok {
		scope, bareName, _ := strings.Cut(scoped, "/")
		return isNamePart(scope) && isNamePart(bareName)
	}
	return isNamePart(name) && name[0] != '_'
}

func isNamePart(part string) bool {
	return part != "" && part[0] != '.' && HasOnly(part, "-._~") && !strings.EqualFold(part, ModulesDir)
}

// IsServerPackageName reports whether name can be a server's own package. Such a name must also be safe on npx's
// command line.
func IsServerPackageName(name string) bool {
	return IsName(name) && name[0] != '-' && !looksLikeTarball(name)
}

// looksLikeTarball reports whether npm would treat spec as a local file.
func looksLikeTarball(spec string) bool {
	spec = strings.ToLower(strings.TrimSpace(spec))
	return strings.HasSuffix(spec, ".tgz") || strings.HasSuffix(spec, ".tar") ||
		(strings.HasSuffix(spec, "gz") && strings.Contains(spec, ".tar"))
}

// CutSpec splits "name@spec", where the name may have a scope.
func CutSpec(text string) (name, spec string, found bool) {
	if at := strings.LastIndexByte(text, '@'); at > 0 {
		return text[:at], text[at+1:], true
	}
	return text, "", false
}

// FromRegistry reports whether npm would fetch a dependency from the registry. Published packages have ranges that
// [ParseRange] rejects, so the function checks only the characters: every git, URL, file and link form needs a
// character that is not allowed here.
func FromRegistry(name, spec string) bool {
	if target, isAlias := strings.CutPrefix(spec, AliasPrefix); isAlias {
		target, spec, _ = CutSpec(target)
		if !IsServerPackageName(target) {
			return false
		}
	}
	return IsName(name) && HasOnly(spec, " -+._*^~<>=|") && !strings.HasPrefix(strings.TrimSpace(spec), ".") &&
		!looksLikeTarball(spec)
}

// IsBin reports whether a program's name is a single safe word and its file is inside the package.
func IsBin(name, file string) bool {
	return name != "" && len(name) <= maxNameLength && name[0] != '-' && name[0] != '.' && HasOnly(name, "-+._@") &&
		file != "." && len(file) <= MaxPathLength && fs.ValidPath(file) &&
		!strings.ContainsAny(file, `\:`) && !strings.ContainsFunc(file, unicode.IsControl)
}

// CheckBins returns an error for the first program that [IsBin] rejects.
func CheckBins(bins map[string]string) error {
	for _, name := range sorted.Keys(bins) {
		if !IsBin(name, bins[name]) {
			return fmt.Errorf("the program %q at %q is not a plain name for a file inside its package", name, bins[name])
		}
	}
	return nil
}
