package npm

import (
	"encoding/hex"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"mcpm/providers/npm/lenient"
	"mcpm/providers/npm/pkglock"
	"mcpm/providers/npm/pkgspec"
	"mcpm/spec/sorted"
)

// manifest describes one version of a package, as a registry or a package.json does. Fields that packages write in
// several different shapes are left as raw JSON.
type manifest struct {
	pkglock.Requirements
	pkglock.Platforms
	// npm accepts both spellings of this key. The value is a list of names, or true for all dependencies.
	Bundle  json.RawMessage `json:"bundleDependencies"`
	Bundled json.RawMessage `json:"bundledDependencies"`
	// Bin is a path or a map of paths, and Deprecated is a message or a boolean.
	Bin        json.RawMessage `json:"bin"`
	Deprecated json.RawMessage `json:"deprecated"`

	Description string `json:"description"`
	// ServerName is the name of the package's listing in the MCP registry.
	ServerName string `json:"mcpName"`

	HasInstallScript bool `json:"hasInstallScript"`
	Scripts          struct {
		Preinstall  string `json:"preinstall"`
		Install     string `json:"install"`
		Postinstall string `json:"postinstall"`
	} `json:"scripts"`

	Dist struct {
		Integrity string `json:"integrity"`
		Shasum    string `json:"shasum"`
		Tarball   string `json:"tarball"`

		Signatures []signature `json:"signatures"`

		Attestations struct {
			URL string `json:"url"`
		} `json:"attestations"`
	} `json:"dist"`
}

// publishedRequirements returns the version's dependencies before any override, with the bundled ones as a list of
// names.
func (m *manifest) publishedRequirements() pkglock.Requirements {
	requirements := m.Requirements
	bundle := m.Bundle
	if bundle == nil {
		bundle = m.Bundled
	}
	requirements.BundleDependencies = lenient.DecodeOrZero[[]string](bundle)
	if lenient.DecodeOrZero[bool](bundle) {
		requirements.BundleDependencies = slices.Collect(maps.Keys(requirements.Dependencies))
	}
	return requirements
}

func (m *manifest) isDeprecated() bool {
	return lenient.DecodeOrZero[string](m.Deprecated) != "" || lenient.DecodeOrZero[bool](m.Deprecated)
}

func (m *manifest) runsInstallScript() bool {
	return m.HasInstallScript || m.Scripts.Preinstall+m.Scripts.Install+m.Scripts.Postinstall != ""
}

// bins returns the programs of the package called name. Like npm, it keeps their paths inside the package. It omits
// programs with an unsafe name or path.
func (m *manifest) bins(name string) map[string]string {
	declared := lenient.DecodeOrZero[map[string]string](m.Bin)
	if file := lenient.DecodeOrZero[string](m.Bin); file != "" {
		declared = map[string]string{name: file}
	}
	var bins map[string]string
	for _, key := range sorted.Keys(declared) {
		bin, file := path.Base(key), path.Clean("/" + strings.ReplaceAll(declared[key], `\`, "/"))[1:]
		if !pkgspec.IsBin(bin, file) {
			continue
		}
		if bins == nil {
			bins = map[string]string{}
		}
		bins[bin] = file
	}
	return bins
}

// announcedDigest returns the tarball's SHA-512 if the manifest has it, otherwise its SHA-1, otherwise "".
func (m *manifest) announcedDigest() string {
	var sha1Digest string
	if hash, err := hex.DecodeString(m.Dist.Shasum); err == nil && len(hash) > 0 {
		sha1Digest = pkgspec.FormatDigest(pkgspec.SHA1Prefix, hash)
	}
	for digest := range strings.FieldsSeq(m.Dist.Integrity) {
		if _, ok := pkgspec.ParseSHA512(digest); ok {
			return digest
		}
		if sha1Digest == "" && strings.HasPrefix(digest, pkgspec.SHA1Prefix) && pkgspec.HasOnly(digest, "-+/=") {
			sha1Digest = digest
		}
	}
	return sha1Digest
}
