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
	// A whiteout is an entry that deletes something from the lower layers. ".wh.NAME" deletes NAME, and an opaque
	// whiteout deletes everything in its folder.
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

	// entries and size count the files and bytes of all layers so far.
	entries, size int64
	buffer        []byte
}

func newBuilder(root *os.Root) *builder {
	return &builder{root: root, folders: map[string]string{}, buffer: make([]byte, copyBufferSize)}
}

func (b *builder) startLayer() { b.added = map[string]bool{".": true} }

// countEntry counts one more entry of the given size against the limits.
func (b *builder) countEntry(size int64) error {
	b.entries++
	switch {
	case b.entries > maxEntries:
		return fmt.Errorf("the image has more than %d files, the most that mcpm unpacks", maxEntries)
	case size > MaxSize-b.size:
		return ErrTooLarge
	}
	b.size += max(size, 0)
	return nil
}

// apply applies one entry of a layer.
func (b *builder) apply(header *tar.Header, content io.Reader) error {
	if err := b.countEntry(header.Size); err != nil {
		return err
	}
	dir, base := splitName(header.Name)
	switch {
	case base == "" || header.Typeflag == tar.TypeXGlobalHeader:
		return nil
	case strings.HasPrefix(base, whiteoutPrefix):
		return b.whiteOut(dir, base)
	}
	folder, err := b.makeFolder(dir)
	if err != nil {
		return err
	}
	name := path.Join(folder, base)
	for above := name; !b.added[above]; above = path.Dir(above) {
		b.added[above] = true
	}
	if keptFolder, err := b.removeExisting(name, header.Typeflag == tar.TypeDir); keptFolder || err != nil {
		return err
	}
	return b.create(name, header, content)
}

// removeExisting removes whatever is at name, so that nothing is written through a symlink. It keeps a folder if
// the new entry is also a folder.
func (b *builder) removeExisting(name string, forFolder bool) (keptFolder bool, err error) {
	info, err := b.root.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, err
	case info.IsDir() && forFolder:
		return true, nil
	}
	return false, b.remove(name)
}

// remove deletes name. It forgets the resolved folders, because their paths may have led through name.
func (b *builder) remove(name string) error {
	clear(b.folders)
	return b.root.RemoveAll(name)
}

func (b *builder) create(name string, header *tar.Header, content io.Reader) error {
	switch header.Typeflag {
	case tar.TypeDir:
		return b.root.Mkdir(name, 0o755)
	case tar.TypeReg, tar.TypeGNUSparse:
		return b.writeFile(name, header, content)
	case tar.TypeSymlink:
		return b.root.Symlink(header.Linkname, name)
	case tar.TypeLink:
		return b.hardLink(name, header.Linkname)
	}
	return nil
}

func (b *builder) writeFile(name string, header *tar.Header, content io.Reader) error {
	mode := fs.FileMode(0o644)
	if header.Mode&0o111 != 0 {
		mode = 0o755
	}
	file, err := b.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	// Hiding the file's ReadFrom method makes the copy reuse this buffer instead of allocating one.
	_, err = io.CopyBuffer(struct{ io.Writer }{file}, content, b.buffer)
	// The modification time is kept because Python uses it to validate its bytecode.
	return errors.Join(err, file.Close(), b.root.Chtimes(name, time.Time{}, header.ModTime))
}

func (b *builder) hardLink(name, target string) error {
	dir, base := splitName(target)
	folder, err := b.resolve(dir)
	if err != nil {
		return err
	}
	original := path.Join(folder, base)
	info, err := b.root.Lstat(original)
	if err != nil {
		return err
	}
	// A hard link counts with its full size. It takes no space, but the store hashes the content once for each name.
	if err := b.countEntry(info.Size()); err != nil {
		return err
	}
	return b.root.Link(original, name)
}

// whiteOut applies a whiteout marker, which deletes one name or a folder's whole content from the lower layers.
func (b *builder) whiteOut(dir, marker string) error {
	folder, err := b.resolve(dir)
	if err != nil {
		return err
	}
	switch base := strings.TrimPrefix(marker, whiteoutPrefix); {
	case marker == opaqueWhiteout:
		return b.hideChildren(folder)
	case base == "" || base == "." || base == "..":
		return errors.New("the whiteout names no file")
	default:
		return b.hide(path.Join(folder, base))
	}
}

// hide removes what the lower layers put at name, and keeps what the current layer added.
func (b *builder) hide(name string) error {
	if b.added[name] {
		return b.hideChildren(name)
	}
	return b.remove(name)
}

// hideChildren calls [builder.hide] for everything in folder. It does nothing if folder is not a folder.
func (b *builder) hideChildren(folder string) error {
	if info, err := b.root.Lstat(folder); err != nil || !info.IsDir() {
		return ignoreNotExist(err)
	}
	opened, err := b.root.Open(folder)
	if err != nil {
		return err
	}
	children, err := opened.Readdirnames(0)
	opened.Close()
	for i := 0; i < len(children) && err == nil; i++ {
		err = b.hide(path.Join(folder, children[i]))
	}
	return err
}

func ignoreNotExist(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
