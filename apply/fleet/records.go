package fleet

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/user"
	"runtime"
	"slices"
	"strconv"
	"time"

	"mcpm/guard/events"
	"mcpm/guard/mcp"
	"mcpm/plan/change"
	"mcpm/plan/workspace"
	"mcpm/providers/otlp"
	"mcpm/providers/source"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
)

// Outcome says how a change to the machine ended.
type Outcome string

// The possible outcomes of a change.
const (
	Applied Outcome = "applied"
	Refused Outcome = "refused"
	Failed  Outcome = "failed"
)

// exportedMethods are the MCP methods that a record may name. Any other name is arbitrary text from a client or
// server, and could contain private data.
var exportedMethods = []string{
	mcp.Initialize, mcp.Discover, mcp.Ping, mcp.ListTools, mcp.CallTool, mcp.ListPrompts, mcp.GetPrompt,
	mcp.ListResources, mcp.ListResourceTemplates, mcp.ReadResource, mcp.Subscribe, mcp.Complete,
	mcp.Sample, mcp.Elicit, mcp.ListRoots, mcp.LogMessage, mcp.Progress,
}

// resource returns the OpenTelemetry resource attributes that describe this machine.
func (f Fleet) resource(machine string) map[string]string {
	host, _ := os.Hostname() // An unknown host name is left out.
	resource := map[string]string{
		"service.name": "mcpm", "service.version": f.Version, "service.instance.id": machine,
		"host.name": host, "host.arch": runtime.GOARCH, "os.type": runtime.GOOS,
	}
	if account, err := user.Current(); err == nil {
		resource["user.name"] = account.Username
	}
	return resource
}

// checkoutRecord starts a record about a checkout. It identifies the checkout by a hash, to keep its path private.
func checkoutRecord(event, root, stack string) otlp.Record {
	now := time.Now()
	return otlp.Record{Time: now, Event: event, Texts: map[string]string{
		"log.record.uid": shortHash(now.UnixNano(), os.Getpid(), root), "mcpm.checkout": shortHash(root),
		"mcpm.stack": stack,
	}}
}

// stateRecord lists all the servers and packages of a checkout, so that a collector needs only the latest record.
func stateRecord(event string, ws *workspace.Workspace, applied state.Record) otlp.Record {
	// partial names the servers whose dependencies are unknown.
	var servers, packages, partial []string
	for _, server := range enabledServers(ws, applied) {
		format := func(pkg source.Package) string { return server.Kind + ":" + pkg.Name + "@" + pkg.Version }
		if server.Package.Name == "" {
			servers = append(servers, server.Name+" "+server.Kind)
			continue
		}
		servers = append(servers, server.Name+" "+format(server.Package))
		if server.Tree == nil {
			packages, partial = append(packages, format(server.Package)), append(partial, server.Name)
		}
		for _, pkg := range server.Tree {
			packages = append(packages, format(pkg))
		}
	}
	record := checkoutRecord(event, ws.Root(), applied.Stack)
	record.Lists = map[string][]string{"mcpm.servers": servers, "mcpm.packages": sortedSet(packages)}
	if partial != nil {
		record.Lists["mcpm.partial"] = partial
	}
	return record
}

// changeRecord lists a checkout's servers and packages, and also says what a command changed and how it ended.
func changeRecord(
	command string, outcome Outcome, ws *workspace.Workspace, applied state.Record, report change.Report,
) otlp.Record {
	var changes []string
	for _, c := range report.Changes {
		changes = append(changes, fmt.Sprint(c.Action, " ", c.Address))
	}
	record := stateRecord("mcpm."+command, ws, applied)
	record.Warning, record.Texts["mcpm.outcome"] = outcome != Applied, string(outcome)
	record.Lists["mcpm.changes"], record.Lists["mcpm.findings"] = changes, findingRules(report.Findings)
	return record
}

// Drift is the result of comparing a checkout with its applied record.
type Drift struct {
	Drifted    bool
	Deviations map[addr.Address]change.Condition
	Findings   []finding.Finding
}

func driftRecord(applied state.Record, drift Drift) otlp.Record {
	var deviations []string
	for address, condition := range drift.Deviations {
		deviations = append(deviations, fmt.Sprint(condition, " ", address))
	}
	record := checkoutRecord("mcpm.drift", applied.Root, applied.Stack)
	record.Warning, record.Flags = drift.Drifted, map[string]bool{"mcpm.drifted": drift.Drifted}
	record.Lists = map[string][]string{
		"mcpm.deviations": sortedSet(deviations), "mcpm.findings": findingRules(drift.Findings),
	}
	return record
}

// findingRules returns the severity and rule of each finding. It omits the messages, which quote servers and name
// files.
func findingRules(findings []finding.Finding) []string {
	var rules []string
	for _, found := range findings {
		rules = append(rules, fmt.Sprint(found.Severity, " ", found.Rule))
	}
	return sortedSet(rules)
}

// guardRecord converts a guard event. The record contains no text that a client or a server chose at run time.
func guardRecord(machine string, event events.Event) otlp.Record {
	record := otlp.Record{Time: event.Time, Event: "mcpm.guard", Warning: true,
		Flags: map[string]bool{"mcpm.observed": event.Observed}, Texts: map[string]string{
			"log.record.uid": shortHash(machine, event.Time.UnixNano(), event.Server, event.Rule, event.Action),
			"mcpm.stack":     event.Stack, "mcpm.server": event.Server, "mcpm.rule": event.Rule,
			"mcpm.action": string(event.Action),
		}}
	if slices.Contains(exportedMethods, event.Method) {
		record.Texts["mcpm.method"] = event.Method
	}
	if event.Count > 0 {
		record.Texts["mcpm.count"] = strconv.Itoa(event.Count)
	}
	if event.Reviewed {
		record.Texts["mcpm.tool"] = event.Tool
	}
	return record
}

func shortHash(parts ...any) string {
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendln(nil, parts...)))
}

func sortedSet(values []string) []string { return slices.Compact(slices.Sorted(slices.Values(values))) }
