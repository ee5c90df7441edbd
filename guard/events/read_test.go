package events

import (
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func TestAMarkSurvivesRotation(t *testing.T) {
	dir := t.TempDir()
	// Relays do not append events in the order of their timestamps.
	for _, second := range []int64{1, 2, 3, 4, 6, 5, 7} {
		if err := Open(dir).Add(Event{Time: time.Unix(second, 0).UTC()}); err != nil {
			t.Fatal(err)
		}
	}
	after := func(mark Mark, want ...int64) (marks []Mark) {
		t.Helper()
		var got []int64
		for entry, err := range After(dir, mark) {
			if err != nil {
				t.Fatal(err)
			}
			got, marks = append(got, entry.Time.Unix()), append(marks, entry.Mark)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("after %v come %v, want %v", mark, got, want)
		}
		return marks
	}
	marks := after(Mark{}, 1, 2, 3, 4, 6, 5, 7)
	after(marks[4], 5, 7)
	after(marks[6])
	if err := rotate(filepath.Join(dir, logName), marks[5].Offset); err != nil {
		t.Fatal(err)
	}
	after(marks[0], 3, 4, 6, 5, 7)
	after(marks[3], 6, 5, 7)
	after(marks[6])
}
