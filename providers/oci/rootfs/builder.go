package rootfs

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"
)

const (
	whiteoutPrefix = ".wh."
	opaqueWhiteout = ".wh..wh..opq"

	maxEntries     = 1_000_000
	copyBufferSize = 256 << 10
)

// builder applies layers to an image's root folder. It resolves symlinks itself to decide where a file goes, and
// the [os.Root] guarantees that the file stays inside. It drops owners, devices, pipes, extended attributes and
// every mode bit except "executable".
type builder struct {
	root *os.Root
	// added holds the paths that the current layer created. The layer's own whiteouts do not remove them.
	added map[string]bool
	// folders caches the results of [builder.makeFolder].
	folders map[string]string

	entries, size int64
	buffer        []byte
}

func newBuilder(root *os.Root) *builder {
	return &builder{root: root, folders: map[string]string{}, buffer: make([]byte, copyBufferSize)}
}

func (r *builder) startLayer() { r.added = map[string]bool{".": true} }

// countEntry counts one more entry of the given size against the limits.
func (r *builder) countEntry(size int64) error {
	r.entries++
	switch {
	case r.entries > maxEntries:
		return fmt.Errorf("the image has more than %d files, the most that mcpm unpacks", maxEntries)
	case size > MaxSize-r.size:
		return ErrTooLarge
	}
	r.size += max(size, 0)
	return nil
}

// apply applies one entry of a layer.
func (r *builder) apply(header *tar.Header, content io.Reader) error {
	if err := r.countEntry(header.Size); err != nil {
		return err
	}
	dir, base := splitName(header.Name)
	switch {
	case base == "" || header.Typeflag == tar.TypeXGlobalHeader:
		return nil
	case strings.HasPrefix(base, whiteoutPrefix):
		return r.whiteOut(dir, base)
	}
	folder, err := r.makeFolder(dir)
	if err != nil {
		return err
	}
	name := path.Join(folder, base)
	for above := name; !r.added[above]; above = path.Dir(above) {
		r.added[above] = true
	}
	if kept, err := r.removeExisting(name, header.Typeflag == tar.TypeDir); kept || err != nil {
		return err
	}
	return r.create(name, header, content)
}

// removeExisting removes whatever is at name, so that nothing is written through a symlink. It keeps a folder if
// the new entry is also a folder.
func (r *builder) removeExisting(name string, forFolder bool) (kept bool, err error) {
	info, err := r.root.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, err
	case info.IsDir() && forFolder:
		return true, nil
	}
	return false, r.remove(name)
}

func (r *builder) remove(name string) error {
	clear(r.folders)
	return r.root.RemoveAll(name)
}

func (r *builder) create(name string, header *tar.Header, content io.Reader) error {
	switch header.Typeflag {
	case tar.TypeDir:
		return r.root.Mkdir(name, 0o755)
	case tar.TypeReg, tar.TypeGNUSparse:
		return r.writeFile(name, header, content)
	case tar.TypeSymlink:
		return r.root.Symlink(header.Linkname, name)
	case tar.TypeLink:
		return r.hardLink(name, header.Linkname)
	}
	return nil
}

func (r *builder) writeFile(name string, header *tar.Header, content io.Reader) error {
	mode := fs.FileMode(0o644)
	if header.Mode&0o111 != 0 {
		mode = 0o755
	}
	file, err := r.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	// Hiding the file's ReadFrom method makes the copy reuse this buffer instead of allocating one.
	_, err = io.CopyBuffer(struct{ io.Writer }{file}, content, r.buffer)
	// The modification time is kept because Python uses it to validate its bytecode.
	return errors.Join(err, file.Close(), r.root.Chtimes(name, time.Time{}, header.ModTime))
}

func (r *builder) hardLink(name, target string) error {
	dir, base := splitName(target)
	folder, err := r.resolve(dir)
	if err != nil {
		return err
	}
	original := path.Join(folder, base)
	info, err := r.root.Lstat(original)
	if err != nil {
		return err
	}
	// A hard link takes no space, but the store hashes the content once for each name.
	if err := r.countEntry(info.Size()); err != nil {
		return err
	}
	return r.root.Link(original, name)
}

// whiteOut applies a whiteout marker, which deletes one name or a folder's whole content from the lower layers.
func (r *builder) whiteOut(dir, marker string) error {
	folder, err := r.resolve(dir)
	if err != nil {
		return err
	}
	switch base := strings.TrimPrefix(marker, whiteoutPrefix); {
	case marker == opaqueWhiteout:
		return r.hideChildren(folder)
	case base == "" || base == "." || base == "..":
		return errors.New("the whiteout names no file")
	default:
		return r.hide(path.Join(folder, base))
	}
}

func (r *builder) hide(name string) error {
	if r.added[name] {
		return r.hideChildren(name)
	}
	return r.remove(name)
}

func (r *builder) hideChildren(folder string) error {
	if info, err := r.root.Lstat(folder); err != nil || !info.IsDir() {
		return ignoreNotExist(err)
	}
	opened, err := r.root.Open(folder)
	if err != nil {
		return err
	}
	children, err := opened.Readdirnames(0)
	opened.Close()
	for i := 0; i < len(children) && err == nil; i++ {
		err = r.hide(path.Join(folder, children[i]))
	}
	return err
}

func ignoreNotExist(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
