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

	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/spec/printable"
)

// RootDir is the folder of an unpacked tree that holds the image's files.
const RootDir = "rootfs"

// parts is what the build for this machine is made of.
type parts struct {
	config Config
	// layers names files that have passed their digests, lowest first.
	layers []string
}

// Unpack fills the empty folder dir with the image's files, in [RootDir], and
// its [Config]. It needs no engine, and no registry for what is in the cache.
// Bytes other than the locked ones are a [*source.DigestError], and are never unpacked.
func (s *Source) Unpack(ctx context.Context, pin lock.Pin, files lock.Files, dir string, progress source.Progress) (err error) {
	pinned, err := parseLocked(pin, files)
	if err != nil {
		return err
	}
	known := s.cache
	if known == noCache {
		known = cache(filepath.Join(dir, "downloads"))
		defer func() { err = errors.Join(err, os.RemoveAll(string(known))) }()
	}
	registry := disconnected(pinned.repository)
	found, err := registry.gather(ctx, pinned, files, known)
	if errors.Is(err, errNotCached) {
		if registry, err = s.open(ctx, pinned.repository); err == nil {
			found, err = registry.gather(ctx, pinned, files, known)
		}
	}
	if err != nil {
		return err
	}
	if err := applyLayers(ctx, found.layers, filepath.Join(dir, RootDir), progress); err != nil {
		// The error may hold a path that the image's author chose.
		return errors.Join(ctx.Err(), fmt.Errorf("cannot unpack %s: %s\nIf the disk is not full, choose another version", pinned.repository, printable.Line(err.Error())))
	}
	return found.config.write(dir)
}

// gather checks the lock against the image, and brings this machine's build into the cache.
func (s *session) gather(ctx context.Context, p pinned, files lock.Files, known cache) (parts, error) {
	locked, err := parseImage(files[fileName])
	if err != nil {
		return parts{}, err
	}
	described, err := s.confirmManifest(ctx, []byte(locked.Manifest), p, files, known)
	if err != nil {
		return parts{}, err
	}
	chosen, found := described.buildFor(runtime.GOARCH)
	if !found {
		return parts{}, s.unusable(fmt.Errorf("it has no build for linux/%s", runtime.GOARCH))
	}
	layers, err := s.fetchLayers(ctx, chosen.descriptors, known)
	return parts{config: chosen.config, layers: layers}, err
}

// buildFor prefers the lowest variant of an architecture, which every such processor runs.
func (i image) buildFor(architecture string) (chosen build, found bool) {
	for _, b := range i.Builds {
		if strings.HasPrefix(b.Platform+"/", "linux/"+architecture+"/") && (!found || b.Platform < chosen.Platform) {
			chosen, found = b, true
		}
	}
	return chosen, found
}

func configOf(config v1.Config) Config {
	return Config{Entrypoint: config.Entrypoint, Cmd: config.Cmd, Env: config.Env, WorkingDir: config.WorkingDir}
}
