package npm

import (
	"mcpm/providers/npm/pkgspec"
	"mcpm/providers/source"
	"mcpm/spec/stack"
)

// CheckPackage returns an error unless requested is a valid request to an npm registry. The error is written in whole
// sentences, for use in a diagnostic. CheckPackage does no I/O.
func CheckPackage(requested stack.Package) error {
	if !pkgspec.IsServerPackageName(requested.Source.Name) {
		name, version, found := pkgspec.CutSpec(requested.Source.Name)
		if found && pkgspec.IsServerPackageName(name) && isVersionSpec(version) {
			return source.Diagnosticf("The source holds a version. Write source = %q and version = %q.", sourcePrefix+name,
				version)
		}
		return source.Diagnosticf(
			"The source does not name an npm package. Write %q or %q; git, URL and file sources cannot be pinned.",
			"npm:name", "npm:@scope/name")
	}
	if !isVersionSpec(requested.Version) {
		return source.Diagnosticf(
			"The version is not valid for a registry. Write a version (%q), a range (%q) or a tag (%q).",
			"1.2.3", "^1.2", "next")
	}
	_, err := parseOverrides(requested.Overrides)
	return err
}

func isVersionSpec(text string) bool {
	_, isRange := pkgspec.ParseRange(text)
	return text == "" || isRange || pkgspec.IsTag(text)
}
