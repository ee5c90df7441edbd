package oci

import (
	"context"
	"errors"
	"os"

	"mcpm/providers/skills"
	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
)

// ChooseSkill pins the artifact that a tag points to now.
func (s *Source) ChooseSkill(ctx context.Context, request source.Request) (lock.Pin, error) {
	registry, err := s.open(ctx, request.Want.Source.Name)
	if err != nil {
		return lock.Pin{}, err
	}
	chosen, err := registry.chooseTagOrDigest(ctx, request)
	if err != nil {
		return lock.Pin{}, err
	}
	data, err := registry.fetchManifest(ctx, chosen)
	chosen.digest = digestOf(data)
	pin := lock.Pin{Source: request.Want.Source.String(), Version: chosen.version(), Digest: chosen.digest}
	if !chosen.isRelease() {
		pin.Tag = chosen.tag
	}
	return pin, err
}

// ReadSkill returns the files in the folder pin.Path of the pinned artifact, whose only layer is a tar.gz archive. The
// tool ToolHive publishes an index with the same layer for each platform, so an index's first manifest is used.
func (s *Source) ReadSkill(ctx context.Context, pin lock.Pin) (skills.Files, error) {
	pinned, err := parsePin(pin)
	if err != nil {
		return nil, err
	}
	registry, err := s.open(ctx, pinned.repository)
	if err != nil {
		return nil, err
	}
	read := func(digest string) (manifest, error) {
		data, err := registry.fetchByDigest(ctx, manifestsRoute, digest, s.cache)
		if err != nil {
			return manifest{}, err
		}
		return parseManifest(data)
	}
	m, err := read(pinned.digest)
	if err == nil && len(m.Manifests) > 0 {
		m, err = read(m.Manifests[0].Digest.String())
	}
	if err != nil {
		return nil, err
	}
	// The limit on the layer is higher than that on a skill, because the skill may be only one folder in it.
	if len(m.Layers) != 1 || m.Layers[0].Size > 4*skills.MaxSize {
		return nil, remedy.With(errors.New("it does not have exactly one small layer, as a skill does"),
			"Publish the skill's folder as one tar.gz layer")
	}
	paths, err := registry.fetchLayers(ctx, m.Layers, s.cache)
	if err != nil {
		return nil, err
	}
	layer, err := os.Open(paths[0])
	if err != nil {
		return nil, err
	}
	defer layer.Close()
	return skills.ReadArchive(layer, skills.Flat, pin.Path)
}
