package view

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"mcpm/guard/report"
	"mcpm/plan/audit/usage"
	"mcpm/plan/change"
	"mcpm/spec/sorted"
)

// section is one part of a usage report. Both the terminal and the HTML page are drawn from sections.
type section struct {
	Title, Note string
	Headings    []string
	Rows        [][]string
	Charts      []chart
	// Code is text for the user to copy. Charts appear only on the HTML page.
	Code string
}

// chart is a bar chart.
type chart struct {
	Title string
	Bars  []bar
}

// bar is one bar of a chart. Value gives its length, and Text is printed beside it.
type bar struct {
	Label, Text string
	Value       float64
}

// maxListed limits the length of a list within a row. The JSON output has the whole list.
const maxListed = 12

const maxChartedDays = 31

// Usage prints the result of "mcpm report".
func (p Printer) Usage(summary usage.Report) {
	p.line(span{bold, usageHeadline(summary)})
	for _, part := range p.sections(summary) {
		p.line()
		p.line(span{bold, part.Title})
		if part.Note != "" {
			p.line(span{faint, part.Note})
		}
		rows := [][]span{headings(part.Headings...)}
		for _, row := range part.Rows {
			var cells []span
			for _, text := range row {
				cells = append(cells, span{plain, text})
			}
			rows = append(rows, cells)
		}
		if len(part.Rows) > 0 {
			p.table(rows)
		}
		for line := range strings.Lines(part.Code) {
			p.Println(strings.TrimSuffix(line, "\n"))
		}
	}
}

func usageHeadline(summary usage.Report) string {
	subject := "this machine"
	if summary.Stack != "" {
		subject = "the stack " + summary.Stack
	}
	if summary.Calls == 0 {
		return "No call on " + subject + " has been seen. Only a guard or a hook sees them."
	}
	return fmt.Sprintf("%s on %s, from %s to %s. Tokens are estimates.", Count(int(summary.Calls), "call"), subject,
		formatMinute(summary.First), formatMinute(summary.Last))
}

func formatMinute(at time.Time) string { return at.Local().Format("2006-01-02 15:04") }

// sections returns the parts of a report that are not empty.
func (p Printer) sections(summary usage.Report) []section {
	sections := []section{
		useSection(summary), spikeSection(summary.Spikes), budgetSection(summary.Budgets),
		reliabilitySection(summary.Servers),
		guardSection(summary.Guard),
		exceptionSection(summary.Exceptions), unusedSection(summary.Servers), p.pathsAndHostsSection(summary.Servers),
		p.workSection(summary),
		driftSection(summary.Drift),
		{
			Title: "Blocks to paste",
			Note: "They allow only what was seen, so a task that has not come up yet may need more. " +
				"\"mcpm plan\" shows their effect.",
			Code: summary.Proposal,
		},
	}
	return slices.DeleteFunc(sections, func(part section) bool { return len(part.Rows) == 0 && part.Code == "" })
}

func useSection(summary usage.Report) section {
	part := section{Title: "Use", Headings: []string{"server", "tool", "calls", "failed", "refused", "tokens", "time"}}
	if len(summary.Unguarded) > 0 {
		part.Note = "Without a guard, and so not counted: " + joinLimited(summary.Unguarded)
	}
	add := func(server, tool string, t report.Totals) {
		part.Rows = append(part.Rows, []string{
			server, tool, fmt.Sprint(t.Calls), fmt.Sprint(t.Failed), fmt.Sprint(t.Refused), fmt.Sprint(t.Tokens),
			(time.Duration(t.Milliseconds) * time.Millisecond).String(),
		})
	}
	days, tokens := map[string]int64{}, chart{Title: "Estimated tokens by tool"}
	for _, server := range summary.Servers {
		add(server.Name, "", server.Totals)
		for _, tool := range server.Tools {
			add("", tool.Name, tool.Totals)
			tokens.Bars = append(tokens.Bars, bar{
				server.Name + " " + tool.Name, fmt.Sprint(tool.Tokens), float64(tool.Tokens),
			})
		}
		for _, day := range server.Days {
			days[day.Date] += day.Calls
		}
	}
	calls := chart{Title: "Calls by day (UTC)"}
	for _, date := range sorted.Keys(days)[max(0, len(days)-maxChartedDays):] {
		calls.Bars = append(calls.Bars, bar{date, fmt.Sprint(days[date]), float64(days[date])})
	}
	slices.SortStableFunc(tokens.Bars, func(a, b bar) int { return int(b.Value - a.Value) })
	tokens.Bars = tokens.Bars[:min(len(tokens.Bars), maxListed)]
	part.Charts = []chart{calls, tokens}
	return part
}

func spikeSection(spikes []report.Spike) section {
	part := section{Title: "Spikes", Headings: []string{"time", "server", "tool", "was", "usually"}}
	for _, spike := range spikes {
		part.Rows = append(part.Rows, []string{
			formatMinute(spike.Time), spike.Server, spike.Tool, fmt.Sprint(spike.Value, " ", spike.Unit),
			fmt.Sprint(spike.Usual),
		})
	}
	return part
}

