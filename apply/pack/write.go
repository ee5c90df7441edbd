package pack

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"mcpm/plan/change"
	"mcpm/plan/workspace"
	"mcpm/providers/disk"
	"mcpm/providers/oci"
	"mcpm/providers/source"
	"mcpm/spec/finding"
	"mcpm/spec/remedy"
)

// maxDownloads limits how many archives are downloaded at once.
const maxDownloads = 8

// Packed describes a pack that was written.
type Packed struct {
	FormatVersion int `json:"format_version"`
	// Destination is a file's path, or an artifact's address by digest.
	Destination string   `json:"destination"`
	Servers     []string `json:"servers"`
	Archives    int      `json:"archives"`
	// Bytes is the total size of the archives, without tar headers.
	Bytes int64 `json:"bytes"`
	// Digest is the checksum of the whole pack.
	Digest string `json:"digest"`
}

// Write packs the archives that the checkout's lock names for the platforms. The destination is a file or an oci:
// address. The same lock and platforms always give the same bytes.
func Write(
	ctx context.Context, ws *workspace.Workspace, destination string, platforms []source.Platform,
) (Packed, error) {
	store, err := prepareDestination(ctx, ws, destination)
	if err != nil {
		return Packed{}, err
	}
	servers, needs, err := neededArchives(ctx, ws, platforms)
	if err != nil {
		return Packed{}, err
	}
	contents, err := fetchAll(ctx, ws, needs)
	if err != nil {
		return Packed{}, err
	}
	packed := Packed{FormatVersion: change.FormatVersion, Servers: servers, Archives: len(contents)}
	for _, needed := range contents {
		packed.Bytes += needed.size
	}
	// Each entry adds up to four 512-byte tar blocks of header and padding, which count towards the reader's limit.
	// The 2 allows for the pack's header and the end of the archive.
	if len(contents) >= maxEntries || packed.Bytes+int64(len(contents)+2)*4*512 > maxSize {
		return Packed{}, remedy.With(fmt.Errorf(
			"the pack would have more than %d archives or %d GiB, the most that mcpm reads", maxEntries, maxSize>>30),
			"Narrow it with --platform")
	}
	var digest atomic.Value
	packed.Destination, err = store(func(to io.Writer) error {
		hash := sha256.New()
		if err := encode(cancellableWriter{ctx, io.MultiWriter(hash, to)}, contents); err != nil {
			return err
		}
		digest.Store(fmt.Sprintf("sha256:%x", hash.Sum(nil)))
		return nil
	})
	packed.Digest, _ = digest.Load().(string)
	return packed, err
}

// storeFunc stores the data that write produces, and returns its location.
type storeFunc func(write func(io.Writer) error) (string, error)

// prepareDestination validates a destination, so that a mistake is reported before anything is downloaded.
func prepareDestination(ctx context.Context, ws *workspace.Workspace, destination string) (storeFunc, error) {
	if oci.IsAddress(destination) {
		const reading = false
		address, err := oci.ParsePackAddress(destination, reading)
		return func(write func(io.Writer) error) (string, error) {
			return ws.Sources.Images().PushPack(ctx, address, write)
		}, err
	}
	if err := checkReplaceable(destination); err != nil {
		return nil, err
	}
	return func(write func(io.Writer) error) (string, error) {
		err := writeAtomically(filepath.Dir(destination), destination, disk.Shared.File, func(file *os.File) error {
			return errors.Join(write(file), file.Sync())
		})
		if err != nil {
			return "", disk.Advise(fmt.Errorf("cannot write %s: %w", destination, err))
		}
		return destination, nil
	}, nil
}

// checkReplaceable fails if path exists and is neither an empty file nor another pack.
func checkReplaceable(path string) error {
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return remedy.With(fmt.Errorf("cannot write %s: %w", path, err),
			"Make that folder; or for a registry, write oci:HOST/NAME:TAG")
	}
	info, err := os.Lstat(path)
	if err != nil || info.Mode().IsRegular() && (info.Size() == 0 || isPack(path)) {
		return nil //nolint:nilerr // A path that cannot be examined cannot be written either.
	}
	return remedy.With(fmt.Errorf("%s is there already, and is not a pack", path), "Give the name of a new file")
}

func isPack(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return readHeader(tar.NewReader(file), path) == nil
}

// cachedArchive is an archive that is in the cache.
type cachedArchive struct {
	neededArchive
	size int64
}

// fetchAll downloads the archives and returns each of them once. An archive's parts are further archives whose hashes
// it holds. They come after it, because a reader learns of them from that archive.
func fetchAll(ctx context.Context, ws *workspace.Workspace, needs []neededArchive) ([]cachedArchive, error) {
	var contents []cachedArchive
	listed := map[string]bool{}
	for len(needs) > 0 {
		if err := fetch(ctx, ws, needs); err != nil {
			return nil, err
		}
		var next []neededArchive
		for _, needed := range needs {
			parts, partsErr := needed.parts()
			info, statErr := os.Stat(needed.Path)
			if err := errors.Join(partsErr, statErr); err != nil {
				return nil, fmt.Errorf("cannot pack %s: %w", needed.server, err)
			}
			next = append(next, parts...)
			if !listed[needed.Path] {
				listed[needed.Path], contents = true, append(contents, cachedArchive{neededArchive: needed, size: info.Size()})
			}
		}
		needs = next
	}
	return contents, nil
}

// fetch downloads the archives into the cache, each once and several at a time.
func fetch(ctx context.Context, ws *workspace.Workspace, needs []neededArchive) error {
	distinct := map[string]neededArchive{}
	for _, needed := range needs {
		distinct[needed.Path] = needed
	}
	report, done := ws.Track("fetching archives")
	defer done()
	var fetched atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxDownloads)
	for _, needed := range distinct {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			err := needed.Fetch(ctx)
			if mismatch, ok := errors.AsType[*source.DigestError](err); ok {
				return finding.Refusal(finding.DigestMismatch, needed.server, mismatch.Error(),
					"These are not the bytes that were reviewed, so no pack was written. "+mismatch.Advice(needed.pin))
			}
			if err != nil {
				return fmt.Errorf("cannot pack %s: %w", needed.server, err)
			}
			report(int(fetched.Add(1)), len(distinct))
			return nil
		})
	}
	return group.Wait()
}

// encode writes the pack. It uses no compression, because the archives are compressed already.
func encode(to io.Writer, contents []cachedArchive) error {
	archive := tar.NewWriter(to)
	begin := func(name string, size int64) error {
		return archive.WriteHeader(&tar.Header{
			Name: name, Size: size, Mode: 0o644, ModTime: time.Unix(0, 0), Format: tar.FormatPAX,
		})
	}
	header, err := headerFormat.Encode(headerFormat.Current())
	if err != nil {
		return err
	}
	if err := begin(headerName, int64(len(header))); err != nil {
		return err
	}
	if _, err := archive.Write(header); err != nil {
		return err
	}
	for _, needed := range contents {
		if err := begin(needed.entryName(), needed.size); err != nil {
			return err
		}
		if err := needed.copyCached(archive); err != nil {
			return err
		}
	}
	return archive.Close()
}
