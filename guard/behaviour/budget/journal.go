package budget

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const (
	// formatVersion is part of a journal's file name, because writing a header would need a lock.
	formatVersion = 1
	entrySize     = 4
	secondsPerDay = 24 * 60 * 60
)

// journal is a daily counter that processes share through a file of four-byte amounts. The OS puts appends in a single
// order, so each writer can compute the sum up to its own entry without a lock.
type journal struct {
	// unit is what the journal counts: "calls" or "tokens".
	dir, unit string
	file      *os.File
	// day is the day whose file is open, counted from the Unix epoch.
	day int64
	// sum is the sum of the entries before offset.
	offset, sum int64
	// failure is the first error of the day. It is kept until the next day, because an amount may have been lost.
	failure error
	buffer  [4096]byte
}

func dateOf(now time.Time) string { return now.UTC().Format(time.DateOnly) }

func journalPath(dir, unit string, now time.Time) string {
	return filepath.Join(dir, fmt.Sprintf("%s.%s.v%d", dateOf(now), unit, formatVersion))
}

// openDay opens and reads the journal for the current day, unless it is open already. It stores any error in j.failure.
func (j *journal) openDay(now time.Time) {
	day := now.Unix() / secondsPerDay
	if j.file != nil && j.day == day {
		return
	}
	j.close()
	*j = journal{dir: j.dir, unit: j.unit, day: day}
	j.failure = pruneJournals(j.dir, now)
	if j.failure == nil {
		j.file, j.failure = os.OpenFile(journalPath(j.dir, j.unit, now), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	}
	if j.failure == nil {
		j.failure = j.readTo(math.MaxInt64)
	}
}

// pruneJournals deletes the journals from before yesterday. It fails if today's journal has a newer format.
func pruneJournals(dir string, now time.Time) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(dir, entry.Name())
		// A name starts with its date, so comparing it with a date compares the days.
		if name < dateOf(now.AddDate(0, 0, -1)) {
			_ = os.Remove(path) // If this fails, it is tried again tomorrow.
			continue
		}
		version, _ := strconv.Atoi(strings.TrimPrefix(filepath.Ext(name), ".v"))
		if version > formatVersion && name > dateOf(now) {
			return fmt.Errorf("%s was written by a newer mcpm", path)
		}
	}
	return err
}

// readTo adds the entries up to an offset, or up to the end of the file, to the sum.
func (j *journal) readTo(end int64) error {
	for j.offset < end {
		buffer := j.buffer[:]
		n, err := j.file.ReadAt(buffer[:min(int64(len(buffer)), end-j.offset)], j.offset)
		for i := 0; i+entrySize <= n; i += entrySize {
			j.sum, j.offset = j.sum+int64(binary.BigEndian.Uint32(buffer[i:])), j.offset+entrySize
		}
		switch {
		case n%entrySize != 0:
			return fmt.Errorf("%s is damaged", j.file.Name())
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
	}
	return nil
}

// total returns today's sum. It includes what other processes have added since the last read only if fresh is true.
func (j *journal) total(now time.Time, fresh bool) (int64, error) {
	j.openDay(now)
	if fresh && j.failure == nil {
		j.failure = j.readTo(math.MaxInt64)
	}
	return j.sum, j.failure
}

// add counts an amount, and returns today's sum including it.
func (j *journal) add(amount int64, now time.Time) (int64, error) {
	j.openDay(now)
	if j.failure == nil {
		j.failure = j.append(amount)
	}
	return j.sum, j.failure
}

// append writes an entry, and updates the sum to include every entry up to and including the new one.
func (j *journal) append(amount int64) error {
	if _, err := j.file.Write(binary.BigEndian.AppendUint32(nil, uint32(amount))); err != nil {
		return err
	}
	end, err := j.file.Seek(0, io.SeekCurrent)
	if err == nil {
		err = j.readTo(end - entrySize)
	}
	j.offset, j.sum = end, j.sum+amount
	return err
}

func (j *journal) close() {
	if j.file != nil {
		j.file.Close()
	}
}

func readTotal(dir, unit string, now time.Time) (int64, error) {
	file, err := os.Open(journalPath(dir, unit, now))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer file.Close()
	j := journal{file: file}
	err = j.readTo(math.MaxInt64)
	return j.sum, err
}
