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

	"mcpm/plan/change"
	"mcpm/plan/workspace"

	"golang.org/x/sync/errgroup"

	"mcpm/providers/disk"
	"mcpm/providers/oci"
	"mcpm/providers/source"
	"mcpm/spec/finding"
	"mcpm/spec/remedy"
)

// fetchers bounds how many archives are downloaded at once.
const fetchers = 8

// Packed describes a pack that was written.
type Packed struct {
	FormatVersion int `json:"format_version"`
	// Destination is a file's path, or an artifact's address by digest.
	Destination string   `json:"destination"`
	Servers     []string `json:"servers"`
	Archives    int      `json:"archives"`
	// Bytes counts the archives alone.
	Bytes int64 `json:"bytes"`
	// Digest is that of the pack's file.
	Digest string `json:"digest"`
}

// Write packs what the checkout's lock names for the platforms into a file, or
// for an oci: address an artifact. The same lock and platforms give the same bytes.
func Write(
	ctx context.Context, ws *workspace.Workspace, destination string, platforms []source.Platform,
) (Packed, error) {
	deliver, err := deliveryTo(ctx, ws, destination)
	if err != nil {
		return Packed{}, err
	}
	servers, needs, err := needsOf(ctx, ws, platforms)
	if err != nil {
		return Packed{}, err
	}
	contents, err := fetchAll(ctx, ws, needs)
	if err != nil {
		return Packed{}, err
	}
	packed := Packed{FormatVersion: change.FormatVersion, Servers: servers, Archives: len(contents)}
	for _, one := range contents {
		packed.Bytes += one.size
	}
	// Each entry has up to four blocks of header and padding, which a reader counts.
	if len(contents) >= maxEntries || packed.Bytes+int64(len(contents)+2)*4*512 > maxSize {
		return Packed{}, remedy.With(fmt.Errorf(
			"the pack would have more than %d archives or %d GiB, the most that mcpm reads", maxEntries, maxSize>>30),
			"Narrow it with --platform")
	}
	var digest atomic.Value
	packed.Destination, err = deliver(func(to io.Writer) error {
		hash := sha256.New()
		if err := encode(interruptible{ctx, io.MultiWriter(hash, to)}, contents); err != nil {
			return err
		}
		digest.Store(fmt.Sprintf("sha256:%x", hash.Sum(nil)))
		return nil
	})
	packed.Digest, _ = digest.Load().(string)
	return packed, err
}

// delivery stores what write produces, and returns where it is.
type delivery func(write func(io.Writer) error) (string, error)

// deliveryTo finds fault with a destination before anything is fetched for it.
func deliveryTo(ctx context.Context, ws *workspace.Workspace, destination string) (delivery, error) {
	if oci.IsAddress(destination) {
		address, err := oci.ParsePackAddress(destination, false)
		return func(write func(io.Writer) error) (string, error) {
			return ws.Sources.Images().PushPack(ctx, address, write)
		}, err
	}
	if err := checkReplaceable(destination); err != nil {
		return nil, err
	}
	return func(write func(io.Writer) error) (string, error) {
		err := stage(filepath.Dir(destination), destination, disk.Shared.File, func(file *os.File) error {
			return errors.Join(write(file), file.Sync())
		})
		if err != nil {
			return "", remedy.With(fmt.Errorf("cannot write %s: %w", destination, err),
				"Check the folder's permissions and the free space, then try again")
		}
		return destination, nil
	}, nil
}

// checkReplaceable lets a pack take the place of an empty file or another pack, and of nothing else.
func checkReplaceable(path string) error {
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return remedy.With(fmt.Errorf("cannot write %s: %w", path, err),
			"Make that folder; or for a registry, write oci:HOST/NAME:TAG")
	}
	info, err := os.Lstat(path)
	if err != nil || info.Mode().IsRegular() && (info.Size() == 0 || isPack(path)) {
		return nil //nolint:nilerr // What cannot be seen is not overwritten either.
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

// content is an archive that is in the cache.
type content struct {
	need
	size int64
}

// fetchAll returns each archive once, and before its parts, so that a reader knows of those when it meets them.
func fetchAll(ctx context.Context, ws *workspace.Workspace, needs []need) ([]content, error) {
	var contents []content
	listed := map[string]bool{}
	for len(needs) > 0 {
		if err := fetch(ctx, ws, needs); err != nil {
			return nil, err
		}
		var next []need
		for _, one := range needs {
			parts, partsErr := one.parts()
			info, statErr := os.Stat(one.Path)
			if err := errors.Join(partsErr, statErr); err != nil {
				return nil, fmt.Errorf("cannot pack %s: %w", one.server, err)
			}
			next = append(next, parts...)
			if !listed[one.Path] {
				listed[one.Path], contents = true, append(contents, content{need: one, size: info.Size()})
			}
		}
		needs = next
	}
	return contents, nil
}

func fetch(ctx context.Context, ws *workspace.Workspace, needs []need) error {
	distinct := map[string]need{}
	for _, one := range needs {
		distinct[one.Path] = one
	}
	report, done := ws.Track("fetching archives")
	defer done()
	var fetched atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(fetchers)
	for _, one := range distinct {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			err := one.Fetch(ctx)
			if mismatch, ok := errors.AsType[*source.DigestError](err); ok {
				return finding.Refusal(finding.DigestMismatch, one.server, mismatch.Error(),
					"These are not the bytes that were reviewed, so no pack was written. "+
						"Check your registry or mirror, or pin another version.")
			}
			if err != nil {
				return fmt.Errorf("cannot pack %s: %w", one.server, err)
			}
			report(int(fetched.Add(1)), len(distinct))
			return nil
		})
	}
	return group.Wait()
}

// encode compresses nothing, since the archives are compressed already.
func encode(to io.Writer, contents []content) error {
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
	for _, one := range contents {
		if err := begin(one.entryName(), one.size); err != nil {
			return err
		}
		if err := one.copyCached(archive); err != nil {
			return err
		}
	}
	return archive.Close()
}
