package pypi

import (
	"strings"

	"mcpm/providers/pypi/pep440"
	"mcpm/providers/pypi/pkgname"
	"mcpm/providers/source"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// CheckPackage returns an error unless requested is a valid request to a Python package index. The error is written in
// whole sentences, for use in a diagnostic. CheckPackage does no I/O.
func CheckPackage(requested stack.Package) error {
	serverPackage, ok := pkgname.ParseSource(pkgname.SourcePrefix + requested.Source.Name)
	if !ok {
		return sourceError(requested.Source.Name)
	}
	if _, ok := pep440.ParseSpecifier(requested.Version); !ok {
		return versionError("The version", requested.Version)
	}
	_, err := overrideLines(serverPackage, requested.Overrides)
	return err
}

// sourceError explains why text does not name a package. It has special advice for a name with a version attached.
func sourceError(text string) error {
	if versionStart := strings.IndexAny(text, "@<>=!~"); versionStart > 0 {
		name, version := pkgname.SourcePrefix+text[:versionStart], strings.TrimLeft(text[versionStart:], "@=")
		_, isSource := pkgname.ParseSource(name)
		if _, isSpecifier := pep440.ParseSpecifier(version); isSource && isSpecifier && version != "" {
			return source.Diagnosticf("The source holds a version. Write source = %q and version = %q.", name, version)
		}
	}
	return source.Diagnosticf(
		"The source does not name a Python package. Write %q or %q; git, URL and path sources cannot be pinned.",
		"pypi:name", "pypi:name[extra]")
}

// versionError explains why text is not a version specifier. subject starts the message, as in "The version".
func versionError(subject, text string) error {
	if version, ok := pep440.Parse(strings.TrimLeft(text, "^~")); ok && strings.ContainsAny(text, "^~") {
		lowest := version.String()
		if !strings.Contains(lowest, ".") {
			lowest += ".0"
		}
		return source.Diagnosticf("%s is an npm range, which Python packages do not have. "+
			"Write %q, where only the last number may rise, or bounds such as %q.", subject, "~="+lowest, ">=1.2,<2")
	}
	return source.Diagnosticf("%s is not valid for a package index. "+
		"Write a version (%q) or a specifier (%q, %q); Python packages have no tags.",
		subject, "1.2.3", "~=1.2", ">=1.2,<2")
}

// overrideLines returns the overrides as lines of a requirements file. Each line is built from parsed parts, so no
// text from the stack reaches uv unchecked.
func overrideLines(serverPackage pkgname.ServerPackage, overrides map[string]string) ([]string, error) {
	var lines []string
	seen := map[string]bool{}
	for _, key := range sorted.Keys(overrides) {
		name := pkgname.Normalize(key)
		specifier, isSpecifier := pep440.ParseSpecifier(overrides[key])
		switch {
		case !pkgname.IsName(key):
			return nil, source.Diagnosticf("A key of overrides is not the name of a Python package. Write each as name = %q.",
				"version")
		case name == serverPackage.Name:
			return nil, source.Diagnosticf("The overrides name %s, the server's own package. Set version instead.", name)
		case seen[name]:
			return nil, source.Diagnosticf("The overrides name %s twice, in different spellings. Keep one.", name)
		case !isSpecifier || len(specifier) == 0:
			return nil, versionError("The override of "+name, overrides[key])
		}
		seen[name] = true
		lines = append(lines, name+specifier.String())
	}
	return lines, nil
}
