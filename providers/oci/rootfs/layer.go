// Package rootfs unpacks the layers of a container image, which are untrusted, into one root folder.
package rootfs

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

// MaxSize limits the total size of an image's layers, both compressed and unpacked.
const MaxSize = 16 << 30

// ErrTooLarge is the error for an image that exceeds the limit on its size.
var ErrTooLarge = fmt.Errorf("it is larger than %d GiB, the most that mcpm unpacks", MaxSize>>30)

// Unpack creates the folder dir, and applies the layer archives at the given paths to it in order.
func Unpack(ctx context.Context, layers []string, dir string, progress source.Progress) error {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	tree := newBuilder(root)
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

// readLayer calls visit for each entry of the layer archive at path.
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

// decompress detects the compression from the content, as container engines do, because media types are often wrong.
func decompress(layer *bufio.Reader) (io.ReadCloser, error) {
	// If the layer is too short to peek at, the tar reader reports the error.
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
