package plan

import (
	"slices"

	"mcpm/plan/pinning"
	"mcpm/plan/policy"
	"mcpm/providers/clients"
	"mcpm/providers/secrets"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
)

// Changeset is a plan: what a reviewer sees, and what apply needs to do exactly that.
type Changeset struct {
	Report
	// Record is the applied record once all is done, less what only writing can tell.
	Record state.Record
	// Installs are the trees that the store lacks.
	Installs []Install
	// Uncaptured names the servers that are to be asked for their tools first.
	Uncaptured []string
	// Catalogs holds the files of the record's captures, for the guards to read.
	Catalogs []lock.Captured
	Lock     []pinning.Write
	Files    []FileChange
}

// ReportVersion is the format_version of all that mcpm prints as JSON.
const ReportVersion = 1

// Report is the part of a [Changeset] that is shown. It holds no secret, and
// no value from other people's entries.
type Report struct {
	FormatVersion int               `json:"format_version"`
	Changes       []Change          `json:"changes"`
	Findings      []finding.Finding `json:"findings"`
	// Base is the git ref that a review compares with.
	Base string `json:"base,omitempty"`
	// Tools is what each client's model is given to read once the changes are made.
	Tools []policy.ContextSize `json:"tools,omitempty"`
}

// NewReport puts changes and findings in the order of a plan.
func NewReport(changes []Change, findings []finding.Finding) Report {
	report := Report{
		FormatVersion: ReportVersion,
		Changes:       append([]Change{}, changes...),
		Findings:      append([]finding.Finding{}, findings...),
	}
	slices.SortStableFunc(report.Changes, func(a, b Change) int { return addr.Compare(a.Address, b.Address) })
	finding.Sort(report.Findings)
	return report
}

// Count returns how many changes have the action.
func (r Report) Count(action Action) int {
	var count int
	for _, change := range r.Changes {
		if change.Action == action {
			count++
		}
	}
	return count
}

// Refused reports whether a finding forbids the apply.
func (r Report) Refused() bool { return finding.Refuses(r.Findings) }

// Pending reports whether an apply has anything to do.
func (r Report) Pending() bool {
	return len(r.Changes) > 0 ||
		slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return f.Rule == finding.InterruptedApply })
}

// Install is a tree to put into the store.
type Install struct {
	Server string
	Tree   string
	Pinned lock.Pinned
}

// FileChange is all the edits to one client file, which is the unit of writing.
type FileChange struct {
	state.Dialect
	File   state.ClientFile
	InRepo bool
	Origin state.Origin
	Edits  []EntryEdit
	// DropByteOrderMark is a repair that the user has asked for.
	DropByteOrderMark bool
}

// EntryEdit writes or removes one entry.
type EntryEdit struct {
	Name string
	// Value is nil to remove the entry, or to put Restore in its place. With both, Value updates Restore.
	Value   *clients.Entry
	Restore secrets.Sealed
	// Adopt has the record keep the present entry, to put it back when ours goes.
	Adopt bool
	// SwitchOff has the record keep the entry that is removed, to put it back when its server is switched on.
	SwitchOff bool
}

// OnlyRecords reports whether the edit leaves the file as it is.
func (e EntryEdit) OnlyRecords() bool { return e.Adopt && e.Value == nil }
