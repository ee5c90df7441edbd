package events

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"time"

	"mcpm/spec/guarding"
)

// kind holds the fields that events must share to be summarised together.
type kind struct {
	stack, server, rule string
	action              guarding.Action
	observed, approved  bool
}

func (e Event) kind() kind {
	return kind{e.Stack, e.Server, e.Rule, e.Action, e.Observed, e.Approved()}
}

// line is an event with its text in the log.
type line struct {
	Event
	text []byte
	// summarised is true if the line will be replaced by a count.
	summarised bool
}

// rotate rewrites the log with at most size bytes of events, plus a quarter of that for summaries. The oldest
// events of the most frequent kinds are replaced by summaries, so a flood of one kind pushes out only its own
// events, and is still counted.
func rotate(path string, size int) error {
	content, err := readLog(path)
	if err != nil {
		return err
	}
	var lines []line
	used := map[kind]int{}
	for text := range bytes.Lines(content) {
		var r record
		_ = json.Unmarshal(text, &r) // An incomplete line gives an empty event, so all such lines share one kind.
		lines = append(lines, line{Event: r.Event, text: text})
		used[r.kind()] += len(text)
	}
	share := fairShare(slices.Sorted(maps.Values(used)), size)
	for i, l := range lines {
		lines[i].summarised = used[l.kind()] > share
		used[l.kind()] -= len(l.text)
	}
	// Use the shortest period that fits, because that keeps reports about a time range most accurate.
	const day = 24 * time.Hour
	var kept []byte
	size += size / 4
	for _, period := range []time.Duration{time.Minute, time.Hour, day, 30 * day, 3650 * day} {
		kept = summarise(lines, period)
		if len(kept) <= size {
			break
		}
	}
	for len(kept) > size {
		_, kept, _ = bytes.Cut(kept, []byte("\n"))
	}
	if err := os.WriteFile(path+".new", kept, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// summarise returns the text of the new log. The summarised lines of each kind and period are replaced by one
// summary, at the position of the last of them.
func summarise(lines []line, period time.Duration) (kept []byte) {
	type group struct {
		kind
		since time.Time
	}
	groupOf := func(l line) group { return group{l.kind(), l.Time.UTC().Truncate(period)} }
	counts, last := map[group]int{}, map[group]int{}
	for i, l := range lines {
		if l.summarised {
			counts[groupOf(l)] += l.Times()
			last[groupOf(l)] = i
		}
	}
	for i, l := range lines {
		if !l.summarised {
			kept = append(kept, l.text...)
		} else if last[groupOf(l)] == i && l.Rule != "" {
			// The event was just decoded from JSON, so encoding cannot fail.
			summary, _ := json.Marshal(record{formatVersion, l.Summary(counts[groupOf(l)])})
			kept = append(append(kept, summary...), '\n')
		}
	}
	return kept
}

// fairShare divides total bytes among sizes that are in ascending order, and returns the most that any one size may
// keep. The part of its share that a small size does not use goes to the larger ones.
func fairShare(ascending []int, total int) int {
	for i, size := range ascending {
		if share := total / (len(ascending) - i); size > share {
			return share
		}
		total -= size
	}
	return slices.Max(ascending)
}
