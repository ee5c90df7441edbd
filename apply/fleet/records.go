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
	"mcpm/plan"
	"mcpm/providers/otlp"
	"mcpm/providers/source"
	"mcpm/providers/state"
	"mcpm/spec/finding"
)

// Outcome is how a change to the machine ended.
type Outcome string

// The outcomes.
const (
	Applied Outcome = "applied"
	Refused Outcome = "refused"
	Failed  Outcome = "failed"
)

// methods are MCP's own. Any other is a peer's text.
var methods = []string{
	"initialize", "server/discover", "ping", "tools/list", "tools/call", "prompts/list", "prompts/get",
	"resources/list", "resources/templates/list", "resources/read", "resources/subscribe", "completion/complete",
	"sampling/createMessage", "elicitation/create", "roots/list", "notifications/message", "notifications/progress",
}

// resource describes the machine.
func (f Fleet) resource(machine string) map[string]string {
	host, _ := os.Hostname() // What is not known is left out.
	resource := map[string]string{
		"service.name": "mcpm", "service.version": f.Version, "service.instance.id": machine,
		"host.name": host, "host.arch": runtime.GOARCH, "os.type": runtime.GOOS,
	}
	if account, err := user.Current(); err == nil {
		resource["user.name"] = account.Username
	}
	return resource
}

// checkoutRecord names a checkout by a hash, since its path is nobody else's business.
func checkoutRecord(event, root, stack string) otlp.Record {
	now := time.Now()
	return otlp.Record{Time: now, Event: event, Texts: map[string]string{
		"log.record.uid": digest(now.UnixNano(), os.Getpid(), root), "mcpm.checkout": digest(root), "mcpm.stack": stack,
	}}
}

// stateRecord holds all that a checkout runs, so that its latest record is the only one needed.
func stateRecord(event string, workspace *plan.Workspace, applied state.Record) otlp.Record {
	var servers, packages, partial []string
	for _, server := range workspace.Running(applied) {
		spell := func(pkg source.Package) string { return server.Kind + ":" + pkg.Name + "@" + pkg.Version }
		if server.Top.Name == "" {
			servers = append(servers, server.Name+" "+server.Kind)
			continue
		}
		servers = append(servers, server.Name+" "+spell(server.Top))
		if server.Tree == nil {
			packages, partial = append(packages, spell(server.Top)), append(partial, server.Name)
		}
		for _, pkg := range server.Tree {
			packages = append(packages, spell(pkg))
		}
	}
	record := checkoutRecord(event, workspace.Root(), applied.Stack)
	record.Lists = (map[string][]string{"mcpm.servers": servers, "mcpm.packages": set(packages)})
	if partial != nil {
		record.Lists["mcpm.partial"] = partial
	}
	return record
}

func changeRecord(
	command string, outcome Outcome, workspace *plan.Workspace, applied state.Record, report plan.Report,
) otlp.Record {
	var changes []string
	for _, change := range report.Changes {
		changes = append(changes, fmt.Sprint(change.Action, " ", change.Address))
	}
	record := stateRecord("mcpm."+command, workspace, applied)
	record.Warning, record.Texts["mcpm.outcome"] = outcome != Applied, string(outcome)
	record.Lists["mcpm.changes"], record.Lists["mcpm.findings"] = changes, rules(report.Findings)
	return record
}

// Drift is what a look at a checkout found.
type Drift struct {
	Drifted    bool
	Deviations plan.Deviations
	Findings   []finding.Finding
}

func driftRecord(applied state.Record, drift Drift) otlp.Record {
	var deviations []string
	for address, condition := range drift.Deviations {
		deviations = append(deviations, fmt.Sprint(condition, " ", address))
	}
	record := checkoutRecord("mcpm.drift", applied.Root, applied.Stack)
	record.Warning, record.Flags = drift.Drifted, map[string]bool{"mcpm.drifted": drift.Drifted}
	record.Lists = map[string][]string{"mcpm.deviations": set(deviations), "mcpm.findings": rules(drift.Findings)}
	return record
}

// rules leaves out the findings' messages, which quote servers and name files.
func rules(findings []finding.Finding) []string {
	var found []string
	for _, one := range findings {
		found = append(found, fmt.Sprint(one.Severity, " ", one.Rule))
	}
	return set(found)
}

// guardRecord holds no text that a client or a server chose at run time.
func guardRecord(machine string, event events.Event) otlp.Record {
	record := otlp.Record{Time: event.Time, Event: "mcpm.guard", Warning: true,
		Flags: map[string]bool{"mcpm.observed": event.Observed}, Texts: map[string]string{
			"log.record.uid": digest(machine, event.Time.UnixNano(), event.Server, event.Rule, event.Action),
			"mcpm.stack":     event.Stack, "mcpm.server": event.Server, "mcpm.rule": event.Rule,
			"mcpm.action": string(event.Action),
		}}
	if slices.Contains(methods, event.Method) {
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

func digest(parts ...any) string {
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendln(nil, parts...)))
}

func set(values []string) []string { return slices.Compact(slices.Sorted(slices.Values(values))) }
