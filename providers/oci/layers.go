package oci

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/sync/errgroup"

	"mcpm/providers/disk"
	"mcpm/providers/oci/rootfs"
	"mcpm/providers/source"
	"mcpm/spec/remedy"
)

const (
	parallelLayers = 4
	layerTimeout   = time.Hour

	maxLayers = 256
)

// fetchLayers downloads the layers that the cache lacks, and returns the path of each layer in the cache.
func (s *session) fetchLayers(ctx context.Context, layers []v1.Descriptor, cached cache) ([]string, error) {
	if err := checkLayers(layers); err != nil {
		return nil, s.unusableError(err)
	}
	paths := make([]string, len(layers))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelLayers)
	for i, layer := range layers {
		paths[i] = cached.path(layer.Digest.String())
		group.Go(func() error {
			if hasDigest(paths[i], layer.Digest.String()) {
				return nil
			}
			return s.saveLayer(ctx, layer, paths[i])
		})
	}
	return paths, group.Wait()
}

func checkLayers(layers []v1.Descriptor) error {
	if len(layers) > maxLayers {
		return fmt.Errorf("it has more than %d layers, the most that mcpm unpacks", maxLayers)
	}
	remaining := int64(rootfs.MaxSize)
	for _, layer := range layers {
		switch {
		case !isDigest(layer.Digest.String()) || layer.Size < 0:
			return errors.New("it has a layer without a size and a SHA-256 digest")
		case layer.Size > remaining:
			return rootfs.ErrTooLarge
		}
		remaining -= layer.Size
	}
	return nil
}

func hasDigest(path, digest string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	got, err := copyAndDigest(io.Discard, file)
	return err == nil && got == digest
}

// saveLayer downloads a layer to a temporary file, and renames the file to path only after the digest has matched.
func (s *session) saveLayer(ctx context.Context, layer v1.Descriptor, path string) error {
	if s.transport == nil {
		return errNotCached
	}
	if err := os.MkdirAll(filepath.Dir(path), disk.Private.Dir); err != nil {
		return err
	}
	staged, err := os.CreateTemp(filepath.Dir(path), ".staged-")
	if err != nil {
		return err
	}
	if err := errors.Join(s.downloadLayer(ctx, layer, staged), staged.Close()); err != nil {
		return errors.Join(err, os.Remove(staged.Name()))
	}
	return disk.Move(staged.Name(), path)
}

// downloadLayer writes a layer to the writer, and then returns a [*source.DigestError] if it had another digest.
func (s *session) downloadLayer(ctx context.Context, layer v1.Descriptor, to io.Writer) error {
	ctx, cancel := context.WithTimeout(withLayerSize(ctx, layer.Size), layerTimeout)
	defer cancel()
	digest := layer.Digest.String()
	body, err := s.request(ctx, blobsRoute, digest)
	if err != nil {
		return err
	}
	defer body.Close()
	// Reading one extra byte is enough to make an oversized layer fail the digest check.
	got, err := copyAndDigest(to, io.LimitReader(body, layer.Size+1))
	switch _, isPathError := errors.AsType[*fs.PathError](err); {
	case isPathError:
		return remedy.With(fmt.Errorf("cannot keep a layer of %s: %w", s.name, err), "Make room on that disk and try again")
	case err != nil:
		return s.unavailableError(err)
	case got != digest:
		return &source.DigestError{Package: s.name, Locked: digest, Got: got}
	}
	return nil
}

func copyAndDigest(to io.Writer, from io.Reader) (string, error) {
	hash := sha256.New()
	_, err := io.Copy(io.MultiWriter(to, hash), from)
	return fmt.Sprintf("%s%x", digestPrefix, hash.Sum(nil)), err
}
