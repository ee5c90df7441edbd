package npm

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
)

// manifest is what a registry or a package.json says about one version. Fields
// that have had several shapes over the years are left raw.
type manifest struct {
	needs
	platforms
	Bundle     json.RawMessage `json:"bundleDependencies"`
	Bundled    json.RawMessage `json:"bundledDependencies"`
	Bin        json.RawMessage `json:"bin"`
	Deprecated json.RawMessage `json:"deprecated"`

	Description string `json:"description"`
	ServerName  string `json:"mcpName"`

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

// decodeLeniently leaves a value of the wrong type empty. A packument holds
// every version ever published, and one odd field must not hide the others.
func decodeLeniently[T any](data []byte, into *T) error {
	err := json.Unmarshal(data, into)
	if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); wrongType {
		return nil
	}
	return err
}

// as returns a raw value if it is a T, and else the zero value.
func as[T any](raw json.RawMessage) T {
	var value, zero T
	if json.Unmarshal(raw, &value) != nil {
		return zero
	}
	return value
}

// stringList is a list that may be written as its one item.
type stringList []string

func (l *stringList) UnmarshalJSON(data []byte) error {
	if item := as[string](data); item != "" {
		*l = stringList{item}
	} else {
		*l = as[[]string](data)
	}
	return nil
}

func (m *manifest) published() needs {
	n := m.needs
	bundle := m.Bundle
	if bundle == nil {
		bundle = m.Bundled
	}
	n.BundleDependencies = as[[]string](bundle)
	if as[bool](bundle) {
		n.BundleDependencies = slices.Collect(maps.Keys(n.Dependencies))
	}
	return n
}

func (m *manifest) isDeprecated() bool {
	return as[string](m.Deprecated) != "" || as[bool](m.Deprecated)
}

func (m *manifest) runsInstallScript() bool {
	return m.HasInstallScript || m.Scripts.Preinstall+m.Scripts.Install+m.Scripts.Postinstall != ""
}

// bins returns the programs of the package called name, with their paths
// confined to it as npm confines them. It leaves out what [isBin] refuses.
func (m *manifest) bins(name string) map[string]string {
	written := as[map[string]string](m.Bin)
	if file := as[string](m.Bin); file != "" {
		written = map[string]string{name: file}
	}
	var bins map[string]string
	for _, key := range slices.Sorted(maps.Keys(written)) {
		bin, file := path.Base(key), path.Clean("/" + strings.ReplaceAll(written[key], `\`, "/"))[1:]
		if !isBin(bin, file) {
			continue
		}
		if bins == nil {
			bins = map[string]string{}
		}
		bins[bin] = file
	}
	return bins
}

// announcedDigest returns the tarball's sha512, else its sha1, else "".
func (m *manifest) announcedDigest() string {
	var weak string
	if hash, err := hex.DecodeString(m.Dist.Shasum); err == nil && len(hash) > 0 {
		weak = formatDigest(sha1Prefix, hash)
	}
	for digest := range strings.FieldsSeq(m.Dist.Integrity) {
		if _, ok := parseSHA512(digest); ok {
			return digest
		}
		if weak == "" && strings.HasPrefix(digest, sha1Prefix) && spelledWith(digest, "-+/=") {
			weak = digest
		}
	}
	return weak
}
