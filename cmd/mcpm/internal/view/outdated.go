package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpm/plan/audit/outdated"
	"mcpm/plan/trust"
	"mcpm/providers/advisories"
	"mcpm/spec/addr"
)

// Outdated prints a row for each server, and then what the user can do about the newer releases.
func (p Printer) Outdated(report outdated.Report) {
	if len(report.Servers)+len(report.Skills) == 0 {
		p.Println("No server has a source, so there are no releases to compare.")
		return
	}
	rows := [][]span{headings("SERVER", "LOCKED", "NEWEST IN RANGE", "NEWEST")}
	var steps, failures []string
	for _, row := range slices.Concat(report.Servers, report.Skills) {
		rows = append(rows, []span{
			{plain, rowName(row.Address)}, p.releaseCell(row.Locked, outdated.Release{}),
			p.releaseCell(row.InRange, row.Locked), p.releaseCell(row.Newest, row.InRange),
		})
		if cause := cmp.Or(row.Locked.Unchecked, row.InRange.Unchecked, row.Newest.Unchecked); cause != "" {
			failures = append(failures, fmt.Sprintf("%s: %s", row.Address, cause))
			continue
		}
		if !isSameRelease(row.InRange, row.Locked) {
			steps = append(steps, "mcpm lock --upgrade "+row.Address.String())
		}
		if !isSameRelease(row.Newest, row.InRange) {
			steps = append(steps, fmt.Sprintf("For %s, change the version of %s in the stack.", row.Newest.Version,
				row.Address))
		}
	}
	p.table(rows)
	p.List("To upgrade:", steps)
	p.List("Could not be looked up:", failures)
}

// isSameRelease also compares the advisories, because an upgrade can mend a dependency and keep the server's version.
func isSameRelease(a, b outdated.Release) bool {
	return a.Digest == b.Digest && slices.Equal(a.Advisories, b.Advisories)
}

// releaseCell describes a release, unless it is the same as the one in the column before.
func (p Printer) releaseCell(release, before outdated.Release) span {
	switch {
	case release.Unchecked != "":
		return span{yellow, "unchecked"}
	case isSameRelease(release, before):
		return span{faint, "the same"}
	}
	text := release.Version
	if !release.Released.IsZero() {
		text += ", " + trust.FormatAge(release.Released, p.Now)
	}
	switch count := len(release.Advisories); {
	case release.Advisories == nil:
		return span{plain, text + ", advisories unchecked"}
	case slices.ContainsFunc(release.Advisories, func(a advisories.Advisory) bool { return a.Malware }):
		return span{red, text + ", malware"}
	case count == 1:
		return span{yellow, text + ", 1 advisory"}
	case count > 1:
		return span{yellow, fmt.Sprintf("%s, %d advisories", text, count)}
	}
	return span{plain, text}
}

// rowName returns a server's bare name, and the whole address of anything else.
func rowName(address addr.Address) string { return strings.TrimPrefix(address.String(), "server.") }
