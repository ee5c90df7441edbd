// Package disk reads and replaces files so that neither a crash nor another writer leaves a file half-written.
//
// A transaction makes all its changes to the file system through this package, so tests can make each change fail
// in turn.
package disk

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// Content is the bytes of a file, or its absence.
type Content struct {
	Exists bool
	Data   []byte
}

// Present returns the content of a file that holds data.
func Present(data []byte) Content { return Content{Exists: true, Data: data} }

// Equal reports whether the two are the same bytes, or both absent.
func (c Content) Equal(other Content) bool {
	return c.Exists == other.Exists && bytes.Equal(c.Data, other.Data)
}

// Snapshot is a file as it was at one moment.
type Snapshot struct {
	Content
	Path string

	info fs.FileInfo
	// stampIsReliable is true if any later write changes the file's [Stamp]. For that, the last write must have been more
	// than one [clockTick] before the read, and the stamp must have a change time, which Windows lacks.
	stampIsReliable bool
}

// Read takes a snapshot. A missing file is not an error, and gives a snapshot whose Exists is false.
func Read(path string) (Snapshot, error) {
	now := time.Now()
	// Without O_NONBLOCK, opening a named pipe would wait for a writer.
	file, err := openFile(path, os.O_RDONLY|syscall.O_NONBLOCK)
	if errors.Is(err, fs.ErrNotExist) {
		return Snapshot{Path: path}, nil
	}
	if err != nil {
		return Snapshot{}, err
	}
	defer file.Close()

	info, err := file.Stat()
	switch {
	case err != nil:
		return Snapshot{}, err
	case !info.Mode().IsRegular():
		return Snapshot{}, fmt.Errorf("%s is not a regular file; move it away", path)
	case info.Size() > MaxFileSize:
		return Snapshot{}, tooLargeError(path, MaxFileSize)
	}
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := io.Copy(data, file); err != nil {
		return Snapshot{}, err
	}
	reliable := StampOf(info).Changed != 0 && now.Sub(info.ModTime()) > clockTick(info.ModTime())
	return Snapshot{Content: Present(data.Bytes()), Path: path, info: info, stampIsReliable: reliable}, nil
}

// clockTick returns an upper limit on the resolution of the clock that produced a file's timestamp. A timestamp in
// whole seconds may come from FAT, which counts in steps of two seconds.
func clockTick(modified time.Time) time.Duration {
	if modified.Nanosecond() == 0 {
		return 2 * time.Second
	}
	return 20 * time.Millisecond
}

// Refresh returns the file as it is now. It reads the file again unless its [Stamp] (size, mode, times and inode)
// proves that nothing has changed.
func (s Snapshot) Refresh() (Snapshot, error) {
	if s.stampIsReliable {
		if info, err := os.Stat(s.Path); err == nil && StampOf(info) == StampOf(s.info) {
			return s, nil
		}
	}
	return Read(s.Path)
}

// Mode returns the file's permissions, or fallback if it is absent.
func (s Snapshot) Mode(fallback fs.FileMode) fs.FileMode {
	if !s.Exists {
		return fallback
	}
	return s.info.Mode().Perm()
}

// Executable reports whether the file exists and its owner may execute it.
func (s Snapshot) Executable() bool { return s.Mode(0)&0o100 != 0 }

const ownerWrite = 0o200

// ReadOnly reports whether the file's mode forbids writing. Callers must check this, because a rename ignores the mode.
func (s Snapshot) ReadOnly() bool {
	return s.Mode(ownerWrite)&ownerWrite == 0
}

// ReadOnlyDir is like [Snapshot.ReadOnly], for a folder.
func ReadOnlyDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&ownerWrite == 0
}
