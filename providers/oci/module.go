package oci

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
	"mcpm/spec/syntax"
)

const (
	moduleConfigType = "application/vnd.mcpm.module.config.v1+json"
	moduleLayerType  = "application/vnd.mcpm.module.v1+hcl"
	manifestFileName = "manifest.json"
)

// ResolveModule pins the module that a tag points to now. The pin's files are the manifest and the module's text.
func (s *Source) ResolveModule(ctx context.Context, requested stack.Package) (lock.Pinned, error) {
	registry, err := s.open(ctx, requested.Source.Name)
	if err != nil {
		return lock.Pinned{}, err
	}
	chosen, err := registry.chooseTagOrDigest(ctx, source.Request{Want: requested})
	if err != nil {
		return lock.Pinned{}, err
	}
	manifestJSON, err := registry.fetchManifest(ctx, chosen)
	if err != nil {
		return lock.Pinned{}, err
	}
	layerDigest, err := moduleLayerDigest(manifestJSON)
	if err != nil {
		return lock.Pinned{}, remedy.With(fmt.Errorf("%s is not a module: %w", registry.name, err),
			"Publish one with \"mcpm module push\"")
	}
	text, err := registry.fetchByDigest(ctx, blobsRoute, layerDigest, noCache)
	if err != nil {
		return lock.Pinned{}, err
	}
	chosen.digest = digestOf(manifestJSON)
	pinned := lock.Pinned{Files: lock.Files{manifestFileName: manifestJSON, stack.ModuleFileName: text}}
	pinned.Pin = lock.Pin{
		Source: requested.Source.String(), Version: chosen.version(), Digest: chosen.digest, Files: pinned.Files.Digests(),
	}
	if !chosen.isRelease() {
		pinned.Pin.Tag = chosen.tag
	}
	if _, err := ModuleText(pinned); err != nil {
		return lock.Pinned{}, remedy.With(fmt.Errorf("%s has CRLF line ends, which git would not keep", registry.name),
			"Publish it with \"mcpm module push\"")
	}
	return pinned, nil
}

func moduleLayerDigest(data []byte) (digest string, err error) {
	switch m, err := parseManifest(data); {
	case err != nil:
		return "", err
	case len(m.Layers) != 1 || m.Layers[0].MediaType != moduleLayerType:
		return "", errors.New("it does not have one layer of the type " + moduleLayerType)
	case m.Layers[0].Size > syntax.MaxFileSize:
		return "", fmt.Errorf("it is larger than %d KiB", syntax.MaxFileSize>>10)
	default:
		return m.Layers[0].Digest.String(), nil
	}
}

// ModuleText returns a locked module's text, after checking it against the pin's digest. It does no I/O.
func ModuleText(pinned lock.Pinned) ([]byte, error) {
	manifestJSON, text := pinned.Files[manifestFileName], pinned.Files[stack.ModuleFileName]
	layerDigest, err := moduleLayerDigest(manifestJSON)
	if err != nil || lock.FileDigest(manifestJSON) != pinned.Pin.Digest || lock.FileDigest(text) != layerDigest {
		return nil, fmt.Errorf("%s does not match its digest", stack.ModuleFileName)
	}
	return text, nil
}

// ModuleStatus reports whether the registry still serves a pin's digest, and whether a release tag has moved.
func (s *Source) ModuleStatus(ctx context.Context, pin lock.Pin) (source.PackageStatus, error) {
	pinned, err := parsePin(pin)
	if err != nil {
		return source.PackageStatus{}, err
	}
	registry, err := s.open(ctx, pinned.repository)
	if err != nil {
		return source.PackageStatus{}, err
	}
	status := source.PackageStatus{Name: pinned.repository, Version: pin.Version}
	status.Mismatch, err = registry.checkTagMoved(ctx, pinned)
	if err != nil || status.Mismatch != nil {
		return status, err
	}
	_, err = registry.fetchManifest(ctx, pinned)
	if errors.Is(err, errNotFound) {
		status.Gone, err = true, nil
	}
	return status, err
}

// ModuleSignatures fetches every attachment that may be a signature of a module, as [Source.Bundles] does for an
// image.
func (s *Source) ModuleSignatures(ctx context.Context, pin lock.Pin) ([][]byte, error) {
	return s.signatures(ctx, strings.TrimPrefix(pin.Source, sourcePrefix), pin.Digest)
}
