package events

import (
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
