package pypi

import (
	"slices"
	"strings"

	"mcpm/providers/pypi/pep440"
)

const (
	digits        = "0123456789"
	alphanumerics = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" + digits
	separators    = "-_."
	maxNameLength = 255
)

// madeOf reports whether text is not empty and has only the given characters.
func madeOf(text, characters string) bool {
	return text != "" && strings.Trim(text, characters) == ""
}

// isName reports whether text can name a project or an extra.
func isName(text string) bool {
	return len(text) <= maxNameLength && madeOf(text, alphanumerics+separators) && strings.Trim(text, separators) == text
}

// normalize returns the one spelling under which indexes know a name.
func normalize(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(separators, r) })
	return strings.ToLower(strings.Join(words, "-"))
}

// topPackage is the package that a source names. All its names are normalised.
type topPackage struct {
	name   string
	extras []string
}

// parseSource reads "pypi:name" or "pypi:name[extra,other]".
func parseSource(text string) (topPackage, bool) {
	text, isPyPI := strings.CutPrefix(text, sourcePrefix)
	name, rest, hasExtras := strings.Cut(text, "[")
	list, closed := strings.CutSuffix(rest, "]")
	if !isPyPI || !isName(name) || hasExtras != closed {
		return topPackage{}, false
	}
	top := topPackage{name: normalize(name)}
	if !hasExtras {
		return top, true
	}
	for extra := range strings.SplitSeq(list, ",") {
		extra = strings.Trim(extra, " ")
		if !isName(extra) {
			return topPackage{}, false
		}
		top.extras = append(top.extras, normalize(extra))
	}
	return top, true
}

// requirement asks for exactly one version.
func (t topPackage) requirement(version string) string {
	if len(t.extras) == 0 {
		return t.name + "==" + version
	}
	return t.name + "[" + strings.Join(t.extras, ",") + "]==" + version
}

// wheelVersion returns the version in a file's name, if that is a wheel of the project.
func wheelVersion(project, filename string) (pep440.Version, bool) {
	stem, isWheel := strings.CutSuffix(filename, ".whl")
	// Name, version, perhaps a build number, and the tags for Python, ABI and platform.
	parts := strings.Split(stem, "-")
	if !isWheel || len(filename) > maxNameLength || !madeOf(stem, alphanumerics+separators+"+!") ||
		len(parts) < 5 || len(parts) > 6 || slices.Contains(parts, "") || normalize(parts[0]) != project {
		return pep440.Version{}, false
	}
	return pep440.Parse(parts[1])
}

func isSHA256(text string) bool { return len(text) == 64 && madeOf(text, digits+"abcdef") }
