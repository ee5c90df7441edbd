package plan

import (
	"slices"

	"mcpm/plan/policy"
	"mcpm/providers/managed"
	"mcpm/providers/state"
	"mcpm/spec/finding"
)

// Forbidden returns what this machine's policy refuses of the entries that changes
// bring back from a record. It covers those that "mcpm run" will never see.
func (w *Workspace) Forbidden(record state.Record, changes []Change) ([]finding.Finding, error) {
	var unwatched []string
	for _, change := range changes {
		key := change.Address.EntryName()
		name := record.Files[change.File()].Entries[key].ServerName(key)
		server := record.Servers[name]
		if change.Action != Delete && (server.Direct || server.Remote != nil && !server.Bridged) {
			unwatched = append(unwatched, name)
		}
	}
	return w.forbidden(record, union(unwatched))
}

func (w *Workspace) forbidden(record state.Record, servers []string) (findings []finding.Finding, err error) {
	if len(servers) == 0 {
		return nil, nil
	}
	bounds, err := managed.Bounds()
	for _, name := range servers {
		for _, bound := range bounds {
			findings = slices.Concat(findings, policy.Forbids(bound, record, name, w.Machine.Home))
		}
	}
	return findings, err
}
