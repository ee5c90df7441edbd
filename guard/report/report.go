// Package report sums up what agents have done with their servers, in one pass
// over the ledger, and works out what those servers can do without.
//
// Nothing here grants anything: it is all advice to a person. Tokens are estimates.
package report

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"mcpm/guard/behaviour/anchor"
	"mcpm/guard/behaviour/ledger"
	"mcpm/guard/events"
	"mcpm/guard/pins"
	"mcpm/spec/guarding"
)

// Scope says what a report is about.
type Scope struct {
	// Root and Stack are empty to cover every server on the machine.
	Root, Stack string
	// Since is zero to cover all that is kept.
	Since time.Time
	// Servers holds the stack's applied servers that have a guard.
	Servers map[string]Server
	// Imports is nil if the user gave no graph.
	Imports *Graph
	// Anchors holds the machine's anchored sessions, the latest last.
	Anchors []anchor.Session
}

// Server is what is known of a server beside its calls.
type Server struct {
	Catalog  pins.Catalog
	Settings guarding.Settings
	// CallsToday and TokensToday are what has been counted against its daily limits.
	CallsToday, TokensToday int64
}

// Report is what was done.
type Report struct {
	Calls   int64         `json:"calls"`
	First   time.Time     `json:"first,omitzero"`
	Last    time.Time     `json:"last,omitzero"`
	Servers []ServerUse   `json:"servers"`
	Spikes  []Spike       `json:"spikes"`
	Budgets []Runway      `json:"budgets"`
	Guard   []RuleSummary `json:"guard"`
	Work    []Work        `json:"work"`
	// EarlierWork counts the pieces of work that are left out.
	EarlierWork int     `json:"earlier_work"`
	Drift       []Drift `json:"drift"`
}

// Make reads the ledger and the events.
func Make(scope Scope, rows iter.Seq2[*ledger.Row, error], log iter.Seq2[events.Event, error]) (Report, error) {
	t := tally{
		scope: scope, servers: map[string]*serverTally{}, sources: map[*ledger.Source]*toolTally{},
		work: newGrouper(scope.Root),
	}
	for name := range scope.Servers {
		t.server(name)
	}
	for row, err := range rows {
		if err != nil {
			return Report{}, err
		}
		if (scope.Root == "" || row.Origin == scope.Root) && !row.Time.Before(scope.Since) {
			t.add(row)
		}
	}
	report := t.report
	report.Servers, report.Spikes, report.Budgets = []ServerUse{}, []Spike{}, []Runway{}
	for _, name := range slices.Sorted(maps.Keys(t.servers)) {
		server, known := t.servers[name], scope.Servers[name]
		use := server.summary(known)
		report.Servers = append(report.Servers, use)
		report.Spikes = slices.Concat(report.Spikes, server.spikes, busyDays(use))
		report.Budgets = append(report.Budgets, server.runways(known)...)
	}
	slices.SortStableFunc(report.Spikes, func(a, b Spike) int { return cmp.Compare(b.ratio(), a.ratio()) })
	report.Spikes = report.Spikes[:min(len(report.Spikes), maxSpikes)]
	report.Work, report.EarlierWork = t.work.pieces(scope.Imports)
	report.Drift = drifts(scope)
	var err error
	report.Guard, err = summariseEvents(scope, log)
	return report, err
}

type tally struct {
	scope   Scope
	report  Report
	servers map[string]*serverTally
	// sources spares each row the lookup of its names.
	sources map[*ledger.Source]*toolTally
	work    *grouper
}

func (t *tally) server(name string) *serverTally {
	if t.servers[name] == nil {
		t.servers[name] = newServerTally(name)
	}
	return t.servers[name]
}

// nameOf is a server's name in the report. A client's own tools stand under its address.
func (t *tally) nameOf(source *ledger.Source) string {
	switch {
	case source.Server == "":
		return "client." + source.Client
	case t.scope.Root == "" && source.Stack != "":
		return source.Stack + "/" + source.Server
	}
	return source.Server
}

func (t *tally) add(row *ledger.Row) {
	if row.Kind == ledger.Connection {
		t.server(t.nameOf(row.Source)).connect(row)
		return
	}
	tool := t.sources[row.Source]
	if tool == nil {
		if len(t.sources) >= ledger.RecentSources {
			clear(t.sources)
		}
		tool = t.server(t.nameOf(row.Source)).tool(row.Tool)
		t.sources[row.Source] = tool
	}
	t.report.Calls++
	if t.report.First.IsZero() || row.Time.Before(t.report.First) {
		t.report.First = row.Time
	}
	if row.Time.After(t.report.Last) {
		t.report.Last = row.Time
	}
	tool.add(row)
	if row.Outcome == ledger.OK || row.Outcome == ledger.Unknown {
		for _, path := range row.Written {
			t.work.add(path, row.Time)
		}
	}
}
