package oci

import (
	"archive/tar"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"

	"mcpm/spec/lock"
	"mcpm/spec/remedy"
)

// emulated is the architecture that an engine falls back on where an image has no build for its own.
const emulated = "amd64"

// load hands the engine this machine's build from the cache, and returns the id
// that it gives it. An engine knows a registry's digest only for what it has
// pulled itself; the id is a hash of the content too.
func (s *Source) load(ctx context.Context, p pinned, files lock.Files) (id string, err error) {
	var found parts
	err = s.cacheFirst(ctx, p, func(registry *session) (err error) {
		found, err = registry.gather(ctx, p, files, s.cache, runtime.GOARCH, emulated)
		return err
	})
	if err != nil {
		return "", err
	}
	archive, to := io.Pipe()
	defer func() { _ = archive.Close() }()
	go func() { to.CloseWithError(found.writeForEngine(to)) }()
	said, err := s.engine().ask(ctx, archive, "load", "--quiet")
	id = regexp.MustCompile(digestPrefix + "[0-9a-f]{64}").FindString(said)
	if err == nil && id == "" {
		err = errors.New("it did not name the image")
	}
	if err != nil {
		return "", remedy.With(fmt.Errorf("%s could not load %s: %w", s.engine().name, p.reference(), err),
			"Check that \"%s info\" works and that it has room", s.engine().name)
	}
	return id, nil
}

// writeForEngine writes what "docker save" would, for an image without a name.
func (p parts) writeForEngine(to io.Writer) error {
	type listing struct {
		Config string
		Layers []string
	}
	listed := listing{Config: filepath.Base(p.configFile)}
	for _, layer := range p.layers {
		listed.Layers = append(listed.Layers, filepath.Base(layer))
	}
	index, _ := json.Marshal([]listing{listed}) // Strings always encode.
	archive := tar.NewWriter(to)
	if err := archive.WriteHeader(&tar.Header{Name: "manifest.json", Mode: 0o644, Size: int64(len(index))}); err != nil {
		return err
	}
	if _, err := archive.Write(index); err != nil {
		return err
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(append([]string{p.configFile}, p.layers...)))) {
		if err := addFile(archive, path); err != nil {
			return err
		}
	}
	return archive.Close()
}

func addFile(archive *tar.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := archive.WriteHeader(&tar.Header{Name: info.Name(), Mode: 0o644, Size: info.Size()}); err != nil {
		return err
	}
	_, err = io.Copy(archive, file)
	return err
}
