package events

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"time"

	"mcpm/spec/remedy"
)

// Mark is the position of an event in the log. The zero Mark comes before all events.
type Mark struct {
	// Offset is where the event's line starts. It is valid until the log is rotated.
	Offset int       `json:"offset"`
	Time   time.Time `json:"time"`
}

// Entry is an event with its position.
type Entry struct {
	Event
	Mark Mark
}

// Read yields the events in a folder, oldest first, and skips incomplete lines. It stops after yielding an error.
func Read(dir string) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		for entry, err := range After(dir, Mark{}) {
			if !yield(entry.Event, err) {
				return
			}
		}
	}
}

// After is like [Read], but starts after a mark. If the log has been rotated since, it starts at the first event
// that is later than the mark.
func After(dir string, mark Mark) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		path := filepath.Join(dir, logName)
		content, err := readLog(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			yield(Entry{}, fmt.Errorf("cannot read the guard's events: %w", err))
			return
		}
		offset, pastMark := mark.resumeOffset(content)
		for line := range bytes.Lines(content[offset:]) {
			var r record
			// Check the version even if decoding fails, because a newer format may have changed a field's type.
			err := json.Unmarshal(line, &r)
			if r.Version > formatVersion {
				yield(Entry{}, remedy.With(
					fmt.Errorf("%s has events of format %d, and this mcpm reads format %d", path, r.Version, formatVersion),
					"Upgrade mcpm"))
				return
			}
			pastMark = pastMark || r.Time.After(mark.Time)
			if pastMark && err == nil && r.Version == formatVersion && !yield(Entry{r.Event, Mark{offset, r.Time}}, nil) {
				return
			}
			offset += len(line)
		}
	}
}

// readLog reads the log, unless it has grown far beyond the size at which mcpm rotates it.
func readLog(path string) ([]byte, error) {
	const limit = 8 * maxSize
	if info, err := os.Stat(path); err == nil && info.Size() > limit {
		return nil, fmt.Errorf("%s is larger than %d MiB, the most that mcpm reads; delete it", path, limit>>20)
	}
	return os.ReadFile(path)
}

// resumeOffset returns the offset of the end of the marked line. found is false if a rotation has moved that line.
func (m Mark) resumeOffset(content []byte) (offset int, found bool) {
	if m.Time.IsZero() || m.Offset < 0 || m.Offset >= len(content) {
		return 0, m.Time.IsZero()
	}
	line, _, _ := bytes.Cut(content[m.Offset:], []byte("\n"))
	var r record
	if json.Unmarshal(line, &r) != nil || !r.Time.Equal(m.Time) {
		return 0, false
	}
	return m.Offset + len(line), true
}
