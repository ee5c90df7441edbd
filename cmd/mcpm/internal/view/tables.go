package view

import (
	"cmp"
	"fmt"
	"unicode/utf8"

	"mcpm/apply"
	"mcpm/plan/audit/status"
	"mcpm/plan/change"
	"mcpm/plan/resource/secret"
)

// Status prints a row for each server and a column for each client.
func (p Printer) Status(table status.Table) {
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

// Secrets prints a row for each secret.
func (p Printer) Secrets(list secret.List) {
	if len(list.Secrets) == 0 {
		p.Println("The stack has no secrets.")
		return
	}
	rows := [][]span{headings("secret", "value", "description")}
	for _, item := range list.Secrets {
		value := span{green, "set (" + string(item.Stored) + ")"}
		switch {
		case item.From == "":
			value = span{yellow, value.text + ", no longer declared"}
		case item.From != secret.FromStore:
			value = span{plain, "from " + string(item.From)}
		case item.Stored == "":
			value = span{red, "not set"}
		}
		rows = append(rows, []span{{plain, item.Name}, value, {plain, item.Description}})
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

// table prints rows in aligned columns. It does not use text/tabwriter, which would count colour sequences as
// width.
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
