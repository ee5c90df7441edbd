package report

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"mcpm/guard/behaviour/ledger"
	"mcpm/guard/events"
	"mcpm/spec/guarding"
)

var start = time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)

// reportOf writes rows to a ledger, and reports on it. A row without a source belongs to the tool "t" of the server
// "s".
func reportOf(t *testing.T, scope Scope, rows ...ledger.Row) Report {
	t.Helper()
	writer := ledger.Writer{Dir: t.TempDir()}
	for _, row := range rows {
		if row.Source == nil {
			row.Source = &ledger.Source{Origin: "/repo", Server: "s", Tool: "t", Session: "a"}
		}
		if row.Time.IsZero() {
			row.Time = start
		}
		writer.Add(row)
	}
	writer.Flush()
	scope.Root = "/repo"
	report, err := Make(scope, ledger.Read(writer.Dir), events.Read(t.TempDir()))
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func assertEqual[T any](t *testing.T, got, wanted T) {
	t.Helper()
	if !reflect.DeepEqual(got, wanted) {
		t.Errorf("got %+v, want %+v", got, wanted)
	}
}

func TestSessionBudgetUsesTheLatestSession(t *testing.T) {
	scope := Scope{
		Servers: map[string]Server{"s": {Settings: guarding.Settings{Budget: guarding.Budget{Calls: 5, Tokens: 203_000}}}},
	}
	other := &ledger.Source{Origin: "/repo", Server: "s", Tool: "t", Session: "b"}
	report := reportOf(t, scope, ledger.Row{Tokens: 1000}, ledger.Row{Source: other, Tokens: 3000},
		ledger.Row{Outcome: ledger.Refused})
	assertEqual(t, report.Budgets, []BudgetUse{
		{Server: "s", Limit: "calls", Max: 5, Used: 1, CallsLeft: &Interval{4, 4, 4}},
		{Server: "s", Limit: "tokens", Max: 203_000, Used: 3000, CallsLeft: &Interval{100, 2, 198}},
	})
}

func TestReliabilityLeavesOutRefusalsAndOtherCheckouts(t *testing.T) {
	failure := ledger.Row{Outcome: ledger.ToolError}
	elsewhere := ledger.Row{Source: &ledger.Source{Origin: "/other", Server: "s", Tool: "t"}}
	reliability := reportOf(t, Scope{}, failure, failure, ledger.Row{Outcome: ledger.ProtocolError},
		ledger.Row{Outcome: ledger.Refused}, ledger.Row{Outcome: ledger.Cancelled},
		elsewhere).Servers[0].Tools[0].Reliability
	assertEqual(t, reliability, Reliability{Failed: 3, Mean: 0.2})
	assertEqual(t, reliability.Doubtful(), true)
}

func TestSpikes(t *testing.T) {
	var rows []ledger.Row
	for day := range 8 {
		for call := range 5 + 45*(day/7) {
			rows = append(rows, ledger.Row{Time: start.AddDate(0, 0, day), Tokens: int64(100 + call%2)})
		}
	}
	assertEqual(t, len(reportOf(t, Scope{}, rows[:35]...).Spikes), 0)
	rows[20].Tokens = 5000
	var got []string
	for _, spike := range reportOf(t, Scope{}, rows...).Spikes {
		got = append(got, fmt.Sprintf("%d %s, usually %d", spike.Value, spike.Unit, spike.Usual))
	}
	assertEqual(t, got, []string{"5000 estimated tokens, usually 100", "50 calls in a day, usually 5"})
}

func TestWorkIsGroupedByTimeAndPath(t *testing.T) {
	edit := func(minutes int, path string) ledger.Row {
		return ledger.Row{
			Time: start.Add(time.Duration(minutes) * time.Minute), Named: ledger.Named{Written: []string{"/repo/" + path}},
		}
	}
	var got [][]string
	for _, work := range reportOf(t, Scope{}, edit(0, "auth/a.go"), edit(1, "docs/x.md"), edit(4, "auth/b.go"),
		edit(8, "auth/a.go"), edit(30, "auth/a.go")).Work {
		var files []string
		for _, file := range work.Files {
			files = append(files, fmt.Sprint(file.Path, " ", file.Edits))
		}
		got = append(got, files)
	}
	assertEqual(t, got, [][]string{{"auth/a.go 1"}, {"auth/a.go 2", "auth/b.go 1"}, {"docs/x.md 1"}})
}

func TestImports(t *testing.T) {
	graph, err := ParseGraph("a -> c\nb\tc\n\n# twice\nb c\n")
	assertEqual(t, err, nil)
	assertEqual(t, fmt.Sprintf("%.3f", graph.pageRank()), "[0.213 0.574 0.213]")
	graph, err = ParseGraph("top a\na b\nb c\nc a\nc leaf\nleaf leaf\ntop b")
	assertEqual(t, err, nil)
	assertEqual(t, graph.inCycles(), []bool{false, true, true, true, false})
	graph, err = ParseGraph("")
	assertEqual(t, err, nil)
	assertEqual(t, len(graph.rankFiles("/repo")), 0)
}

// BenchmarkMillionCalls compares making a report with only reading its ledger.
func BenchmarkMillionCalls(b *testing.B) {
	writer := ledger.Writer{Dir: b.TempDir()}
	for i := range 1_000_000 {
		row := ledger.Row{
			Source: &ledger.Source{
				Origin: "/repo", Stack: "demo", Server: fmt.Sprint("server-", i%10), Tool: fmt.Sprint("tool_", i%97),
				Session: fmt.Sprint("session-", i/2000),
			},
			Time: start.Add(time.Duration(i) * 2 * time.Second), Duration: time.Millisecond, BytesIn: 80,
			BytesOut: int64(i % 4000), Tokens: int64(i % 1000),
		}
		if path := fmt.Sprintf("/repo/pkg%d/file%d.go", i/50%200, i%25); i%4 == 0 {
			row.Written = []string{path}
		} else {
			row.Read = []string{path}
		}
		writer.Add(row)
		if i%1000 == 999 {
			writer.Flush()
		}
	}
	b.Run("report", func(b *testing.B) {
		for b.Loop() {
			report, err := Make(Scope{Root: "/repo"}, ledger.Read(writer.Dir), events.Read(b.TempDir()))
			if err != nil || report.Calls != 1_000_000 {
				b.Fatal(report.Calls, err)
			}
		}
	})
	b.Run("read", func(b *testing.B) {
		for b.Loop() {
			for _, err := range ledger.Read(writer.Dir) {
				if err != nil {
					b.Fatal(err)
				}
			}
		}
	})
}
