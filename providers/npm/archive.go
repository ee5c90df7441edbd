package npm

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
)

// The limits on one unpacked tree.
const (
	maxTreeSize   = 4 << 30
	maxTreePaths  = 500_000
	maxPathLength = 1024
)

// budget counts what the tarballs of one tree hold, whether or not it is unpacked.
type budget struct {
	bytes, paths atomic.Int64
}

func (b *budget) spend(bytes int64, paths int) error {
	// The first test keeps a huge size from overflowing the sum.
	if bytes > maxTreeSize || b.bytes.Add(bytes) > maxTreeSize {
		return fmt.Errorf("the tree would be larger than %d GiB, the most that mcpm unpacks", maxTreeSize>>30)
	}
	if b.paths.Add(int64(paths)) > maxTreePaths {
		return fmt.Errorf("the tree would have more than %d files and folders, the most that mcpm unpacks", maxTreePaths)
	}
	return nil
}

// archivedFile is a regular file in a tarball.
type archivedFile struct {
	// path is inside the package, clean, and has slashes.
	path       string
	executable bool
	// newFolder says that no earlier file was in or below the same folder.
	newFolder bool
	content   io.Reader
}

// readArchive visits the regular files of a package's tarball. As npm does, it
// passes over links and devices. It refuses a path that leads out of the package.
func readArchive(ctx context.Context, tarball io.Reader, spent *budget, visit func(archivedFile) error) error {
	decompressed, err := gzip.NewReader(tarball)
	if err != nil {
		return err
	}
	// The budget does not see extended headers, of which there can be any number.
	archive := tar.NewReader(io.LimitReader(decompressed, 2*maxTreeSize))
	folders := map[string]bool{".": true}
	for ctx.Err() == nil {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		name, err := pathInPackage(header.Name)
		if err != nil {
			return err
		}
		isFile, added := header.Typeflag == tar.TypeReg && name != ".", 0
		for folder := path.Dir(name); isFile && !folders[folder]; folder = path.Dir(folder) {
			folders[folder] = true
			added++
		}
		if err := spent.spend(max(header.Size, 0), 1+added); err != nil {
			return err
		}
		if !isFile {
			continue
		}
		if err := visit(archivedFile{
			path: name, executable: header.Mode&0o111 != 0, newFolder: added > 0, content: archive,
		}); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// pathInPackage drops the tarball's top folder, whatever that is called.
func pathInPackage(name string) (string, error) {
	if len(name) > maxPathLength {
		return "", fmt.Errorf("the path %.80q is longer than %d bytes, the most that mcpm unpacks", name, maxPathLength)
	}
	slashed := strings.ReplaceAll(name, `\`, "/")
	_, inside, _ := strings.Cut(slashed, "/")
	inside = path.Clean("./" + inside)
	if path.IsAbs(slashed) || slices.Contains(strings.Split(slashed, "/"), "..") || !filepath.IsLocal(inside) {
		return "", fmt.Errorf("the path %q leads out of the package", name)
	}
	return inside, nil
}
