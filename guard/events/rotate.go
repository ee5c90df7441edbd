package events

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/rogpeppe/go-internal/robustio"

	"mcpm/spec/guarding"
)

// eventKind holds the fields that events must share to be summarised together.
type eventKind struct {
	stack, server, rule string
	action              guarding.Action
	observed, approved  bool
}

func (e Event) kind() eventKind {
	return eventKind{e.Stack, e.Server, e.Rule, e.Action, e.Observed, e.Approved()}
}

// logLine is an event with its text in the log.
type logLine struct {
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
	var lines []logLine
	bytesOfKind := map[eventKind]int{}
	for text := range bytes.Lines(content) {
		var r record
		_ = json.Unmarshal(text, &r) // An incomplete line gives an empty event, so all such lines share one kind.
		lines = append(lines, logLine{Event: r.Event, text: text})
		bytesOfKind[r.kind()] += len(text)
	}
	// Mark each kind's lines, oldest first, until the rest of that kind fits its share.
	share := fairShare(slices.Sorted(maps.Values(bytesOfKind)), size)
	for i, l := range lines {
		lines[i].summarised = bytesOfKind[l.kind()] > share
		bytesOfKind[l.kind()] -= len(l.text)
	}
	// Use the shortest period that fits, because that keeps reports about a time range most accurate.
	const day = 24 * time.Hour
	var rotated []byte
	size += size / 4
	for _, period := range []time.Duration{time.Minute, time.Hour, day, 30 * day, 3650 * day} {
		rotated = summarise(lines, period)
		if len(rotated) <= size {
			break
		}
	}
	// If even the longest period does not fit, drop the oldest lines.
	for len(rotated) > size {
		_, rotated, _ = bytes.Cut(rotated, []byte("\n"))
	}
	if err := os.WriteFile(path+".new", rotated, 0o600); err != nil {
		return err
	}
	// Windows refuses the rename while a reader has the log open, so this waits briefly for the reader.
	return robustio.Rename(path+".new", path)
}

// summarise returns the text of the new log. For each kind and period, the lines that are marked as summarised are
// replaced by one summary, at the position of the last such line.
func summarise(lines []logLine, period time.Duration) (text []byte) {
	type group struct {
		eventKind
		since time.Time
	}
	groupOf := func(l logLine) group { return group{l.kind(), l.Time.UTC().Truncate(period)} }
	counts, lastIndex := map[group]int{}, map[group]int{}
	for i, l := range lines {
		if l.summarised {
			counts[groupOf(l)] += l.Times()
			lastIndex[groupOf(l)] = i
		}
	}
	for i, l := range lines {
		if !l.summarised {
			text = append(text, l.text...)
		} else if lastIndex[groupOf(l)] == i && l.Rule != "" {
			// The event was just decoded from JSON, so encoding cannot fail.
			summary, _ := json.Marshal(record{formatVersion, l.Summary(counts[groupOf(l)])})
			text = append(append(text, summary...), '\n')
		}
	}
	return text
}

// fairShare divides total bytes among sizes that are in ascending order, and returns the most bytes that any one of
// them may keep. If a small size does not use its whole share, the remainder goes to the larger sizes.
func fairShare(ascending []int, total int) int {
	for i, size := range ascending {
		if share := total / (len(ascending) - i); size > share {
			return share
		}
		total -= size
	}
	return slices.Max(ascending)
}
