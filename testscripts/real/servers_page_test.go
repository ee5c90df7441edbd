//go:build real && linux

package real

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestRealServersPageListsEveryRow(t *testing.T) {
	table := "| Row | Package | Version | Tools called | Against | Notes |\n|---|---|---|---|---|---|\n"
	for _, row := range serverRows() {
		table += row.tableLine()
	}
	page, err := os.ReadFile("../../docs/reference/servers.md")
	must(t, err)
	if !strings.Contains(string(page), "\n\n"+table+"\n") {
		t.Errorf("docs/reference/servers.md must have this table:\n\n%s", table)
	}
}

func (r serverRow) tableLine() string {
	var tools, against, notes []string
	for _, call := range slices.Concat(r.calls, r.laterCalls) {
		tools = append(tools, "`"+call.tool+"`")
	}
	if r.uses != "" {
		against = append(against, r.uses)
	}
	for _, route := range r.routes {
		words := strings.Fields(route.Pattern)
		host, _, _ := strings.Cut(words[len(words)-1], "/")
		against = append(against, "`"+host+"`")
	}
	if r.quick {
		notes = append(notes, "CI")
	}
	if r.isBrokered() {
		notes = append(notes, "Brokered")
	}
	if r.probed {
		notes = append(notes, "Probed")
	}
	source, version := r.packageAndVersion()
	if r.condaRuntime && strings.HasPrefix(source, "npm:") {
		notes = append(notes, "Node 24")
	}
	list := func(items []string) string { return strings.Join(slices.Compact(items), ", ") }
	return fmt.Sprintf("| %s | `%s` | %s | %s | %s | %s |\n",
		r.name, source, version, list(tools), list(against), list(notes))
}
