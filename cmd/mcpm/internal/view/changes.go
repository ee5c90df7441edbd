package view

import (
	"cmp"
	"fmt"
	"slices"

	"mcpm/plan"
	"mcpm/providers/source"
	"mcpm/spec/lock"
)

var (
	added     = span{green, "+"}
	changed   = span{yellow, "~"}
	removed   = span{red, "-"}
	unchanged = span{plain, " "}
)

var signs = map[plan.Action]span{
	plan.Create: added, plan.Update: changed, plan.Delete: removed, plan.Adopt: {cyan, ">"},
}

var reasons = map[plan.Reason]string{
	plan.Drift:     "drift: it was changed outside mcpm",
	plan.Restores:  "the entry that it replaced is put back",
	plan.DropsMark: "its byte order mark is removed, since the client refuses a file that has one",
	plan.NotLocked: "this pin is not in " + lock.FileName + " yet; apply writes it",
	plan.Unpins:    "its pin leaves " + lock.FileName,
	plan.NotCaptured: "its tools are not captured yet; apply asks it for them, and shows them before it " +
		"changes a client",
	plan.NewlyCaptured: "its capture is not in " + lock.FileName + " yet; apply writes it",
	plan.Remade: "its files in the lock were damaged and are made again; review them, as dependencies " +
		"may have moved",
	plan.NeverApplied: "it was not applied here",
	plan.NotInstalled: "it is missing from the store, and is installed again",
	plan.Altered:      "it was altered in the store, and is installed again",
}

// Plan prints the changes, their sum and the findings.
func (p Printer) Plan(report plan.Report) {
	p.Changes(report.Changes)
	if len(report.Changes) == 0 {
		p.line(span{bold, "No changes."})
	} else {
		p.Loads(report.Tools)
		p.line(span{bold, "Plan: "}, span{plain, tally(report, "to create", "to update", "to delete", "to adopt")})
	}
	p.Findings(report.Findings)
}

// Done prints the sum of what was done, after a heading such as "Applied".
func (p Printer) Done(heading string, report plan.Report) {
	p.line(span{bold, heading + ": "}, span{plain, tally(report, "created", "updated", "deleted", "adopted")})
}

func tally(report plan.Report, create, update, remove, adopt string) string {
	sum := fmt.Sprintf("%d %s, %d %s, %d %s", report.Count(plan.Create), create, report.Count(plan.Update), update,
		report.Count(plan.Delete), remove)
	if adopted := report.Count(plan.Adopt); adopted > 0 {
		sum += fmt.Sprintf(", %d %s", adopted, adopt)
	}
	return sum + "."
}

// Changes prints each change and a blank line after it.
func (p Printer) Changes(changes []plan.Change) {
	for _, change := range changes {
		before, after := p.view(change.Before), p.view(change.After)
		if slices.Contains(change.Reasons, plan.NotCaptured) {
			before.dropCapture()
		}
		heading := []span{signs[change.Action], {bold, " " + change.Address.String()}}
		for i := range after.headline {
			heading = append(heading, span{plain, "  " + transition(before.headline[i], after.headline[i])})
		}
		p.line(heading...)
		if change.Before != nil && change.After != nil {
			p.differences(before.attributes, after.attributes)
		} else {
			p.attributes(after.attributes)
		}
		p.trust(change.Trust)
		p.packages(change.Packages)
		p.notes(change)
		p.tools(change.Tools)
		p.line()
	}
}

// Resources prints what was applied.
func (p Printer) Resources(resources []plan.Resource) {
	for _, resource := range resources {
		p.line()
		p.resource(resource)
	}
}

func (p Printer) resource(resource plan.Resource) {
	shown := p.view(resource.Values)
	p.line(span{bold, resource.Address.String()}, span{plain, "  " + shown.headline[0] + "  " + shown.headline[1]})
	p.attributes(shown.attributes)
}

func transition(before, after string) string {
	if before == "" || after == "" || before == after {
		return cmp.Or(after, before)
	}
	return before + " → " + after
}

func (p Printer) detail(sign span, label, text string) {
	p.line(span{plain, "  "}, sign, span{faint, fmt.Sprintf(" %-11s ", label)}, span{plain, text})
}

func (a attribute) text() string { return cmp.Or(a.shown, a.value) }

func (p Printer) attributes(attributes []attribute) {
	for _, a := range attributes {
		p.detail(unchanged, a.label, a.key+a.text())
	}
}

func (p Printer) differences(before, after []attribute) {
	old := make(map[[2]string]attribute, len(before))
	for _, a := range before {
		old[[2]string{a.label, a.key}] = a
	}
	for _, a := range after {
		id := [2]string{a.label, a.key}
		if was, had := old[id]; !had {
			p.detail(added, a.label, a.key+a.text())
		} else if was.value != a.value {
			p.detail(changed, a.label, a.key+was.text()+" → "+a.text())
		}
		delete(old, id)
	}
	for _, a := range before {
		if _, gone := old[[2]string{a.label, a.key}]; gone {
			p.detail(removed, a.label, a.key+a.text())
		}
	}
}

func (p Printer) trust(diff *plan.TrustDiff) {
	switch {
	case diff == nil:
	case diff.Before == nil || *diff.Before == diff.After:
		p.detail(unchanged, "trust", fmt.Sprint(diff.After))
	default:
		p.detail(changed, "trust", fmt.Sprintf("%d → %d", *diff.Before, diff.After))
	}
}

func (p Printer) packages(diff *plan.PackageDiff) {
	if diff == nil {
		return
	}
	sum := fmt.Sprint(diff.Total)
	if diff.Compared {
		sum += fmt.Sprintf(" (+%d, -%d)", len(diff.Added), len(diff.Removed))
	}
	p.detail(unchanged, "packages", sum)
	replaced := map[string][]source.Package{}
	for _, old := range diff.Removed {
		replaced[old.Name] = append(replaced[old.Name], old)
	}
	for _, now := range diff.Added {
		sign, text := added, now.Version
		if olds := replaced[now.Name]; len(olds) > 0 {
			sign, text, replaced[now.Name] = changed, olds[0].Version+" → "+now.Version, olds[1:]
			if olds[0].Version == now.Version && olds[0].Digest != now.Digest {
				text = now.Version + ", with other bytes"
			}
		}
		if now.InstallScript {
			text += " (has an install script)"
		}
		p.line(span{plain, "      "}, sign, span{plain, " " + now.Name + " " + text})
	}
	for _, old := range diff.Removed {
		if olds := replaced[old.Name]; len(olds) > 0 && olds[0] == old {
			replaced[old.Name] = olds[1:]
			p.line(span{plain, "      "}, removed, span{plain, " " + old.Name + " " + old.Version})
		}
	}
}

func (p Printer) notes(change plan.Change) {
	for _, gain := range change.Wider {
		p.line(span{red, "  ! wider       "}, span{plain, gain})
	}
	if change.Action == plan.Adopt {
		p.detail(unchanged, "note", `adopt: the entry that is there is kept, and "mcpm destroy" puts it back`)
	}
	if caveat := unpinned(change.After); caveat != "" {
		p.detail(unchanged, "note", caveat)
	}
	for _, reason := range change.Reasons {
		p.detail(unchanged, "note", cmp.Or(reasons[reason], string(reason)))
	}
}
