package oci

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

// rootfs is an image's tree while layers are applied to it. Its own reading of
// a path decides where a file goes; the [os.Root] makes sure that it is inside.
// Owners, devices, pipes, extended attributes and every mode bit but "executable" are dropped.
type rootfs struct {
	root *os.Root
	// added holds what the current layer has put in place, which its own whiteouts spare.
	added map[string]bool
	// folders remembers the results of [rootfs.makeFolder].
	folders map[string]string

	entries, size int64
	buffer        []byte
}

func newRootfs(root *os.Root) *rootfs {
	return &rootfs{root: root, folders: map[string]string{}, buffer: make([]byte, copyBufferSize)}
}

func (r *rootfs) startLayer() { r.added = map[string]bool{".": true} }

// spend counts one more entry against the limits.
func (r *rootfs) spend(size int64) error {
	switch r.entries++; {
	case r.entries > maxEntries:
		return fmt.Errorf("the image has more than %d files, the most that mcpm unpacks", maxEntries)
	case size > maxImageSize-r.size:
		return errTooLarge
	}
	r.size += max(size, 0)
	return nil
}

// apply takes one entry of a layer.
func (r *rootfs) apply(header *tar.Header, content io.Reader) error {
	if err := r.spend(header.Size); err != nil {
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
	if kept, err := r.makeRoom(name, header.Typeflag == tar.TypeDir); kept || err != nil {
		return err
	}
	return r.create(name, header, content)
}

// makeRoom removes what has the name, so that nothing is written through a link.
// Only a folder that is to be one again is kept.
func (r *rootfs) makeRoom(name string, forFolder bool) (kept bool, err error) {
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

func (r *rootfs) remove(name string) error {
	clear(r.folders)
	return r.root.RemoveAll(name)
}

func (r *rootfs) create(name string, header *tar.Header, content io.Reader) error {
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

func (r *rootfs) writeFile(name string, header *tar.Header, content io.Reader) error {
	mode := fs.FileMode(0o644)
	if header.Mode&0o111 != 0 {
		mode = 0o755
	}
	file, err := r.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	// Hiding the file's ReadFrom makes the copy use this buffer, not a new one each time.
	_, err = io.CopyBuffer(struct{ io.Writer }{file}, content, r.buffer)
	// Python trusts its compiled files only while their sources keep their times.
	return errors.Join(err, file.Close(), r.root.Chtimes(name, time.Time{}, header.ModTime))
}

func (r *rootfs) hardLink(name, target string) error {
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
	// A link takes no room, but the store reads each name.
	if err := r.spend(info.Size()); err != nil {
		return err
	}
	return r.root.Link(original, name)
}

// whiteOut takes away what lower layers have under one name, or in a whole folder.
func (r *rootfs) whiteOut(dir, marker string) error {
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

func (r *rootfs) hide(name string) error {
	if r.added[name] {
		return r.hideChildren(name)
	}
	return r.remove(name)
}

func (r *rootfs) hideChildren(folder string) error {
	if info, err := r.root.Lstat(folder); err != nil || !info.IsDir() {
		return unlessMissing(err)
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

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
