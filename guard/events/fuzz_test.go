package events

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func FuzzAddAfterADamagedLog(f *testing.F) {
	f.Add([]byte("{}\n{\"time\": \"2026"), 3)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, damage []byte, offset int) {
		now := time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)
		if err := errors.Join(os.WriteFile(filepath.Join(dir, logName), damage, 0o600),
			Open(dir).Add(Event{Time: now})); err != nil {
			t.Fatal(err)
		}
		var last Entry
		for entry, err := range After(dir, Mark{Offset: offset, Time: time.Unix(1, 0)}) {
			last = entry
			if err != nil {
				return // The damage reads as a newer format.
			}
		}
		if !last.Time.Equal(now) {
			t.Fatalf("last event = %+v, want the one that was just added", last)
		}
	})
}
