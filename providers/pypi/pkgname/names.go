// Package pkgname validates and parses the names of Python projects, extras and wheel files.
package pkgname

import (
	"slices"
	"strings"

	"mcpm/providers/pypi/pep440"
)

// SourcePrefix starts the source of a Python package.
const SourcePrefix = "pypi:"

// These character sets make up names.
const (
	Digits        = "0123456789"
	Alphanumerics = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" + Digits
	Separators    = "-_."
	maxNameLength = 255
)

// MadeOf reports whether text is not empty and consists of the given characters.
func MadeOf(text, characters string) bool {
	return text != "" && strings.Trim(text, characters) == ""
}

// IsName reports whether text can name a project or an extra.
func IsName(text string) bool {
	return len(text) <= maxNameLength && MadeOf(text, Alphanumerics+Separators) && strings.Trim(text, Separators) == text
}

// Normalize returns the canonical spelling of a name, which indexes use.
func Normalize(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(Separators, r) })
	return strings.ToLower(strings.Join(words, "-"))
}

// ServerPackage is the server's own package, as its source names it. The name and extras are normalised.
type ServerPackage struct {
	Name   string
	Extras []string
}

// ParseSource reads "pypi:name" or "pypi:name[extra,other]".
func ParseSource(text string) (ServerPackage, bool) {
	text, isPyPI := strings.CutPrefix(text, SourcePrefix)
	name, afterBracket, hasExtras := strings.Cut(text, "[")
	list, closed := strings.CutSuffix(afterBracket, "]")
	if !isPyPI || !IsName(name) || hasExtras != closed {
		return ServerPackage{}, false
	}
	parsed := ServerPackage{Name: Normalize(name)}
	if !hasExtras {
		return parsed, true
	}
	for extra := range strings.SplitSeq(list, ",") {
		extra = strings.Trim(extra, " ")
		if !IsName(extra) {
			return ServerPackage{}, false
		}
		parsed.Extras = append(parsed.Extras, Normalize(extra))
	}
	return parsed, true
}

// Requirement returns a requirement line for exactly one version.
func (p ServerPackage) Requirement(version string) string {
	if len(p.Extras) == 0 {
		return p.Name + "==" + version
	}
	return p.Name + "[" + strings.Join(p.Extras, ",") + "]==" + version
}

// WheelVersion returns the version in a file name, and reports whether the file is a wheel of the project.
func WheelVersion(project, filename string) (pep440.Version, bool) {
	stem, isWheel := strings.CutSuffix(filename, ".whl")
	// The parts are the name, the version, an optional build number, and the Python, ABI and platform tags.
	parts := strings.Split(stem, "-")
	if !isWheel || len(filename) > maxNameLength || !MadeOf(stem, Alphanumerics+Separators+"+!") ||
		len(parts) < 5 || len(parts) > 6 || slices.Contains(parts, "") || Normalize(parts[0]) != project {
		return pep440.Version{}, false
	}
	return pep440.Parse(parts[1])
}

// IsSHA256 reports whether text is a SHA-256 hash in lowercase hexadecimal.
func IsSHA256(text string) bool { return len(text) == 64 && MadeOf(text, Digits+"abcdef") }

// SourceVersion returns the version in the file name of one of the project's source distributions.
func SourceVersion(project, filename string) (pep440.Version, bool) {
	stem := strings.TrimSuffix(strings.TrimSuffix(filename, ".tar.gz"), ".zip")
	dash := strings.LastIndexByte(stem, '-')
	version, isVersion := pep440.Parse(stem[dash+1:])
	return version, isVersion && stem != filename && dash > 0 && Normalize(stem[:dash]) == project &&
		MadeOf(filename, Alphanumerics+Separators+"+!")
}
