package budget

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mcpm/spec/guarding"
)

var noon = time.Date(2026, 12, 1, 12, 0, 0, 0, time.UTC)

func TestMetersNeverOvershootTheDaysCalls(t *testing.T) {
	dir, limits := t.TempDir(), guarding.Budget{CallsPerDay: 5000}
	var made, noted atomic.Int64
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			m := New(limits, dir)
			defer m.Close()
			for m.Check(noon) == nil {
				notes, short := m.Call(noon)
				noted.Add(int64(len(notes)))
				if short == nil {
					made.Add(1)
				}
			}
		})
	}
	all.Wait()
	if made.Load() != 5000 || noted.Load() != 3 {
		t.Errorf("%d calls were made, with %d notes", made.Load(), noted.Load())
	}
	later := New(limits, dir)
	defer later.Close()
	if later.Check(noon.Add(11*time.Hour)) == nil || later.Check(noon.Add(12*time.Hour)) != nil {
		t.Error("the day does not end at midnight")
	}
	later.Check(noon.AddDate(0, 0, 3))
	if left, _ := os.ReadDir(dir); len(left) != 1 {
		t.Errorf("old days are kept: %v", left)
	}
}

func TestTokens(t *testing.T) {
	dir, limits := t.TempDir(), guarding.Budget{TokensPerDay: 100}
	a, b := New(limits, dir), New(limits, dir)
	defer a.Close()
	defer b.Close()
	notes := slices.Concat(a.Spend(29, noon), b.Spend(1, noon), a.Spend(65, noon))
	want := []string{
		"70% or less is left: 70 of 100 estimated tokens a day", "10% or less is left: 5 of 100 estimated tokens a day",
	}
	if !slices.Equal(notes, want) {
		t.Errorf("got %q", notes)
	}
	if b.Check(noon) != nil || a.Spend(5, noon) != nil || b.Check(noon) == nil {
		t.Error("one meter does not see what the other has spent")
	}
	if calls, tokens, err := Today(dir, noon); calls != 0 || tokens != 100 || err != nil {
		t.Errorf("got %d, %d, %v", calls, tokens, err)
	}
}

func TestWhatCannotBeCountedIsRefused(t *testing.T) {
	for name, cause := range map[string]string{"2026-12-01.calls.v1": "damaged", "2026-12-01.calls.v2": "newer mcpm"} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, name), []byte("x"), 0o600); err != nil {
			t.Fatal(err)
		}
		m := New(guarding.Budget{CallsPerDay: 5}, dir)
		if short := m.Check(noon); short == nil || !strings.Contains(short.Cause, cause) {
			t.Errorf("%s gave %+v", name, short)
		}
		m.Close()
	}
}
