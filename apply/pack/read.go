package pack

import (
	"archive/tar"
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"mcpm/plan/change"
	"mcpm/plan/workspace"
	"mcpm/providers/disk"
	"mcpm/providers/oci"
	"mcpm/providers/source"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/remedy"
)

// Unpacked is the result of reading a pack.
type Unpacked struct {
	FormatVersion int `json:"format_version"`
	// Servers names the servers that can now be installed offline.
	Servers  []string `json:"servers"`
	Archives int      `json:"archives"`
	Bytes    int64    `json:"bytes"`
	// Ignored counts the entries that the lock does not name for this platform.
	Ignored int `json:"ignored"`
	// Missing lists the archives that the lock names and that are in neither the pack nor the cache.
	Missing []MissingArchive `json:"missing"`
}

// MissingArchive is a required archive that is not available.
type MissingArchive struct {
	Address addr.Address `json:"address"`
	Archive string       `json:"archive"`
}

// Read copies the archives that the checkout's lock names for this machine from a pack into the cache. The origin
// is a file or an oci: address. An archive appears in the cache only after its hash is verified.
func Read(ctx context.Context, ws *workspace.Workspace, origin string) (Unpacked, error) {
	servers, needs, err := neededArchives(ctx, ws, []source.Platform{source.ThisPlatform()})
	if err != nil {
		return Unpacked{}, err
	}
	pack, err := openPack(ctx, ws, origin)
	if err != nil {
		return Unpacked{}, err
	}
	defer pack.Close()
	_, done := ws.Track("unpacking")
	defer done()
	r := reader{
		origin: origin, toExtract: map[string][]neededArchive{}, cached: map[string]bool{}, neededNames: map[string]bool{},
		Unpacked: Unpacked{FormatVersion: change.FormatVersion, Servers: servers, Missing: []MissingArchive{}},
	}
	if err := r.addNeeded(needs); err != nil {
		return Unpacked{}, err
	}
	archive := tar.NewReader(bufio.NewReaderSize(http.MaxBytesReader(nil, pack, maxSize), 64<<10))
	if err := r.decode(ctx, archive); err != nil {
		return Unpacked{}, err
	}
	r.findMissing()
	return r.Unpacked, nil
}

func openPack(ctx context.Context, ws *workspace.Workspace, origin string) (io.ReadCloser, error) {
	if oci.IsAddress(origin) {
		const reading = true
		address, err := oci.ParsePackAddress(origin, reading)
		if err != nil {
			return nil, err
		}
		return ws.Sources.Images().OpenPack(ctx, address)
	}
	file, err := os.Open(origin)
	if err != nil {
		return nil, remedy.With(fmt.Errorf("cannot read the pack: %w", err),
			"Give a file that \"mcpm store pack\" wrote, or oci:HOST/NAME:TAG")
	}
	return file, nil
}

// reader is the state of one call to [Read].
type reader struct {
	Unpacked
	origin string
	// toExtract holds the archives that are not cached yet, keyed by their name in a pack.
	toExtract map[string][]neededArchive
	// cached holds the paths of the archives that are in the cache.
	cached map[string]bool
	// neededNames holds the name in a pack of every needed archive, whether or not it is cached already.
	neededNames map[string]bool
}

// addNeeded notes that archives must be extracted. For an archive that is already cached, it does so instead for the
// archive's parts, which are the further archives whose hashes it holds.
func (r *reader) addNeeded(needs []neededArchive) error {
	for _, needed := range needs {
		r.neededNames[needed.entryName()] = true
		if !r.cached[needed.Path] && needed.copyCached(io.Discard) != nil {
			r.toExtract[needed.entryName()] = append(r.toExtract[needed.entryName()], needed)
			continue
		}
		r.cached[needed.Path] = true
		parts, err := needed.parts()
		if err != nil {
			return err
		}
		if err := r.addNeeded(parts); err != nil {
			return err
		}
	}
	return nil
}

