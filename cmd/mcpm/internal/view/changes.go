package view

import (
	"cmp"
	"fmt"
	"slices"

	"mcpm/plan/change"
	"mcpm/plan/resource"
	"mcpm/providers/source"
	"mcpm/spec/lock"
)

var (
	// These are the signs at the start of a plan's lines.
	added     = span{green, "+"}
	changed   = span{yellow, "~"}
	removed   = span{red, "-"}
	unchanged = span{plain, " "}
)

var signs = map[change.Action]span{
	change.Create: added, change.Update: changed, change.Delete: removed, change.Adopt: {cyan, ">"},
}

var reasons = map[change.Reason]string{
	change.Drift:              "drift: it was changed outside mcpm",
	change.RestoresAdopted:    "the entry that it replaced is put back",
	change.DropsByteOrderMark: "its byte order mark is removed, since the client refuses a file that has one",
	change.NotLocked:          "this pin is not in " + lock.FileName + " yet; apply writes it",
	change.PinRemoved:         "its pin leaves " + lock.FileName,
	change.NotCaptured: "its tools are not captured yet; apply asks it for them, and shows them before it " +
		"changes a client",
	change.NewlyCaptured: "its capture is not in " + lock.FileName + " yet; apply writes it",
	change.LockRebuilt: "its files in the lock were damaged and are made again; review them, as dependencies " +
		"may have moved",
	change.Obstructed:   "something else is in one of its folders",
	change.CopyStays:    "a copy stays, as it was there before mcpm or is still in use",
	change.NeverApplied: "it was not applied here",
	change.NotInstalled: "it is missing from the store, and is installed again",
	change.Altered:      "it was altered in the store, and is installed again",
}

func reasonText(reason change.Reason) string { return cmp.Or(reasons[reason], string(reason)) }

// Plan prints the changes, their totals and the findings.
func (p Printer) Plan(report change.Report) {
	p.Changes(report.Changes)
	if len(report.Changes) == 0 {
		p.line(span{bold, "No changes."})
	} else {
		p.ContextSizes(report.Tools)
		p.line(span{bold, "Plan: "}, span{plain, formatTotals(report, "to create", "to update", "to delete", "to adopt")})
	}
	p.Findings(report.Findings)
}

// formatTotals counts the changes by action. The other arguments are the words for each action, such as "to create".
func formatTotals(report change.Report, create, update, remove, adopt string) string {
	sum := fmt.Sprintf("%d %s, %d %s, %d %s", report.Count(change.Create), create, report.Count(change.Update), update,
		report.Count(change.Delete), remove)
	if adopted := report.Count(change.Adopt); adopted > 0 {
		sum += fmt.Sprintf(", %d %s", adopted, adopt)
	}
	return sum + "."
}

// changesInFull prints each change and a blank line after it.
func (p Printer) changesInFull(changes []change.Change) {
	for _, c := range changes {
		before, after := p.describe(c.Before), p.describe(c.After)
		// An old value whose replacement is not known yet is left out, or it would look removed.
		before.Attributes = slices.DeleteFunc(before.Attributes, func(a change.Attribute) bool {
			return slices.Contains(c.Reasons, a.PendingIf)
		})
		p.line(changeHeading(c, before, after)...)
		if c.Before != nil && c.After != nil {
			p.differences(before.Attributes, after.Attributes)
		} else {
			p.attributes(after.Attributes)
		}
		p.trust(c.Trust)
		p.packages(c.Packages)
		p.notes(c, after.Unpinned)
		p.tools(c.Tools)
		p.definitions(c.Text)
		p.line()
	}
}

func changeHeading(c change.Change, before, after change.Description) []span {
	heading := []span{signs[c.Action], {bold, " " + c.Address.String()}}
	for i := range after.Headline {
		if text := change.Transition(before.Headline[i], after.Headline[i]); text != "" {
			heading = append(heading, span{plain, "  " + text})
		}
	}
	return heading
}

// instance prints a resource as it is, without any change.
func (p Printer) instance(instance resource.Instance) {
	shown := p.describe(instance.Object)
	p.line(span{bold, instance.Address.String()}, span{plain, "  " + shown.Headline[0] + "  " + shown.Headline[1]})
	p.attributes(shown.Attributes)
}

