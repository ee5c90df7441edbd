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

// A kind is what events must share to be counted together.
type kind struct {
	stack, server, rule string
	action              guarding.Action
	observed, approved  bool
}

func (e Event) kind() kind {
	return kind{e.Stack, e.Server, e.Rule, e.Action, e.Observed, e.Approved()}
}

// A line is an event as the log has it.
type line struct {
	Event
	text []byte
	// gone says that it is only to be counted from now on.
	gone bool
}

// rotate replaces the log with at most size bytes of events, and a quarter as much of sums. The oldest events of
// the kinds that have logged the most give way to sums of them, so that a flood pushes out only itself and is still
// counted.
func rotate(path string, size int) error {
	content, err := readLog(path)
	if err != nil {
		return err
	}
	var lines []line
	used := map[kind]int{}
	for text := range bytes.Lines(content) {
		var r record
		_ = json.Unmarshal(text, &r) // Torn lines count as one more kind.
		lines = append(lines, line{Event: r.Event, text: text})
		used[r.kind()] += len(text)
	}
	share := fairShare(slices.Sorted(maps.Values(used)), size)
	for i, l := range lines {
		lines[i].gone = used[l.kind()] > share
		used[l.kind()] -= len(l.text)
	}
	// The shorter the periods of the sums, the better a report on a length of time can place them.
	const day = 24 * time.Hour
	var kept []byte
	size += size / 4
	for _, period := range []time.Duration{time.Minute, time.Hour, day, 30 * day, 3650 * day} {
		kept = summed(lines, period)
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

// summed returns the lines that stay, and in the place of the last that goes of each kind and period, their sum.
func summed(lines []line, period time.Duration) (kept []byte) {
	type group struct {
		kind
		since time.Time
	}
	groupOf := func(l line) group { return group{l.kind(), l.Time.UTC().Truncate(period)} }
	counts, last := map[group]int{}, map[group]int{}
	for i, l := range lines {
		if l.gone {
			counts[groupOf(l)] += l.Times()
			last[groupOf(l)] = i
		}
	}
	for i, l := range lines {
		if !l.gone {
			kept = append(kept, l.text...)
		} else if last[groupOf(l)] == i && l.Rule != "" {
			sum, _ := json.Marshal(record{formatVersion, l.Sum(counts[groupOf(l)])}) // It has just been read from JSON.
			kept = append(append(kept, sum...), '\n')
		}
	}
	return kept
}

// fairShare is the most that each may keep, when those who need less leave the rest to the others.
func fairShare(ascending []int, total int) int {
	for i, need := range ascending {
		if share := total / (len(ascending) - i); need > share {
			return share
		}
		total -= need
	}
	return slices.Max(ascending)
}
