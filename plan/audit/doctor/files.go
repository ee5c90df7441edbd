package doctor

import (
	"slices"

	"mcpm/plan"
	"mcpm/plan/inventory"
	"mcpm/providers/clients"
	"mcpm/providers/state"
	"mcpm/spec/finding"
)

// rejections reports each file that a client here refuses as a whole.
func (e examination) rejections(files []inventory.File) {
	for _, file := range files {
		if !file.Editable || file.Problem != "" {
			continue
		}
		change, err := read(file, e.Diagnosis.Applied)
		if err != nil {
			continue // The inventory reports what cannot be read.
		}
		for _, id := range file.Clients {
			client, known := clients.Lookup(id)
			if !known || !client.Installed(e.Machine) && !hasEntries(e.Diagnosis.Applied.Files[file.Resolved], id) {
				continue
			}
			for _, rejection := range client.Rejects(file.Scope, change.File.Document) {
				e.Findings = append(e.Findings, plan.RejectedFile(client, file.Resolved, rejection))
				if rejection.ByteOrderMark {
					e.marked = append(e.marked, file)
				}
			}
		}
	}
}

func hasEntries(file state.File, client string) bool {
	for _, entry := range file.Entries {
		if slices.Contains(entry.Clients, client) {
			return true
		}
	}
	return false
}

// alreadyFound reports whether a finding of the stack's status has been made about the machine as a whole.
func (e examination) alreadyFound(found finding.Finding) bool {
	return slices.ContainsFunc(e.Findings, func(other finding.Finding) bool {
		return other.Rule == found.Rule && other.Address == found.Address &&
			(other.Message == found.Message || found.Rule == finding.FolderUntrusted)
	})
}
