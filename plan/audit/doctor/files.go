package doctor

import (
	"slices"

	"mcpm/plan/inventory"
	"mcpm/plan/resource/client"
	"mcpm/providers/clients"
	"mcpm/providers/state"
	"mcpm/spec/finding"
)

// checkRejectedFiles reports each file that a client on this machine rejects as a whole.
func (c checker) checkRejectedFiles(files []inventory.File) {
	for _, file := range files {
		if !file.Editable || file.Problem != "" {
			continue
		}
		parsed, err := readClientFile(file, c.Applied)
		if err != nil {
			continue // The inventory reports unreadable files.
		}
		for _, id := range file.Clients {
			reader, known := clients.Lookup(id)
			if !known || !reader.Installed(c.Machine) && !hasEntries(c.Applied.Files[file.Resolved], id) {
				continue
			}
			for _, rejection := range reader.Rejects(file.Scope, parsed.Current.Document) {
				c.Findings = append(c.Findings, client.RejectedFileFinding(reader, file.Resolved, rejection))
				if rejection.ByteOrderMark {
					c.filesWithBOM = append(c.filesWithBOM, file)
				}
			}
		}
	}
}

// hasEntries reports whether mcpm has written an entry into the file for the client with the ID reader.
func hasEntries(file state.File, reader string) bool {
	for _, entry := range file.Entries {
		if slices.Contains(entry.Clients, reader) {
			return true
		}
	}
	return false
}

// alreadyFound reports whether a finding from the stack's status duplicates a finding of the other checks.
func (c checker) alreadyFound(found finding.Finding) bool {
	return slices.ContainsFunc(c.Findings, func(other finding.Finding) bool {
		return other.Rule == found.Rule && other.Address == found.Address &&
			(other.Message == found.Message || found.Rule == finding.FolderUntrusted)
	})
}
