package oci

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"mcpm/providers/source"
)

// artifact is a single file stored in a registry. Its manifest has no timestamp, so the same file always has the
// same digest.
type artifact struct {
	config, layer v1.Layer
	manifest      []byte
}

// newArtifact returns an artifact with one layer. Other tools use title as the file's name when they pull it.
func newArtifact(configType types.MediaType, layer v1.Layer, title string) (a artifact, err error) {
	a = artifact{config: static.NewLayer([]byte("{}"), configType), layer: layer}
	config, configErr := partial.Descriptor(a.config)
	file, fileErr := partial.Descriptor(layer)
	if err := errors.Join(configErr, fileErr); err != nil {
		return artifact{}, err
	}
	file.Annotations = map[string]string{"org.opencontainers.image.title": title}
	a.manifest, err = json.Marshal(v1.Manifest{
		SchemaVersion: 2, MediaType: types.OCIManifestSchema1, Config: *config, Layers: []v1.Descriptor{*file},
	})
	return a, err
}

// RawManifest and MediaType implement [remote.Taggable].
func (a artifact) RawManifest() ([]byte, error)        { return a.manifest, nil }
func (a artifact) MediaType() (types.MediaType, error) { return types.OCIManifestSchema1, nil }

// push uploads an artifact, and returns its address by digest.
func (s *Source) push(ctx context.Context, repositoryName, tag string, a artifact) (string, error) {
	if s.offline {
		return "", fmt.Errorf("pushing to %s: %w", repositoryName, source.ErrOffline)
	}
	repository, err := name.NewRepository(repositoryName)
	if err != nil {
		return "", err
	}
	network, networkErr := s.network()
	credential, credentialErr := s.environ.credential(repository.Registry)
	if err := errors.Join(networkErr, credentialErr); err != nil {
		return "", err
	}
	options := []remote.Option{
		remote.WithContext(ctx), remote.WithAuth(credential),
		remote.WithTransport(newRestrictedTransport(network.Transport(), repository.Registry)),
	}
	for _, blob := range []v1.Layer{a.config, a.layer} {
		if err := remote.WriteLayer(repository, blob, options...); err != nil {
			return "", cacheOnlySession(repositoryName).unavailableError(err)
		}
	}
	if err := remote.Put(repository.Tag(tag), a, options...); err != nil {
		return "", cacheOnlySession(repositoryName).unavailableError(err)
	}
	return sourcePrefix + repositoryName + "@" + digestOf(a.manifest), nil
}
