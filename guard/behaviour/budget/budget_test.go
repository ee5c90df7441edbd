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

func TestMetersNeverExceedTheDailyCallLimit(t *testing.T) {
	dir, limits := t.TempDir(), guarding.Budget{CallsPerDay: 5000}
	var allowed, warned atomic.Int64
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			m := new(Meter).WithBudget(limits, dir)
			defer m.Close()
			for m.Check(noon) == nil {
				warnings, shortage := m.CountCall(noon)
				warned.Add(int64(len(warnings)))
				if shortage == nil {
					allowed.Add(1)
				}
			}
		})
	}
	group.Wait()
	if allowed.Load() != 5000 || warned.Load() != 3 {
		t.Errorf("%d calls were allowed, with %d warnings; want 5000 and 3", allowed.Load(), warned.Load())
	}
	later := new(Meter).WithBudget(limits, dir)
	defer later.Close()
	if later.Check(noon.Add(11*time.Hour)) == nil || later.Check(noon.Add(12*time.Hour)) != nil {
		t.Error("the daily limit did not reset exactly at midnight UTC")
	}
	later.Check(noon.AddDate(0, 0, 3))
	if files, _ := os.ReadDir(dir); len(files) != 1 {
		t.Errorf("journal files = %v, want only the current day's", files)
	}
}

func TestTokens(t *testing.T) {
	dir, limits := t.TempDir(), guarding.Budget{TokensPerDay: 100}
	a, b := new(Meter).WithBudget(limits, dir), new(Meter).WithBudget(limits, dir)
	defer a.Close()
	defer b.Close()
	warnings := slices.Concat(a.CountTokens(29, noon), b.CountTokens(1, noon), a.CountTokens(65, noon))
	want := []string{
		"70% or less is left: 70 of 100 estimated tokens a day", "10% or less is left: 5 of 100 estimated tokens a day",
	}
	if !slices.Equal(warnings, want) {
		t.Errorf("budget warnings = %q, want one for each threshold", warnings)
	}
	if b.Check(noon) != nil || a.CountTokens(5, noon) != nil || b.Check(noon) == nil {
		t.Error("a meter did not count the tokens that another meter spent")
	}
	if calls, tokens, err := Today(dir, noon); calls != 0 || tokens != 100 || err != nil {
		t.Errorf("Today() = %d, %d, %v; want 0, 100, nil", calls, tokens, err)
	}
}

func TestAnUnreadableJournalRefusesCalls(t *testing.T) {
	for name, cause := range map[string]string{"2026-12-01.calls.v1": "damaged", "2026-12-01.calls.v2": "newer mcpm"} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, name), []byte("x"), 0o600); err != nil {
			t.Fatal(err)
		}
		m := new(Meter).WithBudget(guarding.Budget{CallsPerDay: 5}, dir)
		if shortage := m.Check(noon); shortage == nil || !strings.Contains(shortage.Cause, cause) {
			t.Errorf("with the journal %s: Check() = %+v, want a shortage that names the cause", name, shortage)
		}
		m.Close()
	}
}
