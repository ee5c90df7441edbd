package ledger

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/lockedfile"

	"mcpm/spec/remedy"
)

// The ledger is a folder of numbered files, called segments.
const (
	segmentSuffix = ".calls"
	// A new segment starts when the newest has segmentSize bytes, and only the last maxSegments are kept.
	segmentSize = 16 << 20
	maxSegments = 20
)

// listSegments returns the numbers of the segments in a folder, oldest first.
func listSegments(dir string) (numbers []int, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		name, isSegment := strings.CutSuffix(entry.Name(), segmentSuffix)
		if number, err := strconv.Atoi(name); isSegment && err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers, err
}

func segmentPath(dir string, number int) string {
	return filepath.Join(dir, fmt.Sprintf("%09d%s", number, segmentSuffix))
}

// checkHeader refuses a segment whose header names a newer format.
func checkHeader(file *os.File) error {
	var start [32]byte
	n, _ := file.ReadAt(start[:], 0) // A file that is too short to read has no newer header.
	line, _, _ := bytes.Cut(start[:n], []byte{'\n'})
	if version, _ := strconv.Atoi(strings.TrimPrefix(string(line), headerPrefix)); version > formatVersion {
		return remedy.With(
			fmt.Errorf("%s has format %d, and this mcpm reads format %d", file.Name(), version, formatVersion),
			"Upgrade mcpm")
	}
	return nil
}

// appendToLedger appends lines to the newest segment, and starts a new segment once that one has reached limit bytes.
func appendToLedger(dir string, lines []byte, limit int64) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	lock, err := lockedfile.OpenFile(filepath.Join(dir, "lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	numbers, err := listSegments(dir)
	if err != nil {
		return err
	}
	newest := 1
	if len(numbers) > 0 {
		newest = numbers[len(numbers)-1]
	}
	if size, err := appendLines(segmentPath(dir, newest), lines); err != nil || size < limit {
		return err
	}
	for _, old := range numbers[:max(0, len(numbers)+1-maxSegments)] {
		_ = os.Remove(segmentPath(dir, old)) // On Windows a reader may have the file open. The next rotation tries again.
	}
	_, err = appendLines(segmentPath(dir, newest+1), nil)
	return err
}

// appendLines appends lines and returns the file's new size. If a crash left the last line unfinished, it ends that
// line first.
func appendLines(path string, lines []byte) (size int64, err error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	info, err := file.Stat()
	if err := errors.Join(err, checkHeader(file)); err != nil {
		return 0, err
	}
	var last [1]byte
	if info.Size() == 0 {
		lines = append(fmt.Appendln(nil, headerPrefix+strconv.Itoa(formatVersion)), lines...)
	} else if _, err := file.ReadAt(last[:], info.Size()-1); err == nil && last[0] != '\n' {
		lines = append([]byte{'\n'}, lines...)
	}
	_, err = file.Write(lines)
	return info.Size() + int64(len(lines)), err
}
