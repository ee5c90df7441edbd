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
// kinds in RowKinds. An entry appears in its server's row, in its client's column.
type Status struct {
	Workspace *workspace.Workspace
	Desired   Desired
	Applied   state.Record
	// Conditions holds each resource's condition. It is filled from the plan before the kinds are called.
	Conditions map[addr.Address]change.Condition
	Findings   []finding.Finding
	// Pending is true if an apply would change something.
	Pending bool

	// RowKinds lists the kinds of resource that get rows, and Columns the IDs of the clients.
	RowKinds []addr.Kind
	Columns  []string
	// Readers lists the clients that get a resource that has no entries, such as a skill.
	Readers map[addr.Address][]string
	// DependsOn maps a resource to another one without which it cannot run.
	DependsOn map[addr.Address]addr.Address
	// Withheld has the tool definitions of each resource that differ from their pins.
	Withheld map[addr.Address][]pins.Difference
}

// Mark sets the condition of each resource that is "ok" so far. It keeps any other condition, which is more
// specific.
func (s *Status) Mark(condition change.Condition, addresses ...addr.Address) {
	for _, address := range addresses {
		if s.Conditions[address] == change.InSync {
			s.Conditions[address] = condition
		}
	}
}
