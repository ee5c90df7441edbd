// Package tgz reads and unpacks the tarballs of npm packages, which are untrusted. It limits their size and keeps
// their files inside the package's folder.
package tgz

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

	"mcpm/providers/npm/pkgspec"
)

// These limits apply to all the tarballs of one dependency tree together.
const (
	MaxTreeSize  = 4 << 30
	maxTreePaths = 500_000
)

// Budget counts the bytes and paths in the tarballs of one tree, and enforces the limits on them.
type Budget struct {
	bytes, paths atomic.Int64
}

func (b *Budget) add(bytes int64, paths int) error {
	// The first comparison keeps a huge size from overflowing the sum.
	if bytes > MaxTreeSize || b.bytes.Add(bytes) > MaxTreeSize {
		return fmt.Errorf("the tree would be larger than %d GiB, the most that mcpm unpacks", MaxTreeSize>>30)
	}
	if b.paths.Add(int64(paths)) > maxTreePaths {
		return fmt.Errorf("the tree would have more than %d files and folders, the most that mcpm unpacks", maxTreePaths)
	}
	return nil
}

// File is a regular file in a tarball.
type File struct {
	// path is a clean, slash-separated path inside the package.
	path       string
	executable bool
	// needsFolder is true if no earlier file was in or below this file's folder.
	needsFolder bool
	content     io.Reader
}

// Walk calls visit for each regular file in a package's tarball. Like npm, it skips links and devices. It returns
// an error for a path that escapes the package's folder.
func Walk(ctx context.Context, tarball io.Reader, budget *Budget, visit func(File) error) error {
	decompressed, err := gzip.NewReader(tarball)
	if err != nil {
		return err
	}
	// The reader has its own limit because the budget does not count extended headers, which can be any size.
	archive := tar.NewReader(io.LimitReader(decompressed, 2*MaxTreeSize))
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
		isFile, newFolders := header.Typeflag == tar.TypeReg && name != ".", 0
		for folder := path.Dir(name); isFile && !folders[folder]; folder = path.Dir(folder) {
			folders[folder] = true
			newFolders++
		}
		if err := budget.add(max(header.Size, 0), 1+newFolders); err != nil {
			return err
		}
		if !isFile {
			continue
		}
		file := File{path: name, executable: header.Mode&0o111 != 0, needsFolder: newFolders > 0, content: archive}
		if err := visit(file); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// pathInPackage removes the tarball's top folder, whatever its name, from an entry's path.
func pathInPackage(name string) (string, error) {
	if len(name) > pkgspec.MaxPathLength {
		return "", fmt.Errorf("the path %.80q is longer than %d bytes, the most that mcpm unpacks", name,
			pkgspec.MaxPathLength)
	}
	slashed := strings.ReplaceAll(name, `\`, "/")
	_, inside, _ := strings.Cut(slashed, "/")
	inside = path.Clean("./" + inside)
	if path.IsAbs(slashed) || slices.Contains(strings.Split(slashed, "/"), "..") || !filepath.IsLocal(inside) {
		return "", fmt.Errorf("the path %q leads out of the package", name)
	}
	return inside, nil
}
