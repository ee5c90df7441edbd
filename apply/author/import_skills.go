package author

import (
	"path/filepath"
	"slices"

	"mcpm/plan/importer"
	"mcpm/plan/importer/installed"
	"mcpm/plan/workspace"
	"mcpm/providers/disk"
	"mcpm/providers/skills"
	"mcpm/spec/stack"
)

// proposeSkills adds the installed skills to a proposal of servers. It returns the files to write for those skills, by
// folder.
func proposeSkills(
	ws *workspace.Workspace, current *stack.Stack, options ImportOptions, proposal *importer.Proposal,
) map[string]skills.Files {
	found := installed.Propose(ws, installed.Options{
		From: options.From, IncludeHome: options.IncludeHome, Declared: current.Skills,
		Clients:       slices.Concat(current.Clients, proposal.Clients),
		MayAddClients: len(current.Servers)+len(current.Skills)+len(proposal.Servers) == 0,
	})
	proposal.Skills, proposal.Clients = found.Skills, append(proposal.Clients, found.Clients...)
	proposal.Blocks = append(proposal.Blocks, found.Blocks...)
	proposal.Skipped, proposal.Notes = append(proposal.Skipped, found.Skipped...), append(proposal.Notes, found.Notes...)
	return found.Folders
}

// saveFolders writes the files of the imported skills, which are given by folder.
func saveFolders(folders map[string]skills.Files) error {
	for dir, files := range folders {
		for name, file := range files {
			access := disk.Shared
			if file.Executable {
				access.File = access.Dir // A folder's mode is a file's mode with the executable bits.
			}
			if err := disk.Write(filepath.Join(dir, filepath.FromSlash(name)), file.Data, access); err != nil {
				return err
			}
		}
	}
	return nil
}
