package view

import (
	"cmp"
	"fmt"
	"strings"

	"mcpm/apply"
	"mcpm/plan/audit/status"
	"mcpm/plan/change"
	"mcpm/spec/sorted"
)

// Status prints a row for each server and a column for each client.
func (p Printer) Status(table status.Table) {
	if table.Personal == nil {
		p.stackStatus(table)
		return
	}
	p.line(span{bold, fmt.Sprintf("This project's stack, %q:", table.Stack)})
	p.stackStatus(table)
	p.line()
	p.line(span{bold, fmt.Sprintf("Your personal stack, %q:", table.Personal.Stack)})
	p.Personal = true
	p.stackStatus(*table.Personal)
	p.List("Names in both stacks:", sharedNames(table.SharedNames))
}

// sharedNames returns a sentence for each name that both stacks use, saying whose server each client runs.
func sharedNames(shared []status.SharedName) (sentences []string) {
	clients := map[string][]string{}
	for _, name := range shared {
		start := fmt.Sprintf("%s: the server of %q wins in ", name.Name, name.Winner)
		clients[start] = append(clients[start], name.Client)
	}
	for _, start := range sorted.Keys(clients) {
		sentences = append(sentences, start+strings.Join(clients[start], ", ")+".")
	}
	return sentences
}

func (p Printer) guardFindings(found []status.GuardFinding) {
	const maxShown = 10
	var lines []string
	for _, f := range found[:min(len(found), maxShown)] {
		action := string(f.Action)
		if f.Observed {
			action = "would " + action
		}
		lines = append(lines, fmt.Sprintf("%s: %s (%s), %s", f.Server, f.Rule, action, Count(f.Count, "time")))
	}
	if len(found) > maxShown {
		lines = append(lines, fmt.Sprintf("and %d more", len(found)-maxShown))
	}
	p.List(`The guards found this since you last looked ("mcpm guard events" has the details):`, lines)
}

func (p Printer) stackStatus(table status.Table) {
	if len(table.Rows)+len(table.OtherRows) == 0 {
		p.Println(`The stack has no servers. Add one with "mcpm add".`)
	} else if len(table.Rows) > 0 {
		p.statusRows("server", table.Rows, table.Clients)
	}
	if len(table.OtherRows) > 0 {
		p.line()
		p.statusRows("resource", table.OtherRows, table.Clients)
	}
	for _, server := range table.Rows {
		if len(server.Withheld) > 0 {
			p.line()
			p.Withheld(apply.Withheld{Server: server.Name, Changes: server.Withheld})
		}
	}
	if table.Pending {
		p.line()
		p.Println(`This machine differs from the stack. "mcpm plan" shows how, and "mcpm apply" corrects it.`)
	}
	p.guardFindings(table.GuardFindings)
	p.Findings(table.Findings)
}

func (p Printer) statusRows(heading string, resources []status.Row, clients []string) {
	rows := [][]span{append(headings(heading, "version", "mcpm"), headings(clients...)...)}
	for _, resource := range resources {
		row := []span{{plain, resource.Name}, {plain, cmp.Or(resource.Version, "-")}, conditionCell(resource.Condition)}
		for _, client := range clients {
			row = append(row, conditionCell(resource.Clients[client]))
		}
		rows = append(rows, row)
	}
	p.table(rows)
}

func conditionCell(condition change.Condition) span {
	switch condition {
	case change.InSync:
		return span{green, string(condition)}
	case change.NotDeclared:
		return span{faint, "-"}
	case change.Off, change.Skipped:
		return span{faint, string(condition)}
	case change.Drifted, change.Missing, change.Tampered, change.ToolsChanged, change.Shadowed, change.Unreadable,
		change.CannotStart, change.StartFailed:
		return span{red, string(condition)}
	default:
		return span{yellow, string(condition)}
	}
}
