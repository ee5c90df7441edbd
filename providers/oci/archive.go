package oci

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/zstd"

	"mcpm/providers/source"
)

const (
	gzipMagic = "\x1f\x8b\x08"
	zstdMagic = "\x28\xb5\x2f\xfd"
)

// applyLayers makes the folder dir, and lays each archive over those before it.
func applyLayers(ctx context.Context, layers []string, dir string, progress source.Progress) error {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	tree := newRootfs(root)
	for i, layer := range layers {
		tree.startLayer()
		if err := readLayer(ctx, layer, tree.apply); err != nil {
			return fmt.Errorf("layer %d: %w", i+1, err)
		}
		if progress != nil {
			progress(i+1, len(layers))
		}
	}
	return nil
}

func readLayer(ctx context.Context, path string, visit func(*tar.Header, io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	plain, err := decompress(bufio.NewReaderSize(file, copyBufferSize))
	if err != nil {
		return err
	}
	defer plain.Close()
	for archive := tar.NewReader(plain); ctx.Err() == nil; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := visit(header, archive); err != nil {
			return fmt.Errorf("%.200q: %w", header.Name, err)
		}
	}
	return ctx.Err()
}

// decompress goes by the content, as engines do, since media types are often wrong.
func decompress(layer *bufio.Reader) (io.ReadCloser, error) {
	// A layer too short to tell is left for tar to judge.
	start, _ := layer.Peek(len(zstdMagic))
	switch {
	case bytes.HasPrefix(start, []byte(gzipMagic)):
		return gzip.NewReader(layer)
	case bytes.HasPrefix(start, []byte(zstdMagic)):
		decoder, err := zstd.NewReader(layer)
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	return io.NopCloser(layer), nil
}
