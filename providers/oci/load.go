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

	"mcpm/spec/lock"
	"mcpm/spec/remedy"
	"mcpm/spec/sorted"
)

// fallbackArch is the architecture that an engine emulates when an image has no build for the machine's
// architecture.
const fallbackArch = "amd64"

// loadIntoEngine loads the image's build for this machine from the cache into the container engine, and returns the
// image ID. Docker and Podman know the registry's digest only for images that they pulled themselves, but the ID is
// also a hash of the content.
func (s *Source) loadIntoEngine(ctx context.Context, p pinnedImage, files lock.Files) (id string, err error) {
	var found cachedBuild
	err = s.cacheFirst(ctx, p, func(registry *session) (err error) {
		found, err = registry.fetchBuild(ctx, p, files, s.cache, runtime.GOARCH, fallbackArch)
		return err
	})
	if err != nil {
		return "", err
	}
	archive, writer := io.Pipe()
	defer func() { _ = archive.Close() }()
	go func() { writer.CloseWithError(found.writeForEngine(writer)) }()
	output, err := s.engine().run(ctx, archive, "load", "--quiet")
	id = regexp.MustCompile(digestPrefix + "[0-9a-f]{64}").FindString(output)
	if err == nil && id == "" {
		err = errors.New("it did not name the image")
	}
	if err != nil {
		return "", remedy.With(fmt.Errorf("%s could not load %s: %w", s.engine().name, p.reference(), err),
			"Check that \"%s info\" works and that it has room", s.engine().name)
	}
	return id, nil
}

// writeForEngine writes an unnamed image in the format of "docker save".
func (b cachedBuild) writeForEngine(w io.Writer) error {
	type savedImage struct {
		Config string
		Layers []string
	}
	listed := savedImage{Config: filepath.Base(b.configFile)}
	for _, layer := range b.layers {
		listed.Layers = append(listed.Layers, filepath.Base(layer))
	}
	index, _ := json.Marshal([]savedImage{listed}) // Encoding strings cannot fail.
	archive := tar.NewWriter(w)
	if err := archive.WriteHeader(&tar.Header{Name: "manifest.json", Mode: 0o644, Size: int64(len(index))}); err != nil {
		return err
	}
	if _, err := archive.Write(index); err != nil {
		return err
	}
	for _, path := range sorted.Union([]string{b.configFile}, b.layers) {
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