func budgetSection(budgets []report.BudgetUse) section {
	part := section{
		Title: "Budgets", Note: "Session limits are shown for the latest session.",
		Headings: []string{"server", "limit", "used", "calls left"}, Charts: []chart{{Title: "Share used"}},
	}
	for _, budget := range budgets {
		callsLeft := "too few calls to tell"
		// A limit on calls gives an exact number. For a limit on tokens, the number is an estimate with a range.
		if interval := budget.CallsLeft; interval != nil && strings.HasPrefix(budget.Limit, "calls") {
			callsLeft = fmt.Sprint(interval.Estimate)
		} else if interval != nil {
			callsLeft = fmt.Sprintf("about %d (%d to %d)", interval.Estimate, interval.Low, interval.High)
		}
		used := fmt.Sprintf("%d of %d", budget.Used, budget.Max)
		part.Rows = append(part.Rows, []string{budget.Server, budget.Limit, used, callsLeft})
		part.Charts[0].Bars = append(part.Charts[0].Bars, bar{
			budget.Server + " " + budget.Limit, used, min(1, float64(budget.Used)/float64(budget.Max)),
		})
	}
	return part
}

func reliabilitySection(servers []report.ServerUse) section {
	part := section{
		Title: "Reliability", Note: "Since each tool's definition last changed. A malicious tool can work every time.",
		Headings: []string{"server", "tool", "chance to work", "failed", ""},
	}
	for _, server := range servers {
		for _, tool := range server.Tools {
			record, verdict := tool.Reliability, ""
			if record.Doubtful() {
				verdict = "fails more often than not"
			}
			if tried := record.Succeeded + record.Failed; tried > 0 {
				part.Rows = append(part.Rows, []string{
					server.Name, tool.Name, fmt.Sprintf("%.2f", record.Mean), fmt.Sprintf("%d of %d", record.Failed, tried),
					verdict,
				})
			}
		}
	}
	return part
}

func guardSection(rules []report.RuleSummary) section {
	part := section{
		Title: "What the guard did", Headings: []string{"rule", "did", "only observed", "you approved", "servers"},
		Charts: []chart{{Title: "Events by rule"}},
	}
	for _, rule := range rules {
		var actions []string
		for _, action := range slices.Sorted(maps.Keys(rule.Actions)) {
			actions = append(actions, fmt.Sprint(action, " ", rule.Actions[action]))
		}
		part.Rows = append(part.Rows, []string{
			rule.Rule, strings.Join(actions, ", "), fmt.Sprint(rule.Observed), fmt.Sprint(rule.Approved),
			joinLimited(rule.Servers),
		})
		part.Charts[0].Bars = append(part.Charts[0].Bars, bar{rule.Rule, fmt.Sprint(rule.Events), float64(rule.Events)})
	}
	return part
}

func exceptionSection(exceptions []usage.Exception) section {
	part := section{
		Title:    "What the team waives",
		Note:     "Waivers and milder actions in the stack's history. A rule that is waived often needs a permanent fix.",
		Headings: []string{"rule", "times", "now"},
	}
	for _, exception := range exceptions {
		part.Rows = append(part.Rows, []string{
			exception.Rule, fmt.Sprint(exception.Times), map[bool]string{true: "holds", false: "ended"}[exception.Active],
		})
	}
	return part
}

func unusedSection(servers []report.ServerUse) section {
	part := section{Title: "Tools never called", Headings: []string{"server", "tools", "tokens in each context", "names"}}
	for _, server := range servers {
		if len(server.Unused) > 0 {
			part.Rows = append(part.Rows, []string{
				server.Name, fmt.Sprint(len(server.Unused)), fmt.Sprint(server.UnusedTokens), joinLimited(server.Unused),
			})
		}
	}
	return part
}

func (p Printer) pathsAndHostsSection(servers []report.ServerUse) section {
	part := section{
		Title: "Paths and hosts", Note: "Paths are those that calls named; a server may touch more.",
		Headings: []string{"server", "", ""},
	}
	for _, server := range servers {
		add := func(verb string, items []string, show func(string) string) {
			if len(items) > 0 {
				shown := slices.Clone(items)
				for i, item := range items[:min(len(items), maxListed)] {
					shown[i] = show(item)
				}
				part.Rows = append(part.Rows, []string{server.Name, verb, joinLimited(shown)})
			}
		}
		add("read", server.Read, p.path)
		add("wrote", server.Written, p.path)
		add("was told of", server.Hosts, change.Quote)
		add("reached", server.ReachedHosts, change.Quote)
		add("was kept from", server.RefusedHosts, change.Quote)
	}
	return part
}

// workSection lists the files that each period of activity wrote, with their rank in the project's import graph.
func (p Printer) workSection(summary usage.Report) section {
	part := section{Title: "Pieces of work", Headings: []string{"from", "to", "file", "edits", "imports"}}
	if summary.EarlierWork > 0 {
		part.Note = fmt.Sprintf("The latest %d, of %d.", len(summary.Work), len(summary.Work)+summary.EarlierWork)
	}
	for _, work := range summary.Work {
		from, to := formatMinute(work.Start), work.End.Local().Format("15:04")
		for _, file := range work.Files[:min(len(work.Files), maxListed)] {
			var rank string
			if file.Position > 0 {
				rank = fmt.Sprintf("rank %d (%.3f)", file.Position, file.Rank)
			}
			if file.InCycle {
				rank += ", in a cycle"
			}
			part.Rows = append(part.Rows, []string{from, to, p.path(file.Path), fmt.Sprint(file.Edits), rank})
			from, to = "", "" // Only the first row shows the times.
		}
		if more := len(work.Files) - maxListed; more > 0 {
			part.Rows = append(part.Rows, []string{"", "", fmt.Sprintf("and %d more", more), "", ""})
		}
	}
	return part
}

func joinLimited(items []string) string {
	if more := len(items) - maxListed; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:maxListed], ", "), more)
	}
	return strings.Join(items, ", ")
}
