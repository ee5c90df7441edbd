package oci

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"mcpm/spec/remedy"
)

// A pack is the file of packages that "mcpm store pack" writes for offline installs. In a registry it is an
// artifact whose only layer is that file.
const (
	packConfigType types.MediaType = "application/vnd.mcpm.pack.config.v1+json"
	packLayerType  types.MediaType = "application/vnd.mcpm.pack.v1.tar"
	packTitle                      = "mcpm.pack"
)

// PackAddress is the location of a pack in a registry.
type PackAddress struct {
	repository string
	// version is a tag or a digest.
	version string
}

// IsAddress reports whether text names a location in a registry rather than a file.
func IsAddress(text string) bool { return strings.HasPrefix(text, sourcePrefix) }

// ParsePackAddress parses oci:HOST/NAME:TAG, where the tag defaults to "latest". If allowDigest is true, it also
// accepts a digest in place of the tag.
func ParsePackAddress(text string, allowDigest bool) (PackAddress, error) {
	repository, version := CutVersion(strings.TrimPrefix(text, sourcePrefix))
	version = cmp.Or(version, defaultTag)
	if usable := isTag(version) || allowDigest && isDigest(version); !usable || !isRepository(repository) {
		return PackAddress{}, remedy.With(errors.New("the address does not name a registry, a repository and a tag"),
			"Write it in lowercase, as in oci:registry.example.com/team/pack:1")
	}
	return PackAddress{repository: repository, version: version}, nil
}

// PushPack uploads the output of write, and returns the pack's address by digest. It calls write several times
// instead of keeping a copy, so write must produce the same bytes each time.
func (s *Source) PushPack(ctx context.Context, to PackAddress, write func(io.Writer) error) (string, error) {
	pack := &packLayer{write: write}
	content, _ := pack.Compressed()
	defer content.Close()
	var err error
	pack.digest, pack.size, err = v1.SHA256(content)
	if err != nil {
		return "", err
	}
	layer, err := partial.CompressedToLayer(pack)
	if err != nil {
		return "", err
	}
	a, err := newArtifact(packConfigType, layer, packTitle)
	if err != nil {
		return "", err
	}
	return s.push(ctx, to.repository, to.version, a)
}

// OpenPack starts to download a pack. It does not check the pack's content, so the caller must verify each part
// against a lock.
func (s *Source) OpenPack(ctx context.Context, from PackAddress) (io.ReadCloser, error) {
	registry, err := s.open(ctx, from.repository)
	if err != nil {
		return nil, err
	}
	data, err := registry.fetchUnverified(ctx, manifestsRoute, from.version)
	if errors.Is(err, errNotFound) {
		return nil, remedy.With(fmt.Errorf("%s %s %w", from.repository, from.version, errNotFound),
			"Check the address, or run \"mcpm store pack\" with it")
	}
	if err != nil {
		return nil, err
	}
	if isDigest(from.version) && digestOf(data) != from.version {
		return nil, remedy.With(fmt.Errorf("the registry serves other bytes for %s@%s", from.repository, from.version),
			"Check the registry or mirror")
	}
	m, err := parseManifest(data)
	if err != nil || len(m.Layers) != 1 || m.Layers[0].MediaType != packLayerType ||
		!isDigest(m.Layers[0].Digest.String()) {
		return nil, remedy.With(fmt.Errorf("%s %s is not a pack", from.repository, from.version),
			"Give the address that \"mcpm store pack\" wrote to; if a newer mcpm did, upgrade")
	}
	return registry.request(withLayerSize(ctx, m.Layers[0].Size), blobsRoute, m.Layers[0].Digest.String())
}

// packLayer is a [partial.CompressedLayer] whose content is generated again for each reader.
type packLayer struct {
	write  func(io.Writer) error
	digest v1.Hash
	size   int64
}

func (l *packLayer) Digest() (v1.Hash, error)            { return l.digest, nil }
func (l *packLayer) Size() (int64, error)                { return l.size, nil }
func (l *packLayer) MediaType() (types.MediaType, error) { return packLayerType, nil }

func (l *packLayer) Compressed() (io.ReadCloser, error) {
	content, writer := io.Pipe()
	go func() { writer.CloseWithError(l.write(writer)) }()
	return content, nil
}
