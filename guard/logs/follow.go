package logs

import (
	"context"
	"slices"
	"time"
)

const followInterval = 250 * time.Millisecond

// Follow calls show with the entries that come after those in seen, which [File.Read] returned, until ctx is done.
func (f File) Follow(ctx context.Context, seen []Entry, show func([]Entry)) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(followInterval):
		}
		entries, err := f.Read()
		if err != nil {
			return err
		}
		next := 0
		if len(seen) > 0 {
			next = lastIndex(entries, seen[len(seen)-1]) + 1
		}
		show(entries[next:])
		seen = entries
	}
}

// lastIndex returns the position of an entry, or -1 if it is no longer in the log.
func lastIndex(entries []Entry, target Entry) int {
	for i, entry := range slices.Backward(entries) {
		if entry == target {
			return i
		}
	}
	return -1
}
