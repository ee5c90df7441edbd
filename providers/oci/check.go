package oci

import (
	"cmp"
	"strings"

	"mcpm/providers/source"
	"mcpm/spec/stack"
)

// CheckPackage returns an error unless requested is a valid request to an OCI registry. The error is written in whole
// sentences, for use in a diagnostic. CheckPackage does no I/O.
func CheckPackage(requested stack.Package) error {
	repository, version := CutVersion(requested.Source.Name)
	switch {
	case !isRepository(repository):
		return source.Diagnosticf("The source does not name an image with its registry. "+
			"Write the host and the repository in lowercase, as in %q.", "oci:registry.example.com/team/server")
	case repository != requested.Source.Name && isVersionSpec(version):
		return source.Diagnosticf("The source holds a version. Write source = %q and version = %q.",
			sourcePrefix+repository, cmp.Or(version, defaultTag))
	case repository != requested.Source.Name || !isVersionSpec(requested.Version):
		return source.Diagnosticf("The version is not valid for a registry. "+
			"Write a tag (%q), a range of tags (%q) or a whole digest (%q) as the version.", "1.2.3", "^1.2", "sha256:...")
	case requested.Bin != "":
		return source.Diagnosticf("An image starts its own entry point. Remove bin.")
	case len(requested.Overrides) > 0:
		return source.Diagnosticf("An image has no dependencies to override. Remove overrides.")
	}
	return nil
}

// CutVersion splits a reference into its repository and its digest or, without a digest, its tag.
func CutVersion(reference string) (repository, version string) {
	repository, version, _ = strings.Cut(reference, "@")
	// A colon before the last slash introduces a port, not a tag.
	if colon := strings.LastIndexByte(repository, ':'); colon > strings.LastIndexByte(repository, '/') {
		return repository[:colon], cmp.Or(version, repository[colon+1:])
	}
	return repository, version
}

func isVersionSpec(text string) bool {
	return text == "" || isTag(text) || isDigest(text) || isRange(text)
}
