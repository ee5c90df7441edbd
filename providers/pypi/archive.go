package pypi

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
)

// The limits on one unpacked tree, and on what is read into memory.
const (
	maxTreeSize     = 4 << 30
	maxTreePaths    = 500_000
	maxPathLength   = 1024
	maxMetadataSize = 16 << 20
)

// extent is how much an archive unpacks to.
type extent struct {
	bytes uint64
	paths int
}

func (e *extent) add(more extent) error {
	// The first test keeps a huge size from overflowing the sum.
	e.bytes += more.bytes
	if more.bytes > maxTreeSize || e.bytes > maxTreeSize {
		return fmt.Errorf("the tree would be larger than %d GiB, the most that mcpm unpacks", maxTreeSize>>30)
	}
	e.paths += more.paths
	if e.paths > maxTreePaths {
		return fmt.Errorf("the tree would have more than %d files and folders, the most that mcpm unpacks", maxTreePaths)
	}
	return nil
}

// archive is a wheel whose files stay inside its folder and within the limits.
// The sizes that it declares can be trusted: archive/zip fails a file that has more.
type archive struct {
	files  []*zip.File
	extent extent
	// info has the files directly in the .dist-info folder, by name.
	info    map[string]*zip.File
	scripts scripts
}

func openArchive(content io.ReaderAt, size int64) (*archive, error) {
	zipped, err := zip.NewReader(content, size)
	if err != nil {
		return nil, err
	}
	a := &archive{info: map[string]*zip.File{}}
	taken := map[string]bool{".": true}
	for _, f := range zipped.File {
		if err := a.admit(f, taken); err != nil {
			return nil, err
		}
	}
	if a.info["METADATA"] == nil {
		return nil, errors.New("it has no METADATA")
	}
	entryPoints, err := a.readInfo("entry_points.txt")
	if err != nil {
		return nil, err
	}
	a.scripts, err = parseScripts(string(entryPoints))
	return a, err
}

// admit adds a file to the archive, and its path and folders to taken.
func (a *archive) admit(f *zip.File, taken map[string]bool) error {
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
	case taken[name]:
		return fmt.Errorf("it holds %q twice", name)
	}
	if folder, base, _ := strings.Cut(name, "/"); strings.HasSuffix(folder, ".dist-info") {
		if a.info[base] != nil {
			return errors.New("it has several .dist-info folders")
		}
		a.info[base] = f
	}
	added := extent{bytes: f.UncompressedSize64}
	for ; !taken[name]; name = path.Dir(name) {
		taken[name] = true
		added.paths++
	}
	a.files = append(a.files, f)
	return a.extent.add(added)
}

// replacesInterpreter reports whether a file could be installed over one of the
// environment's links to Python, the only paths in it that lead outside.
func replacesInterpreter(name string) bool {
	name = strings.ToLower(name)
	folder, _, _ := strings.Cut(name, "/")
	program := strings.TrimRight(strings.TrimSuffix(path.Base(name), ".exe"), digits+".tw")
	return strings.HasSuffix(folder, ".data") && slices.Contains([]string{"scripts", "bin"}, path.Base(path.Dir(name))) &&
		slices.Contains([]string{"python", "pypy", "graalpy"}, program)
}

// readInfo returns a file of the .dist-info folder, or nothing if there is none.
func (a *archive) readInfo(name string) ([]byte, error) {
	f := a.info[name]
	if f == nil {
		return nil, nil
	}
	if f.UncompressedSize64 > maxMetadataSize {
		return nil, fmt.Errorf("its %s is larger than %d MiB, the most that mcpm reads", name, maxMetadataSize>>20)
	}
	content, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}

// repack writes the files as a new, uncompressed archive. A zip file can be
// made to show one reader other files than the next; this one holds only what
// was checked, and no links.
func (a *archive) repack(to io.Writer) error {
	packed := zip.NewWriter(to)
	for _, f := range a.files {
		if err := copyUncompressed(packed, f); err != nil {
			return fmt.Errorf("unpacking %q: %w", f.Name, err)
		}
	}
	return packed.Close()
}

func copyUncompressed(packed *zip.Writer, f *zip.File) error {
	const utf8Name = 0x800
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
