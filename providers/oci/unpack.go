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
	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/spec/printable"
	"mcpm/spec/remedy"
)

// parts is what the build for this machine is made of.
type parts struct {
	config container.Config
	// configFile is the whole configuration, in the cache.
	configFile string
	// layers names files that have passed their digests, lowest first.
	layers []string
}

// Unpack fills the empty folder dir with the image's files, in [RootDir], and
// its [Config]. It needs no engine, and no registry for what is in the cache.
// Bytes other than the locked ones are a [*source.DigestError], and are never unpacked.
func (s *Source) Unpack(
	ctx context.Context, pin lock.Pin, files lock.Files, dir string, progress source.Progress,
) (err error) {
	pinned, err := parseLocked(pin, files)
	if err != nil {
		return err
	}
	known := s.cache
	if known == noCache {
		known = cache(filepath.Join(dir, "downloads"))
		defer func() { err = errors.Join(err, os.RemoveAll(string(known))) }()
	}
	var found parts
	err = s.cacheFirst(ctx, pinned, func(registry *session) (err error) {
		found, err = registry.gather(ctx, pinned, files, known, runtime.GOARCH)
		return err
	})
	if err != nil {
		return err
	}
	if err := applyLayers(ctx, found.layers, filepath.Join(dir, container.RootDir), progress); err != nil {
		// The error may hold a path that the image's author chose.
		return errors.Join(ctx.Err(), remedy.With(
			fmt.Errorf("cannot unpack %s: %s", pinned.repository, printable.Line(err.Error())),
			"If the disk is not full, choose another version"))
	}
	return found.config.Write(dir)
}

// cacheFirst calls work with the cache alone, and again with the registry if that was not enough.
func (s *Source) cacheFirst(ctx context.Context, p pinned, work func(*session) error) error {
	if err := work(disconnected(p.repository)); !errors.Is(err, errNotCached) {
		return err
	}
	registry, err := s.open(ctx, p.repository)
	if err != nil {
		return err
	}
	return work(registry)
}

// gather checks the lock against the image, and brings a build into the cache.
func (s *session) gather(
	ctx context.Context, p pinned, files lock.Files, known cache, architectures ...string,
) (parts, error) {
	locked, err := parseImage(files[fileName])
	if err != nil {
		return parts{}, err
	}
	described, err := s.confirmManifest(ctx, []byte(locked.Manifest), p, files, known)
	if err != nil {
		return parts{}, err
	}
	chosen, found := described.buildFor(architectures...)
	if !found {
		return parts{}, s.unusable(fmt.Errorf("it has no build for linux/%s", architectures[0]))
	}
	layers, err := s.fetchLayers(ctx, chosen.descriptors, known)
	return parts{config: chosen.config, configFile: known.path(chosen.configDigest), layers: layers}, err
}

// buildFor takes the first architecture that has a build, and of that the
// lowest variant, which every such processor runs.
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
	return container.Config{Entrypoint: config.Entrypoint, Cmd: config.Cmd, Env: config.Env, WorkingDir: config.WorkingDir}
}
