package oci

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"mcpm/providers/container"
	"mcpm/providers/oci/rootfs"
	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/spec/printable"
	"mcpm/spec/remedy"
)

// cachedBuild locates in the cache the files of one build, which is an image for one platform.
type cachedBuild struct {
	config container.Config
	// configFile is the path of the full configuration.
	configFile string
	// layers holds the paths of the verified layers, lowest first.
	layers []string
}

// Unpack fills the empty folder dir with the image's files, under [container.RootDir], and its [container.Config].
// It needs no container engine, and no registry if the image is cached. A layer that differs from the lock is never
// unpacked, and causes a [*source.DigestError].
func (s *Source) Unpack(
	ctx context.Context, pin lock.Pin, files lock.Files, dir string, progress source.Progress,
) (err error) {
	pinned, err := parseLocked(pin, files)
	if err != nil {
		return err
	}
	cached := s.cache
	if cached == noCache {
		// The layers have to be stored somewhere, so a temporary cache is used.
		cached = cache(filepath.Join(dir, "downloads"))
		defer func() { err = errors.Join(err, os.RemoveAll(string(cached))) }()
	}
	var found cachedBuild
	err = s.cacheFirst(ctx, pinned, func(registry *session) (err error) {
		found, err = registry.fetchBuild(ctx, pinned, files, cached, runtime.GOARCH)
		return err
	})
	if err != nil {
		return err
	}
	if err := rootfs.Unpack(ctx, found.layers, filepath.Join(dir, container.RootDir), progress); err != nil {
		// The error may contain a path that the image's author chose, so it is made printable.
		return errors.Join(ctx.Err(), remedy.With(
			fmt.Errorf("cannot unpack %s: %s", pinned.repository, printable.Line(err.Error())),
			"If the disk is not full, choose another version"))
	}
	return found.config.Write(dir)
}

// cacheFirst calls work with only the cache, and calls it again with the registry if something was not cached.
func (s *Source) cacheFirst(ctx context.Context, pinned pinnedImage, work func(*session) error) error {
	if err := work(cacheOnlySession(pinned.repository)); !errors.Is(err, errNotCached) {
		return err
	}
	registry, err := s.open(ctx, pinned.repository)
	if err != nil {
		return err
	}
	return work(registry)
}

// fetchBuild checks the lock against the image, and downloads one build into the cache.
func (s *session) fetchBuild(
	ctx context.Context, pinned pinnedImage, files lock.Files, cached cache, architectures ...string,
) (cachedBuild, error) {
	locked, err := parseImage(files[imageFileName])
	if err != nil {
		return cachedBuild{}, err
	}
	described, err := s.verifyLockAgainst(ctx, []byte(locked.Manifest), pinned, files, cached)
	if err != nil {
		return cachedBuild{}, err
	}
	chosen, found := described.buildFor(architectures...)
	if !found {
		return cachedBuild{}, s.unusableError(fmt.Errorf("it has no build for linux/%s", architectures[0]))
	}
	layers, err := s.fetchLayers(ctx, chosen.descriptors, cached)
	return cachedBuild{config: chosen.config, configFile: cached.path(chosen.configDigest), layers: layers}, err
}

// buildFor returns the build for the first of the architectures that has a build. Among variants, such as amd64/v2
// and amd64/v3, it picks the lowest, which the most processors can run.
func (i image) buildFor(architectures ...string) (chosen build, found bool) {
	for _, architecture := range architectures {
		for _, b := range i.Builds {
			if strings.HasPrefix(b.Platform+"/", "linux/"+architecture+"/") && (!found || b.Platform < chosen.Platform) {
				chosen, found = b, true
			}
		}
		if found {
			break
		}
	}
	return chosen, found
}

func configOf(config v1.Config) container.Config {
	return container.Config{
		Entrypoint: config.Entrypoint, Cmd: config.Cmd, Env: config.Env, WorkingDir: config.WorkingDir,
	}
}
