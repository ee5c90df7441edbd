package store

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"strconv"

	"mcpm/providers/disk"
)

const (
	formatVersion = 1
	// manifestMagic and the version make up the first line of a manifest, in every version of the format.
	manifestMagic = "mcpm tree manifest "
)

var (
	errNewerFormat     = errors.New("it was written by a newer mcpm; upgrade mcpm")
	errDamagedManifest = &AlteredError{Path: ".", Reason: "has a damaged manifest"}
)

// manifest lists every path of a tree, with each folder before its contents.
type manifest struct {
	// boot identifies the start of the machine (see [bootID]) after which the files were last written or hashed.
	boot string
	// durable is true once the files have been hashed after a restart, which shows that they reached the disk.
	durable bool
	entries []entry
}

// entry is one file, folder or symlink of a tree, as it was installed.
type entry struct {
	// path is slash-separated.
	path string
	// stamp holds the size, mode, times and inode, by which a change shows without reading the content.
	stamp disk.Stamp
	// digest is the hash of a file's content or a symlink's target.
	digest [sha256.Size]byte
}

func (e *entry) mode() fs.FileMode { return fs.FileMode(e.stamp.Mode) }

// encode returns the manifest in a binary format, which is fast to read at every launch.
func (m *manifest) encode() []byte {
	data := fmt.Appendf(nil, "%s%d\n", manifestMagic, formatVersion)
	data = appendText(data, m.boot)
	data = appendText(data, strconv.FormatBool(m.durable))
	data = binary.AppendUvarint(data, uint64(len(m.entries)))
	for _, e := range m.entries {
		data = appendText(data, e.path)
		for _, number := range [...]uint64{
			uint64(e.stamp.Size), uint64(e.stamp.Mode), uint64(e.stamp.Modified), uint64(e.stamp.Changed), e.stamp.Inode,
		} {
			data = binary.AppendUvarint(data, number)
		}
		data = append(data, e.digest[:]...)
	}
	return binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

func appendText(data []byte, text string) []byte {
	return append(binary.AppendUvarint(data, uint64(len(text))), text...)
}

func readManifest(name string) (*manifest, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	line, body, _ := bytes.Cut(data, []byte("\n"))
	version, err := strconv.Atoi(string(bytes.TrimPrefix(line, []byte(manifestMagic))))
	if err == nil && version > formatVersion {
		return nil, fmt.Errorf("cannot read %s: %w", name, errNewerFormat)
	}
	end := len(data) - crc32.Size
	if err != nil || len(body) < crc32.Size || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return nil, errDamagedManifest
	}
	return decodeManifest(body[:len(body)-crc32.Size])
}

func decodeManifest(body []byte) (*manifest, error) {
	d := decoder{unread: body}
	m := &manifest{boot: d.text(), durable: d.text() == "true"}
	count := d.number()
	if count == 0 || count > uint64(len(body)/sha256.Size) {
		return nil, errDamagedManifest
	}
	m.entries = make([]entry, count)
	for i := range m.entries {
		e := &m.entries[i]
		e.path = d.text()
		e.stamp = disk.Stamp{
			Size: int64(d.number()), Mode: uint32(d.number()), Modified: int64(d.number()), Changed: int64(d.number()),
			Inode: d.number(),
		}
		copy(e.digest[:], d.take(sha256.Size))
	}
	if d.failed {
		return nil, errDamagedManifest
	}
	return m, nil
}

// decoder reads the fields of a manifest. After its input has run out, it returns zero values and sets failed.
type decoder struct {
	unread []byte
	failed bool
}

func (d *decoder) take(size uint64) []byte {
	if size > uint64(len(d.unread)) {
		d.unread, d.failed = nil, true
		return nil
	}
	taken := d.unread[:size]
	d.unread = d.unread[size:]
	return taken
}

func (d *decoder) number() uint64 {
	value, size := binary.Uvarint(d.unread)
	if size <= 0 {
		d.unread, d.failed = nil, true
		return 0
	}
	d.unread = d.unread[size:]
	return value
}

func (d *decoder) text() string { return string(d.take(d.number())) }

// fileClock returns the current time according to the file system. That clock is coarser than [time.Now], and on a
// network drive it belongs to another machine.
func (d treeDir) fileClock() (int64, error) {
	if err := os.WriteFile(d.nextManifest(), []byte{0}, 0o600); err != nil {
		return 0, err
	}
	info, err := os.Stat(d.nextManifest())
	if err != nil {
		return 0, err
	}
	return info.ModTime().UnixNano(), os.Remove(d.nextManifest())
}

// publish makes m the tree's manifest. clockBefore is a reading of [treeDir.fileClock] from before m's stamps were
// taken. A path that changed at or after that time could change again without a new stamp, so its times are dropped and
// the next check reads its content.
func (d treeDir) publish(m *manifest, clockBefore int64) error {
	for i := range m.entries {
		if stamp := &m.entries[i].stamp; cmp.Or(stamp.Changed, stamp.Modified) >= clockBefore {
			stamp.Changed, stamp.Modified = 0, 0
		}
	}
	if err := writeDurably(d.nextManifest(), m.encode()); err != nil {
		return err
	}
	if err := disk.Move(d.nextManifest(), d.manifest()); err != nil {
		return err
	}
	return disk.Remove(d.failedManifest())
}

func writeDurably(name string, data []byte) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}
