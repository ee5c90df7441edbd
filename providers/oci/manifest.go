package oci

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

const maxBuilds = 32

// manifest is either an index, which has Manifests, or a single image, which has a Config and Layers.
type manifest struct {
	Manifests []v1.Descriptor `json:"manifests"`
	Config    *v1.Descriptor  `json:"config"`
	Layers    []v1.Descriptor `json:"layers"`
}

func parseManifest(data []byte) (manifest, error) {
	var m manifest
	if err := json.Unmarshal(data, &m); err != nil || !utf8.Valid(data) {
		return manifest{}, errors.New("its manifest is malformed")
	}
	if m.Manifests != nil && (m.Config != nil || m.Layers != nil) {
		// Such a manifest is ambiguous. A container engine would treat it as an index or an image depending on the
		// Content-Type of the response, which the digest does not cover.
		return manifest{}, errors.New("its manifest is both an index and an image")
	}
	return m, nil
}

// listBuilds returns each image in a manifest that a container engine might choose to run.
func listBuilds(data []byte) ([]v1.Descriptor, error) {
	m, err := parseManifest(data)
	if err != nil {
		return nil, err
	}
	if m.Manifests == nil {
		digest, err := v1.NewHash(digestOf(data))
		return []v1.Descriptor{{Digest: digest}}, err
	}
	// Builds for systems other than Linux are dropped, and so are BuildKit's unsigned attestations, whose platform is
	// unknown/unknown.
	builds := slices.DeleteFunc(m.Manifests, func(d v1.Descriptor) bool {
		return d.Platform != nil && d.Platform.OS != "" && d.Platform.OS != "linux"
	})
	switch {
	case len(builds) == 0:
		return nil, errors.New("it has no build for Linux")
	case len(builds) > maxBuilds:
		return nil, fmt.Errorf("it has more than %d builds", maxBuilds)
	}
	return builds, nil
}
