// Package usage reports what agents have done, and proposes blocks that would limit a stack to that use.
package usage

import (
	"context"
	"fmt"
	"time"

	"mcpm/guard/behaviour/budget"
	"mcpm/guard/behaviour/ledger"
	"mcpm/guard/events"
	"mcpm/guard/local"
	"mcpm/guard/report"
	"mcpm/plan/change"
	"mcpm/plan/config"
	"mcpm/plan/workspace"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/diag"
	"mcpm/spec/remedy"
	"mcpm/spec/sorted"
)

// Options select what a report covers.
type Options struct {
	// Since limits the report to a recent period. Zero covers all recorded history.
	Since time.Duration
	// Imports is the path of a file that lists which source file imports which.
	Imports string
	// All covers every server on the machine, even if there is a stack.
	All bool
}

// Report is the recorded usage, with the stack's exceptions and the proposed blocks.
type Report struct {
	FormatVersion int `json:"format_version"`
	// Stack is empty in a report of the whole machine.
	Stack string `json:"stack"`
	report.Report
	// Unguarded names the servers without a guard, whose calls are not recorded.
	Unguarded  []string    `json:"unguarded"`
	Exceptions []Exception `json:"exceptions"`
	// Proposal is the text of the proposed guard and confine blocks.
	Proposal string `json:"proposal"`
}

// Make reports on the workspace's stack. It reports on the whole machine if the stack was never applied, or if
// options.All is set.
func Make(ctx context.Context, ws *workspace.Workspace, options Options) (Report, error) {
	applied, err := ws.Checkout.Record()
	if err != nil {
		return Report{}, err
	}
	if options.All {
		applied = state.Record{}
	}
	scope, err := scopeOf(ws, applied, options)
	if err != nil {
		return Report{}, err
	}
	result := Report{
		FormatVersion: change.FormatVersion, Stack: applied.Stack, Unguarded: []string{}, Exceptions: []Exception{},
	}
	result.Report, err = report.Make(scope, ledger.Read(ws.Home.LedgerDir()),
		events.Read(ws.Home.EventsDir()))
	if err != nil || !applied.Applied() {
		return result, err
	}
	for _, name := range sorted.Keys(applied.Servers) {
		if _, guarded := scope.Servers[name]; !guarded {
			result.Unguarded = append(result.Unguarded, name)
		}
	}
	file, err := config.StackFile(ws)
	if err != nil {
		return Report{}, err
	}
	result.Exceptions = findExceptions(ctx, ws, file)
	const repair = false
	current, err := config.EvaluateDefaults(ctx, file, config.ModuleResolver(ws, repair))
	result.Proposal = proposer{
		ws: ws, applied: applied, file: file, guarded: scope.Servers,
		requiresConfine: err == nil && current.RequiresConfine(), // A report needs no valid stack.
	}.propose(result.Servers)
	return result, nil
}

// scopeOf gathers what a report needs to know besides the logs: the period, and each guarded server's settings, tools
// and use of today's budget.
func scopeOf(ws *workspace.Workspace, applied state.Record, options Options) (report.Scope, error) {
	now := time.Now()
	anchors, err := local.PromptHistory(ws.Home).Load()
	if err != nil {
		return report.Scope{}, err
	}
	scope := report.Scope{
		Root: applied.Root, Stack: applied.Stack, Servers: map[string]report.Server{}, Anchors: anchors.Sessions,
	}
	if options.Since > 0 {
		scope.Since = now.Add(-options.Since)
	}
	for name := range applied.Servers {
		block, guard := applied.GuardOf(name)
		if block == "" {
			continue
		}
		server := report.Server{Settings: guard.Settings}
		catalog, err := local.Catalog(ws.Checkout, applied, name)
		if err == nil {
			server.Catalog = catalog
			server.CallsToday, server.TokensToday, err = budget.Today(ws.Checkout.BudgetDir(name), now)
		}
		scope.Servers[name] = server
		if err != nil {
			return report.Scope{}, err
		}
	}
	if options.Imports == "" {
		return scope, nil
	}
	file, err := disk.Read(options.Imports)
	if err == nil && !file.Exists {
		err = remedy.With(fmt.Errorf("there is no file %s", options.Imports),
			"Give --imports a list of which file imports which")
	}
	if err != nil {
		return report.Scope{}, err
	}
	scope.Imports, err = report.ParseGraph(string(diag.File{Data: file.Data}.Text()))
	if err != nil {
		err = fmt.Errorf("%s: %w", options.Imports, err)
	}
	return scope, err
}
