package view

import (
	"cmp"
	"fmt"
	"unicode/utf8"

	"mcpm/plan"
)

// Status prints a row for each server and a column for each client.
func (p Printer) Status(status plan.Status) {
	rows := [][]span{append(headings("server", "version", "mcpm"), headings(status.Clients...)...)}
	for _, server := range status.Servers {
		row := []span{{plain, server.Name}, {plain, cmp.Or(server.Version, "-")}, cell(server.Condition)}
		for _, client := range status.Clients {
			row = append(row, cell(server.Clients[client]))
		}
		rows = append(rows, row)
	}
	if len(status.Servers) == 0 {
		p.Say(`The stack has no servers. Add one with "mcpm add".`)
	} else {
		p.table(rows)
	}
	for _, server := range status.Servers {
		if len(server.Held) > 0 {
			p.line()
			p.Waiting(plan.Waiting{Server: server.Name, Changes: server.Held})
		}
	}
	if status.Pending {
		p.line()
		p.Say(`This machine differs from the stack. "mcpm plan" shows how, and "mcpm apply" corrects it.`)
	}
	p.Findings(status.Findings)
}

func cell(condition plan.Condition) span {
	switch condition {
	case plan.InSync:
		return span{green, string(condition)}
	case plan.NotForThis:
		return span{faint, "-"}
	case plan.Off, plan.Skipped:
		return span{faint, string(condition)}
	case plan.Drifted, plan.Missing, plan.Tampered, plan.Changed, plan.Shadowed, plan.Unreadable, plan.CannotStart,
		plan.StartFailed:
		return span{red, string(condition)}
	default:
		return span{yellow, string(condition)}
	}
}

// Secrets prints a row for each secret.
func (p Printer) Secrets(list plan.SecretList) {
	if len(list.Secrets) == 0 {
		p.Say("The stack has no secrets.")
		return
	}
	rows := [][]span{headings("secret", "value", "description")}
	for _, secret := range list.Secrets {
		value := span{green, "set (" + string(secret.Stored) + ")"}
		switch {
		case secret.From == "":
			value = span{yellow, value.text + ", no longer declared"}
		case secret.From != plan.FromStore:
			value = span{plain, "from " + string(secret.From)}
		case secret.Stored == "":
			value = span{red, "not set"}
		}
		rows = append(rows, []span{{plain, secret.Name}, value, {plain, secret.Description}})
	}
	p.table(rows)
}

func headings(texts ...string) []span {
	row := make([]span, len(texts))
	for i, text := range texts {
		row[i] = span{bold, text}
	}
	return row
}

// table pads by itself, since text/tabwriter would count colour sequences as width.
func (p Printer) table(rows [][]span) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell.text))
		}
	}
	for _, row := range rows {
		var line []span
		for i, cell := range row {
			line = append(line, cell, span{plain, fmt.Sprintf("%*s", widths[i]+2-utf8.RuneCountInString(cell.text), "")})
		}
		p.line(line...)
	}
}
