package oci

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"mcpm/providers/container"
	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
)

// Install checks the lock against the registry, and makes the container engine pull the image. It writes only the
// engine's name for the image into dir. Offline, it succeeds if the engine or the cache already has the image.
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
		if _, err := registry.verifyLock(ctx, pinned, files, noCache); err != nil {
			return err
		}
	}
	image, err := s.ensureInEngine(ctx, pinned, files, pinned.reference())
	if err != nil {
		return err
	}
	if progress != nil {
		progress(1, 1)
	}
	return os.WriteFile(filepath.Join(dir, container.ReceiptName), []byte(image+"\n"), 0o644)
}

// Present reports whether the engine still has the image that [Source.Install] recorded in the folder tree. A prune
// may have removed the image since the install.
func (s *Source) Present(ctx context.Context, tree string) bool {
	image, err := container.EngineImage(tree)
	return err == nil && s.engine().has(ctx, image)
}

// Restore pulls or loads the image again if the engine lacks it. It reports whether the engine's name for the image
// still equals the name recorded in the folder tree.
func (s *Source) Restore(ctx context.Context, pin lock.Pin, files lock.Files, tree string) (sameName bool, err error) {
	pinned, err := parseLocked(pin, files)
	if err != nil {
		return false, err
	}
	recordedName, err := container.EngineImage(tree)
	if err != nil {
		return false, err
	}
	image, err := s.ensureInEngine(ctx, pinned, files, recordedName)
	return image == recordedName, err
}

// ensureInEngine pulls or loads the image unless the engine already has it under the name recordedName. It returns the
// engine's name for the image.
func (s *Source) ensureInEngine(
	ctx context.Context, pinned pinnedImage, files lock.Files, recordedName string,
) (string, error) {
	switch {
	case s.engine().path == "":
		return "", remedy.With(
			fmt.Errorf("%s is an image, and neither docker nor podman is on the PATH", pinned.repository),
			"Install one of them and try again")
	case s.engine().has(ctx, recordedName):
		return recordedName, nil
	case s.offline:
		return s.loadIntoEngine(ctx, pinned, files)
	}
	if _, err := s.engine().run(ctx, nil, "pull", "--quiet", pinned.reference()); err != nil {
		return "", remedy.With(fmt.Errorf("%s could not pull %s: %w", s.engine().name, pinned.reference(), err),
			"Check that \"%s info\" works and that it can reach the registry", s.engine().name)
	}
	return pinned.reference(), nil
}
