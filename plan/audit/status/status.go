// Package status implements "mcpm status", which shows the condition of each server in mcpm and in each client.
package status

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"mcpm/guard/pins"
	"mcpm/plan"
	"mcpm/plan/change"
	"mcpm/plan/resource"
	"mcpm/plan/workspace"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/sorted"
)

// Table has a row for each server, and a column for each client.
type Table struct {
	FormatVersion int      `json:"format_version"`
	Stack         string   `json:"stack"`
	Clients       []string `json:"clients"`
	Rows          []Row    `json:"servers"`
	// OtherRows holds the rows of every other kind of resource, named by their addresses.
	OtherRows []Row             `json:"resources,omitempty"`
	Findings  []finding.Finding `json:"findings"`
	// Pending is true if an apply would change something.
	Pending bool `json:"pending"`
	// GuardFindings sums up the events that the user has not seen yet. Calling MarkSeen leaves them out of the next
	// summary.
	GuardFindings []GuardFinding `json:"guard_findings,omitempty"`
	MarkSeen      func()         `json:"-"`
	// Personal is the table of the personal stack, if that is shown beside a project's.
	Personal *Table `json:"personal,omitempty"`
	// SharedNames lists the entry names that both stacks use.
	SharedNames []SharedName `json:"shared_names,omitempty"`
	// entries holds the condition of each entry that the stack calls for.
	entries map[addr.Address]change.Condition
	// Deviations holds the condition of each resource in the table that needs attention.
	Deviations map[addr.Address]change.Condition `json:"-"`
}

// Row is one resource and its entries.
type Row struct {
	Name string `json:"name"`
	// Version is the version that runs on this machine.
	Version   string                      `json:"version,omitempty"`
	Condition change.Condition            `json:"status"`
	Clients   map[string]change.Condition `json:"clients"`
	// Withheld lists the tool definitions that differ from their pins.
	Withheld []pins.Difference `json:"held,omitempty"`
}

// NeedsAttention reports whether an apply is pending, a guard withholds a tool, or a server is known not to run.
func (t Table) NeedsAttention() bool {
	broken := func(found finding.Finding) bool {
		return slices.Contains([]finding.Rule{finding.EntryShadowed, finding.FileRejected, finding.StartFailed}, found.Rule)
	}
	withholds := func(row Row) bool { return len(row.Withheld) > 0 }
	return t.Pending || slices.ContainsFunc(t.Rows, withholds) || slices.ContainsFunc(t.Findings, broken)
}

// Check compares this machine with the stack. It never uses the network.
func Check(ctx context.Context, ws *workspace.Workspace, vars map[string]string) (Table, error) {
	s, err := plan.Status(ctx, ws, vars)
	if err != nil {
		return Table{}, err
	}
	table := newTable(s)
	if !s.Pending && len(vars) == 0 {
		ws.Checkout.SetUpToDate(true)
	}
	table.entries = entryConditions(s)
	table.GuardFindings, table.MarkSeen, err = unseenFindings(ws, table.Stack)
	return table, err
}

// newTable arranges the conditions of all resources in rows. A client's entry becomes a cell in its server's row.
func newTable(s resource.Status) Table {
	parents, versions := map[addr.Address]addr.Address{}, map[addr.Address]string{}
	for _, instance := range slices.Concat(plan.List(s.Applied), s.Desired.Declared) {
		parents[instance.Address] = instance.Parent
		versions[instance.Address] = cmp.Or(instance.Version, versions[instance.Address])
	}
	rows, isNotServer, columns := map[string]*Row{}, map[string]bool{}, s.Columns
	rowNamed := func(name string) *Row {
		if rows[name] == nil {
			rows[name] = &Row{Name: name, Condition: change.NotDeclared, Clients: map[string]change.Condition{}}
		}
		return rows[name]
	}
	t := Table{
		FormatVersion: change.FormatVersion, Stack: s.Desired.Stack.Name, Rows: []Row{}, Findings: s.Findings,
		Pending: s.Pending, Deviations: map[addr.Address]change.Condition{},
	}
	for _, address := range slices.SortedFunc(maps.Keys(s.Conditions), addr.Compare) {
		condition := s.Conditions[address]
		switch {
		case address.EntryName() != "":
			row, column := rowNamed(cmp.Or(rowName(s, parents[address]), address.EntryName())), address.Name()
			// While an entry is being renamed, its old and new names fall into the same cell. The new entry is shown.
			if row.Clients[column] == "" || row.Clients[column] == change.ToDelete {
				row.Clients[column] = condition
			}
			columns = append(columns, column)
		case slices.Contains(s.RowKinds, address.Kind()):
			row := rowNamed(rowName(s, address))
			isNotServer[row.Name] = row.Name != address.Name()
			row.Condition, row.Version, row.Withheld = condition, versions[address], s.Withheld[address]
			for _, client := range s.Readers[address] {
				row.Clients[client] = condition
			}
		default:
			continue
		}
		if condition.NeedsAttention() {
			t.Deviations[address] = condition
		}
	}
	t.Clients = append([]string{}, sorted.Union(columns)...)
	for _, name := range sorted.Keys(rows) {
		for _, column := range t.Clients {
			rows[name].Clients[column] = cmp.Or(rows[name].Clients[column], change.NotDeclared)
		}
		if isNotServer[name] {
			t.OtherRows = append(t.OtherRows, *rows[name])
		} else {
			t.Rows = append(t.Rows, *rows[name])
		}
	}
	return t
}

// rowName returns a resource's label in the table. The first kind in s.RowKinds, which is the server, gets its bare
// name. Any other kind gets its full address, so that two kinds can use the same name.
func rowName(s resource.Status, address addr.Address) string {
	if slices.Index(s.RowKinds, address.Kind()) > 0 {
		return address.String()
	}
	return address.Name()
}
