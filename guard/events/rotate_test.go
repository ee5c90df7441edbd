package events

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"mcpm/spec/guarding"
)

func TestAFloodLosesNoBlockAndNoCount(t *testing.T) {
	const warnings = 5000
	log, start := &Log{dir: t.TempDir(), maxSize: 32 << 10}, time.Unix(1e9, 0).UTC()
	block := Event{Time: start, Server: "a", Rule: "r", Action: guarding.Block, Tool: "t"}
	if err := log.Add(block); err != nil {
		t.Fatal(err)
	}
	for i := range warnings {
		err := log.Add(Event{Time: start.Add(time.Duration(i) * time.Hour), Server: "a", Rule: "r", Action: guarding.Warn})
		if err != nil {
			t.Fatal(err)
		}
	}
	got, counted := readAll(t, log.dir), 0
	for _, event := range got[1:] {
		counted += event.Times()
	}
	if got[0] != block || counted != warnings || len(got) > warnings/10 {
		t.Errorf("%d lines count %d warnings, and the first is %+v; want few lines, every warning counted, and the "+
			"block first", len(got), counted, got[0])
	}
}

// Only Windows refuses to replace a file that is open.
func TestRotationWaitsForAReader(t *testing.T) {
	log := Open(t.TempDir())
	if err := log.Add(Event{Rule: "r"}); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(log.dir, logName)
	reader, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	closed := make(chan error)
	time.AfterFunc(50*time.Millisecond, func() { closed <- reader.Close() })
	if err := errors.Join(rotate(path, maxSize), <-closed); err != nil {
		t.Error(err)
	}
}

func TestAFailedRotationLosesNothingAndIsNotTriedForEveryEvent(t *testing.T) {
	const count = 500
	log := &Log{dir: t.TempDir(), maxSize: 16 << 10}
	obstacle := filepath.Join(log.dir, logName+".new")
	if err := os.Mkdir(obstacle, 0o700); err != nil {
		t.Fatal(err)
	}
	addAll := func() (failures int) {
		for range count {
			if err := log.Add(Event{Server: "a", Rule: "r", Action: guarding.Warn}); errors.Is(err, errNotRotated) {
				failures++
			} else if err != nil {
				t.Fatal(err)
			}
		}
		return failures
	}
	if failures, lines := addAll(), len(readAll(t, log.dir)); failures == 0 || failures > count/10 || lines != count {
		t.Errorf("%d rotations failed, and the log has %d of %d events", failures, lines, count)
	}
	if err := os.Remove(obstacle); err != nil {
		t.Fatal(err)
	}
	if failures, lines := addAll(), len(readAll(t, log.dir)); failures > 0 || lines >= count {
		t.Errorf("without the obstacle, %d rotations failed, and the log has %d lines", failures, lines)
	}
}
