package view

import (
	"fmt"
	"unicode/utf8"

	"mcpm/plan/resource/secret"
)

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
