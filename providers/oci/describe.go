package oci

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/sync/errgroup"

	"mcpm/spec/lock"
	"mcpm/spec/remedy"
)

const parallelBuilds = 4

// describe fetches the configuration of each build (the image for one platform) that topManifest lists, and checks
// every digest on the way. topManifest is the document that the image's digest covers: an index, or the manifest of a
// single build.
func (s *session) describe(ctx context.Context, topManifest []byte, cached cache) (image, error) {
	listed, err := listBuilds(topManifest)
	if err != nil {
		return image{}, s.unusableError(err)
	}
	described := image{FormatVersion: formatVersion, Manifest: string(topManifest), Builds: make([]build, len(listed))}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelBuilds)
	for i, descriptor := range listed {
		group.Go(func() (err error) {
			data := topManifest
			if digest := descriptor.Digest.String(); digest != digestOf(topManifest) {
				data, err = s.fetchByDigest(ctx, manifestsRoute, digest, cached)
				if err != nil {
					return err
				}
			}
			described.Builds[i], err = s.describeBuild(ctx, data, descriptor.Platform, cached)
			return err
		})
	}
	err = group.Wait()
	return described, err
}

// describeBuild fetches the configuration that one build's manifest names, and returns the build. platform comes from
// the index, and is nil if there is none.
func (s *session) describeBuild(
	ctx context.Context, buildManifest []byte, platform *v1.Platform, cached cache,
) (build, error) {
	m, err := parseManifest(buildManifest)
	if err != nil {
		return build{}, s.unusableError(err)
	}
	if m.Config == nil || !m.Config.MediaType.IsConfig() {
		return build{}, s.unusableError(errors.New("it is not a container image"))
	}
	raw, err := s.fetchByDigest(ctx, blobsRoute, m.Config.Digest.String(), cached)
	if err != nil {
		return build{}, err
	}
	file, err := v1.ParseConfigFile(bytes.NewReader(raw))
	if err != nil {
		return build{}, s.unusableError(errors.New("its configuration is malformed"))
	}
	config := file.Config
	described := build{
		Platform: cmp.Or(platform, file.Platform(), &v1.Platform{}).String(), Digest: digestOf(buildManifest),
		Entrypoint: config.Entrypoint, Cmd: config.Cmd, User: config.User, WorkingDir: config.WorkingDir,
		labels: config.Labels, config: configOf(config), configDigest: digestOf(raw), descriptors: m.Layers,
	}
	for _, variable := range config.Env {
		name, _, _ := strings.Cut(variable, "=")
		described.Env = append(described.Env, name)
	}
	for _, layer := range m.Layers {
		described.Layers = append(described.Layers, layer.Digest.String())
	}
	return described, nil
}

// verifyLock fetches a pinned image and checks that the lock file describes it correctly.
func (s *session) verifyLock(ctx context.Context, p pinnedImage, files lock.Files, cached cache) (image, error) {
	topManifest, err := s.fetchByDigest(ctx, manifestsRoute, p.digest, noCache)
	if err != nil {
		return image{}, err
	}
	return s.verifyLockAgainst(ctx, topManifest, p, files, cached)
}

// verifyLockAgainst is like [session.verifyLock], for a manifest that the caller already has.
func (s *session) verifyLockAgainst(
	ctx context.Context, topManifest []byte, p pinnedImage, files lock.Files, cached cache,
) (image, error) {
	described, err := s.describe(ctx, topManifest, cached)
	if err == nil && !described.encodesTo(files[imageFileName]) {
		err = invalidLockError(imageFileName, fmt.Errorf("it is not what %s says of itself", p.reference()))
	}
	return described, err
}

func (s *session) unusableError(cause error) error {
	return remedy.With(fmt.Errorf("%s cannot be run: %w", s.name, cause),
		"Check the server's source, or choose another version")
}
