package events

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/lockedfile"

	"mcpm/spec/remedy"
)

const (
	logName  = "events.jsonl"
	lockName = "events.lock"
	// maxSize is the size at which the log is rotated.
	maxSize = 8 << 20
	// maxLine limits the size of one event, so that one event cannot push many others out of the log.
	maxLine = 16 << 10
)

var errNotRotated = errors.New("the event of the guard was logged, but the log cannot be shortened")

// Log appends events to a file. Any number of goroutines and processes may use it at once.
type Log struct {
	dir     string
	maxSize int
}

// Open returns the log in a folder. It creates no file until the first event is added.
func Open(dir string) *Log { return &Log{dir: dir, maxSize: maxSize} }

// Add appends an event.
func (l *Log) Add(event Event) error {
	line, err := json.Marshal(record{formatVersion, event})
	if len(line) > maxLine {
		err = fmt.Errorf("it is longer than %d KiB", maxLine>>10)
	}
	if err == nil {
		err = l.add(append(line, '\n'))
	}
	if errors.Is(err, errNotRotated) {
		return remedy.With(err, "Close any program that has the log open, and check that %s can be written to", l.dir)
	}
	if err != nil {
		return remedy.With(fmt.Errorf("cannot log an event of the guard: %w", err),
			"Check that %s can be written to", l.dir)
	}
	return nil
}

// add appends a line under the log's lock, and rotates the log if it has grown too large.
func (l *Log) add(line []byte) error {
	if err := os.MkdirAll(l.dir, 0o700); err != nil {
		return err
	}
	lock, err := lockedfile.OpenFile(filepath.Join(l.dir, lockName), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	path := filepath.Join(l.dir, logName)
	size, err := appendLine(path, line)
	// A rotation that failed is tried again only after another step of growth, so that a program that keeps the log
	// open on Windows does not delay every event.
	step := int64(l.maxSize / 8)
	crossedStep := size/step != (size-int64(len(line)))/step
	if err != nil || size < int64(l.maxSize) || !crossedStep {
		return err
	}
	if err := rotate(path, l.maxSize/2); err != nil {
		return fmt.Errorf("%w: %w", errNotRotated, err)
	}
	return nil
}

// appendLine appends a line and returns the file's new size. If a crash left the last line unfinished, it ends that
// line first.
func appendLine(path string, line []byte) (size int64, err error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	var last [1]byte
	if _, err := file.ReadAt(last[:], info.Size()-1); err == nil && last[0] != '\n' {
		line = append([]byte{'\n'}, line...)
	}
	_, err = file.Write(line)
	return info.Size() + int64(len(line)), err
}