// detail prints one indented line below a resource's heading.
func (p Printer) detail(sign span, label, text string) {
	p.line(span{plain, "  "}, sign, span{faint, fmt.Sprintf(" %-11s ", label)}, span{plain, text})
}

func valueText(a change.Attribute) string { return cmp.Or(a.Short, a.Value) }

func (p Printer) attributes(attributes []change.Attribute) {
	for _, a := range attributes {
		p.detail(unchanged, a.Label, a.Key+valueText(a))
	}
}

// differences prints the attributes that are added, changed or removed. An attribute is identified by its label and
// key.
func (p Printer) differences(before, after []change.Attribute) {
	old := make(map[[2]string]change.Attribute, len(before))
	for _, a := range before {
		old[[2]string{a.Label, a.Key}] = a
	}
	for _, a := range after {
		id := [2]string{a.Label, a.Key}
		if previous, had := old[id]; !had {
			p.detail(added, a.Label, a.Key+valueText(a))
		} else if previous.Value != a.Value {
			p.detail(changed, a.Label, a.Key+valueText(previous)+" → "+valueText(a))
		}
		delete(old, id)
	}
	for _, a := range before {
		if _, gone := old[[2]string{a.Label, a.Key}]; gone {
			p.detail(removed, a.Label, a.Key+valueText(a))
		}
	}
}

func (p Printer) trust(diff *change.TrustDiff) {
	switch {
	case diff == nil:
	case diff.Before == nil || *diff.Before == diff.After:
		p.detail(unchanged, "trust", fmt.Sprint(diff.After))
	default:
		p.detail(changed, "trust", fmt.Sprintf("%d → %d", *diff.Before, diff.After))
	}
}

func (p Printer) packages(diff *change.PackageDiff) {
	if diff == nil {
		return
	}
	sum := fmt.Sprint(diff.Total)
	if diff.Compared {
		sum += fmt.Sprintf(" (+%d, -%d)", len(diff.Added), len(diff.Removed))
	}
	p.detail(unchanged, "packages", sum)
	p.changedPackages(diff)
}

// changedPackages prints the added and removed packages. It pairs those with the same name, as a change of version.
func (p Printer) changedPackages(diff *change.PackageDiff) {
	replaced := map[string][]source.Package{}
	for _, old := range diff.Removed {
		replaced[old.Name] = append(replaced[old.Name], old)
	}
	for _, pkg := range diff.Added {
		sign, text := added, pkg.Version
		if oldVersions := replaced[pkg.Name]; len(oldVersions) > 0 {
			sign, text, replaced[pkg.Name] = changed, oldVersions[0].Version+" → "+pkg.Version, oldVersions[1:]
			if oldVersions[0].Version == pkg.Version && oldVersions[0].Digest != pkg.Digest {
				text = pkg.Version + ", with other bytes"
			}
		}
		if pkg.InstallScript {
			text += " (has an install script)"
		}
		p.line(span{plain, "      "}, sign, span{plain, " " + pkg.Name + " " + text})
	}
	for _, old := range diff.Removed {
		// The packages that are left in replaced were not paired with an added one.
		if oldVersions := replaced[old.Name]; len(oldVersions) > 0 && oldVersions[0] == old {
			replaced[old.Name] = oldVersions[1:]
			p.line(span{plain, "      "}, removed, span{plain, " " + old.Name + " " + old.Version})
		}
	}
}

// notes prints what a change widens and why it is made. unpinned says why the resource has no pin, or is empty.
func (p Printer) notes(c change.Change, unpinned string) {
	for _, widening := range c.Wider {
		p.line(span{red, "  ! wider       "}, span{plain, widening})
	}
	if c.Action == change.Adopt {
		p.detail(unchanged, "note", `adopt: the entry that is there is kept, and "mcpm destroy" puts it back`)
	}
	if unpinned != "" {
		p.detail(unchanged, "note", unpinned)
	}
	for _, reason := range c.Reasons {
		p.detail(unchanged, "note", reasonText(reason))
	}
}

// describe returns an empty description for the missing side of a change.
func (p Printer) describe(object change.Object) change.Description {
	d := change.Description{ShortPath: p.path, Now: p.Now}
	if object != nil {
		object.Describe(&d)
	}
	return d
}
