// Package report summarises how agents have used their servers, in one pass over the ledger, and finds the tools
// and grants that went unused.
//
// A report is only advice to a person, and never changes what is allowed. Token counts are estimates.
package report

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"mcpm/guard/behaviour/ledger"
	"mcpm/guard/behaviour/prompts"
	"mcpm/guard/events"
	"mcpm/guard/pins"
	"mcpm/spec/guarding"
	"mcpm/spec/sorted"
)

// Scope says what a report covers.
type Scope struct {
	// Root and Stack are empty for a report on every server on the machine.
	Root, Stack string
	// Since is zero for a report on all the stored history.
	Since time.Time
	// Servers holds the stack's applied servers that have a guard.
	Servers map[string]Server
	// Imports is nil if the user gave no import graph.
	Imports *Graph
	// Anchors holds the machine's sessions with their hashed first prompts, oldest first.
	Anchors []prompts.Session
}

// Server holds a server's definitions, guard settings and daily usage.
type Server struct {
	Catalog  pins.Catalog
	Settings guarding.Settings
	// CallsToday and TokensToday are the amounts counted against the server's daily limits.
	CallsToday, TokensToday int64
}

// Report summarises the calls and guard events in a scope.
type Report struct {
	Calls   int64         `json:"calls"`
	First   time.Time     `json:"first,omitzero"`
	Last    time.Time     `json:"last,omitzero"`
	Servers []ServerUse   `json:"servers"`
	Spikes  []Spike       `json:"spikes"`
	Budgets []BudgetUse   `json:"budgets"`
	Guard   []RuleSummary `json:"guard"`
	// Work holds the latest groups of edits that belong together.
	Work []Work `json:"work"`
	// EarlierWork counts the older groups of edits that Work omits.
	EarlierWork int `json:"earlier_work"`
	// Drift says how far the later prompts of each recent session are from its first.
	Drift []PromptDrift `json:"drift"`
}

// Make builds a report from the ledger's rows and the guard's events.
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
	report.Servers, report.Spikes, report.Budgets = []ServerUse{}, []Spike{}, []BudgetUse{}
	for _, name := range sorted.Keys(t.servers) {
		server, applied := t.servers[name], scope.Servers[name]
		use := server.summary(applied)
		report.Servers = append(report.Servers, use)
		report.Spikes = slices.Concat(report.Spikes, server.spikes, busyDays(use))
		report.Budgets = append(report.Budgets, server.budgetUses(applied)...)
	}
	slices.SortStableFunc(report.Spikes, func(a, b Spike) int { return cmp.Compare(b.ratio(), a.ratio()) })
	report.Spikes = report.Spikes[:min(len(report.Spikes), maxSpikes)]
	report.Work, report.EarlierWork = t.work.groups(scope.Imports)
	report.Drift = drifts(scope)
	var err error
	report.Guard, err = summariseEvents(scope, log)
	return report, err
}

// tally accumulates a report while the ledger is read.
type tally struct {
	scope   Scope
	report  Report
	servers map[string]*serverTally
	// sources caches the tally for each source, to avoid looking up its names for every row.
	sources map[*ledger.Source]*toolTally
	work    *grouper
}

func (t *tally) server(name string) *serverTally {
	if t.servers[name] == nil {
		t.servers[name] = newServerTally(name)
	}
	return t.servers[name]
}

// nameOf returns a server's name in the report. A client's own tools are listed under the client's address.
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
		t.server(t.nameOf(row.Source)).addConnection(row)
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
