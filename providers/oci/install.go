package oci

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
)

// receiptName is the one file of an installed tree, since the image itself is in the engine's storage.
const receiptName = "image"

// Install checks the image against the lock at its registry, and has the engine
// pull it. Offline, it is enough that the engine has the digest, or the cache the image.
func (s *Source) Install(
	ctx context.Context, pin lock.Pin, files lock.Files, dir string, progress source.Progress,
) error {
	pinned, err := parseLocked(pin, files)
	if err != nil {
		return err
	}
	if !s.offline {
		registry, err := s.open(ctx, pinned.repository)
		if err != nil {
			return err
		}
		if _, err := registry.confirm(ctx, pinned, files, noCache); err != nil {
			return err
		}
	}
	image, err := s.provide(ctx, pinned, files, pinned.reference())
	if err != nil {
		return err
	}
	if progress != nil {
		progress(1, 1)
	}
	return os.WriteFile(filepath.Join(dir, receiptName), []byte(image+"\n"), 0o644)
}

// EngineImage returns what the engine knows an installed tree's image as: the
// reference that it pulled, or the id of what it loaded.
func EngineImage(tree string) (string, error) {
	receipt, err := os.ReadFile(filepath.Join(tree, receiptName))
	return strings.TrimSpace(string(receipt)), err
}

// Present reports whether the engine has a tree's image, which a prune may have taken since it was installed.
func (s *Source) Present(ctx context.Context, tree string) bool {
	image, err := EngineImage(tree)
	return err == nil && s.engine().has(ctx, image)
}

// Restore gives the engine a tree's image again, unless it is present. It
// reports whether the engine then knows the image as the tree does.
func (s *Source) Restore(ctx context.Context, pin lock.Pin, files lock.Files, tree string) (same bool, err error) {
	pinned, err := parseLocked(pin, files)
	if err != nil {
		return false, err
	}
	known, err := EngineImage(tree)
	if err != nil {
		return false, err
	}
	image, err := s.provide(ctx, pinned, files, known)
	return image == known, err
}

// provide returns what the engine knows the image as, once it has it.
func (s *Source) provide(ctx context.Context, p pinned, files lock.Files, known string) (string, error) {
	switch {
	case s.engine().path == "":
		return "", remedy.With(fmt.Errorf("%s is an image, and neither docker nor podman is on the PATH", p.repository),
			"Install one of them and try again")
	case s.engine().has(ctx, known):
		return known, nil
	case s.offline:
		return s.load(ctx, p, files)
	}
	if _, err := s.engine().ask(ctx, nil, "pull", "--quiet", p.reference()); err != nil {
		return "", remedy.With(fmt.Errorf("%s could not pull %s: %w", s.engine().name, p.reference(), err),
			"Check that \"%s info\" works and that it can reach the registry", s.engine().name)
	}
	return p.reference(), nil
}
