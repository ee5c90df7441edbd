package resource

import (
	"mcpm/guard/pins"
	"mcpm/plan/change"
	"mcpm/plan/workspace"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
)

// Status is the argument of [StatusReporter.ReportStatus]. It becomes a table with a row for each resource of the
// kinds in RowKinds. An entry appears in its parent's row, in the column of its block.
type Status struct {
	Workspace *workspace.Workspace
	Want      Desired
	Applied   state.Record
	// Conditions starts as what the plan says about each resource.
	Conditions map[addr.Address]change.Condition
	Findings   []finding.Finding
	// Pending says that an apply has something to do.
	Pending bool

	RowKinds []addr.Kind
	Columns  []string
	// DependsOn maps a resource to another one without which it cannot run.
	DependsOn map[addr.Address]addr.Address
	// Held has the tool definitions of each resource that differ from their pins.
	Held map[addr.Address][]pins.Difference
}

// Mark gives a condition to the resources that are "ok" so far. Any other condition says more, and stays.
func (s *Status) Mark(condition change.Condition, addresses ...addr.Address) {
	for _, address := range addresses {
		if s.Conditions[address] == change.InSync {
			s.Conditions[address] = condition
		}
	}
}