// readHeader reads a pack's first entry, and fails unless it is a header in a format that this mcpm knows.
func readHeader(archive *tar.Reader, origin string) error {
	first, err := archive.Next()
	if err != nil || first.Name != headerName || first.Size > maxHeaderSize {
		return remedy.With(fmt.Errorf("%s is not a pack", origin),
			"Give a file that \"mcpm store pack\" wrote; if it was compressed since, decompress it")
	}
	data, err := io.ReadAll(archive)
	if err != nil {
		return damagedError(origin, err)
	}
	_, err = headerFormat.Decode(disk.Snapshot{Path: origin, Content: disk.Present(data)})
	return err
}

// decode reads a whole pack, and extracts the entries that are needed.
func (r *reader) decode(ctx context.Context, archive *tar.Reader) error {
	if err := readHeader(archive, r.origin); err != nil {
		return err
	}
	for range maxEntries {
		entry, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil || ctx.Err() != nil:
			return damagedError(r.origin, cmp.Or(err, ctx.Err()))
		case entry.Size > maxSize:
			return damagedError(r.origin, &http.MaxBytesError{Limit: maxSize})
		case entry.Typeflag != tar.TypeReg || !r.neededNames[entry.Name]:
			r.Ignored++
		case r.toExtract[entry.Name] != nil:
			if err := r.extract(ctx, entry, archive); err != nil {
				return err
			}
		}
	}
	return remedy.With(fmt.Errorf("%s has more than %d entries, the most that mcpm reads", r.origin, maxEntries),
		"Make it again with \"mcpm store pack\"")
}

var errWrongHash = errors.New("the entry does not have the archive's hash")

// extract saves a pack entry in the cache. The path comes from the lock, never from the pack.
func (r *reader) extract(ctx context.Context, entry *tar.Header, content io.Reader) error {
	needs := r.toExtract[entry.Name]
	first, err := needs[0], errWrongHash
	if entry.Size <= first.Limit {
		err = first.save(ctx, content)
	}
	switch _, isFileError := errors.AsType[*fs.PathError](err); {
	case errors.Is(err, errWrongHash):
		return finding.Refusal(finding.DigestMismatch, first.server,
			fmt.Sprintf("%s holds other bytes for %s than the lock names", r.origin, first.Name),
			`These are not the bytes that were reviewed, so they were not kept. `+
				`Copy the pack again, or make a new one with "mcpm store pack".`)
	case isFileError:
		return disk.Advise(fmt.Errorf("cannot unpack %s: %w", first.Name, err))
	case err != nil:
		return damagedError(r.origin, err)
	}
	r.cached[first.Path] = true
	r.Archives, r.Bytes = r.Archives+1, r.Bytes+entry.Size
	delete(r.toExtract, entry.Name)
	return r.addNeeded(needs)
}

// save writes the archive to the cache. It skips fsync, because an install verifies the file again.
func (n neededArchive) save(ctx context.Context, content io.Reader) error {
	dir := filepath.Dir(n.Path)
	if err := os.MkdirAll(dir, disk.Private.Dir); err != nil {
		return err
	}
	return writeAtomically(dir, n.Path, disk.Private.File, func(file *os.File) error {
		matches, err := n.copyAndVerify(cancellableWriter{ctx, file}, content)
		if err == nil && !matches {
			return errWrongHash
		}
		return err
	})
}

// findMissing reports the archives that the pack lacked, and drops their servers from the result.
func (r *reader) findMissing() {
	for _, needed := range slices.Concat(slices.Collect(maps.Values(r.toExtract))...) {
		r.Missing = append(r.Missing, MissingArchive{Address: needed.server, Archive: needed.Name})
		r.Servers = slices.DeleteFunc(r.Servers, func(name string) bool { return name == needed.server.Name() })
	}
	slices.SortFunc(r.Missing, func(a, b MissingArchive) int {
		return cmp.Or(addr.Compare(a.Address, b.Address), cmp.Compare(a.Archive, b.Archive))
	})
	r.Missing = slices.Compact(r.Missing)
}

func damagedError(origin string, cause error) error {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](cause); tooLarge {
		return remedy.With(
			fmt.Errorf("%s is larger than it says, or than %d GiB, the most that mcpm reads", origin, maxSize>>30),
			"Make it again with \"mcpm store pack\"")
	}
	return remedy.With(fmt.Errorf("%s is cut short or damaged: %w", origin, cause), "Copy or fetch it again")
}
