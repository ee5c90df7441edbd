package oci

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"mcpm/providers/source"
	"mcpm/spec/lock"
)

// receiptName is the one file of an installed tree, since the image itself is in the engine's storage.
const receiptName = "image"

// Install checks the image against the lock at its registry, and has the engine
// pull it. Offline, it is enough that the engine has the digest.
func (s *Source) Install(ctx context.Context, pin lock.Pin, files lock.Files, dir string, progress source.Progress) error {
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
	if err := s.Pull(ctx, pin); err != nil {
		return err
	}
	if progress != nil {
		progress(1, 1)
	}
	return os.WriteFile(filepath.Join(dir, receiptName), []byte(pinned.reference()+"\n"), 0o644)
}

// Present reports whether the engine has the image, which a prune may have taken since it was installed.
func (s *Source) Present(ctx context.Context, pin lock.Pin) bool {
	pinned, err := parsePin(pin)
	return err == nil && s.engine().run(ctx, "image", "inspect", pinned.reference()) == nil
}

// Pull has the engine fetch the image by digest, unless it is present.
func (s *Source) Pull(ctx context.Context, pin lock.Pin) error {
	pinned, err := parsePin(pin)
	switch {
	case err != nil:
		return err
	case s.engine().path == "":
		return fmt.Errorf("%s is an image, and neither docker nor podman is on the PATH\nInstall one of them and try again", pinned.repository)
	case s.Present(ctx, pin):
		return nil
	case s.offline:
		return fmt.Errorf("pulling %s: %w", pinned.reference(), source.ErrOffline)
	}
	if err := s.engine().run(ctx, "pull", "--quiet", pinned.reference()); err != nil {
		return fmt.Errorf("%[1]s could not pull %[2]s: %[3]w\nCheck that \"%[1]s info\" works and that it can reach the registry", s.engine().name, pinned.reference(), err)
	}
	return nil
}
