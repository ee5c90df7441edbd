// Package wheelfile reads Python wheels, which are untrusted zip files. It checks their paths and sizes, reads
// their metadata and console scripts, and repacks them for uv.
package wheelfile

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/providers/pypi/pkgname"
)

// maxTreeSize and maxTreePaths apply to all the wheels of one tree together. MaxMetadataSize applies to a metadata
// file that is read into memory.
const (
	maxTreeSize     = 4 << 30
	maxTreePaths    = 500_000
	maxPathLength   = 1024
	MaxMetadataSize = 16 << 20
)

// Size is the unpacked size of one or more wheels.
type Size struct {
	bytes uint64
	paths int
}

// Add adds more to the size, and returns an error if the sum exceeds the limits.
func (s *Size) Add(more Size) error {
	// The check of more.bytes below catches a size so huge that the sum overflows.
	s.bytes += more.bytes
	if more.bytes > maxTreeSize || s.bytes > maxTreeSize {
		return fmt.Errorf("the tree would be larger than %d GiB, the most that mcpm unpacks", maxTreeSize>>30)
	}
	s.paths += more.paths
	if s.paths > maxTreePaths {
		return fmt.Errorf("the tree would have more than %d files and folders, the most that mcpm unpacks", maxTreePaths)
	}
	return nil
}

// Archive is a wheel that has been checked: its files stay inside its folder and within the limits. The sizes that
// it declares can be trusted, because archive/zip fails on a file that is larger than declared.
type Archive struct {
	files []*zip.File
	Size  Size
	// info holds the files of the .dist-info folder, by name.
	info    map[string]*zip.File
	Scripts Scripts
}

// Open reads a wheel's list of files, and rejects a wheel that is unsafe to unpack.
func Open(content io.ReaderAt, size int64) (*Archive, error) {
	zipped, err := zip.NewReader(content, size)
	if err != nil {
		return nil, err
	}
	a := &Archive{info: map[string]*zip.File{}}
	seenPaths := map[string]bool{".": true}
	for _, f := range zipped.File {
		if err := a.addFile(f, seenPaths); err != nil {
			return nil, err
		}
	}
	if a.info["METADATA"] == nil {
		return nil, errors.New("it has no METADATA")
	}
	entryPoints, err := a.ReadInfo("entry_points.txt")
	if err != nil {
		return nil, err
	}
	a.Scripts, err = ParseScripts(string(entryPoints))
	if err != nil {
		return nil, err
	}
	for _, f := range a.files {
		a.Scripts.addFile(f.Name)
	}
	return a, nil
}

// addFile checks a file and adds it to the archive. It records the file's path and parent folders in seenPaths.
func (a *Archive) addFile(f *zip.File, seenPaths map[string]bool) error {
	name, isFolder := strings.CutSuffix(f.Name, "/")
	switch {
	case len(name) > maxPathLength:
		return fmt.Errorf("the path %.80q is longer than %d bytes, the most that mcpm unpacks", name, maxPathLength)
	case !fs.ValidPath(name) || !filepath.IsLocal(name) || strings.ContainsAny(name, "\\\x00"):
		return fmt.Errorf("the path %q leads out of the package", f.Name)
	case isFolder:
		return nil
	case replacesInterpreter(name):
		return fmt.Errorf("its file %q would replace the interpreter", name)
	case seenPaths[name]:
		return fmt.Errorf("it holds %q twice", name)
	}
	if folder, base, _ := strings.Cut(name, "/"); strings.HasSuffix(folder, ".dist-info") {
		if a.info[base] != nil {
			return errors.New("it has several .dist-info folders")
		}
		a.info[base] = f
	}
	added := Size{bytes: f.UncompressedSize64}
	for ; !seenPaths[name]; name = path.Dir(name) {
		seenPaths[name] = true
		added.paths++
	}
	a.files = append(a.files, f)
	return a.Size.Add(added)
}

// replacesInterpreter reports whether a file could be installed over one of the virtual environment's symlinks to
// Python. Those are the only paths in the environment that point outside it.
func replacesInterpreter(name string) bool {
	name = strings.ToLower(name)
	folder, _, _ := strings.Cut(name, "/")
	// The version and the suffixes t and w are removed, as in python3.13t and pythonw.exe.
	program := strings.TrimRight(strings.TrimSuffix(path.Base(name), ".exe"), pkgname.Digits+".tw")
	return strings.HasSuffix(folder, ".data") && slices.Contains([]string{"scripts", "bin"}, path.Base(path.Dir(name))) &&
		slices.Contains([]string{"python", "pypy", "graalpy"}, program)
}

// ReadInfo returns a file of the .dist-info folder, or no data if the wheel lacks the file.
func (a *Archive) ReadInfo(name string) ([]byte, error) {
	f := a.info[name]
	if f == nil {
		return nil, nil
	}
	if f.UncompressedSize64 > MaxMetadataSize {
		return nil, fmt.Errorf("its %s is larger than %d MiB, the most that mcpm reads", name, MaxMetadataSize>>20)
	}
	content, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}

// Repack writes the files as a new, uncompressed archive. A crafted zip file can show different files to different
// readers, so uv gets only the files that mcpm checked, and no symlinks.
func (a *Archive) Repack(to io.Writer) error {
	packed := zip.NewWriter(to)
	for _, f := range a.files {
		if err := copyUncompressed(packed, f); err != nil {
			return fmt.Errorf("unpacking %q: %w", f.Name, err)
		}
	}
	return packed.Close()
}

func copyUncompressed(packed *zip.Writer, f *zip.File) error {
	const utf8Name = 0x800 // This flag says that the file's name is UTF-8.
	header := &zip.FileHeader{
		Name: f.Name, Flags: utf8Name, Method: zip.Store,
		CRC32: f.CRC32, CompressedSize64: f.UncompressedSize64, UncompressedSize64: f.UncompressedSize64,
	}
	header.SetMode(0o644 | f.Mode()&0o111)
	to, err := packed.CreateRaw(header)
	if err != nil {
		return err
	}
	content, err := f.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(to, content)
	return err
}
