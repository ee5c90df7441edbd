package ledger

import (
	"fmt"
	"slices"
	"sync"
	"time"
)

const (
	flushDelay   = 200 * time.Millisecond
	rowsPerWrite = 1024
	// maxPending limits how many rows are queued while the disk is stalled.
	maxPending = 1 << 16
	// maxRedacted limits the cache of redacted texts.
	maxRedacted = 4096
)

// Writer adds rows to the ledger in Dir. Any number of goroutines and processes may write at once.
type Writer struct {
	Dir string
	// Redact, if set, removes credentials from a tool's name, a path or a host before it is written.
	Redact func(string) string
	// OnError, if set, is called with the cause when rows are lost.
	OnError func(error)

	// mu protects pending and dropped.
	mu      sync.Mutex
	pending []Row
	dropped int

	// flushing is held during a flush, and protects the redacted cache.
	flushing sync.Mutex
	redacted map[string]string
}

// Add queues a row, which is written after flushDelay. It never waits for the disk.
func (w *Writer) Add(row Row) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch len(w.pending) {
	case maxPending:
		w.dropped++
		return
	case 0:
		time.AfterFunc(flushDelay, w.Flush)
	}
	w.pending = append(w.pending, row)
}

// Flush writes the queued rows. Call it before the process exits.
func (w *Writer) Flush() {
	w.flushing.Lock()
	defer w.flushing.Unlock()
	w.mu.Lock()
	rows, dropped := w.pending, w.dropped
	w.pending, w.dropped = make([]Row, 0, len(rows)), 0
	w.mu.Unlock()
	if dropped > 0 {
		w.fail(fmt.Errorf("%d rows were dropped because the disk was too slow", dropped))
	}
	var lines []byte
	for batch := range slices.Chunk(rows, rowsPerWrite) {
		lines = lines[:0]
		for _, row := range batch {
			source := *row.Source
			source.Tool, row.Source = w.redact(source.Tool), &source
			for _, list := range row.lists() {
				*list = slices.Clone(*list)
				for i, text := range *list {
					(*list)[i] = w.redact(text)
				}
			}
			lines = appendRow(lines, row)
		}
		if err := appendToLedger(w.Dir, lines, segmentSize); err != nil {
			w.fail(err)
			return
		}
	}
}

// redact applies w.Redact, and caches the result because the same texts recur in many rows.
func (w *Writer) redact(text string) string {
	if w.Redact == nil {
		return text
	}
	clean, known := w.redacted[text]
	if !known {
		if w.redacted == nil || len(w.redacted) == maxRedacted {
			w.redacted = map[string]string{}
		}
		clean = w.Redact(text)
		w.redacted[text] = clean
	}
	return clean
}

func (w *Writer) fail(err error) {
	if w.OnError != nil {
		w.OnError(fmt.Errorf("cannot write to the ledger of calls in %s: %w", w.Dir, err))
	}
}
