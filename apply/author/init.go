package author

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/plan/importer"
	"mcpm/plan/workspace"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/spec/diag"
	"mcpm/spec/edit"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// InitResult describes what [Init] did.
type InitResult struct {
	Name string
	// Clients holds the titles of the clients that were found.
	Clients []string
	// AddedToGitignore is true if stack.local.hcl was added to .gitignore.
	AddedToGitignore bool
	// ServerCount is the number of servers that the clients already have. ProposedBlocks holds the guard and confine
	// blocks that an import would add for them.
	ServerCount    int
	ProposedBlocks string
}

// Init writes a new stack file. It declares each client that is installed or has a file in the project. If name is
// empty, the stack is named after its folder.
func Init(ctx context.Context, ws *workspace.Workspace, name string) (InitResult, error) {
	if path := filepath.Join(ws.Root(), stack.FileName); disk.Exists(path) {
		return InitResult{}, remedy.With(fmt.Errorf("%s exists already", path),
			"Edit it, or add a server with \"mcpm add\"")
	}
	result := InitResult{Name: cmp.Or(name, defaultName(ws))}
	if err := stack.CheckName(result.Name); err != nil {
		return InitResult{}, err
	}
	detected := detectClients(ws)
	for _, block := range detected {
		client, _ := clients.Lookup(block.ID)
		result.Clients = append(result.Clients, client.Title)
	}
	file := diag.File{Name: stack.FileName, Data: edit.New(result.Name, detected)}
	guard := importer.DefaultGuard()
	file.Data = edit.Append(file, []edit.Block{guard})
	proposal, err := importer.Propose(ctx, ws, importer.Options{
		Environ: os.Environ(), File: file,
		Stack:       &stack.Stack{Clients: detected, Guards: []stack.Guard{{Name: guard.Name, CoversUnlisted: true}}},
		StoredValue: func(context.Context, string) (string, error) { return "", nil }, // Init stores no secrets.
	})
	if err != nil {
		return InitResult{}, err
	}
	file.Data = edit.Append(file, proposal.StackWide)
	result.ServerCount, result.ProposedBlocks = len(proposal.Servers), edit.Join(proposal.PerServer)
	result.AddedToGitignore, err = ignoreLocalFile(ws)
	if err != nil {
		return InitResult{}, err
	}
	return result, save(ws, file)
}

// newPersonalStack returns the text with which the first add or import starts a personal stack.
func newPersonalStack(ws *workspace.Workspace) diag.File {
	file := diag.File{Name: stack.FileName, Data: edit.Head(workspace.PersonalName, detectClients(ws))}
	file.Data = edit.Append(file, []edit.Block{importer.DefaultGuard()})
	return file
}

// defaultName returns the name for a new stack, which is that of its folder if the language allows it.
func defaultName(ws *workspace.Workspace) string {
	if ws.Personal {
		return workspace.PersonalName
	}
	if name := slugify(filepath.Base(ws.Root())); stack.CheckName(name) == nil {
		return name
	}
	return "project"
}

// detectClients returns a block for each client that is installed, or has a file in the project.
func detectClients(ws *workspace.Workspace) []stack.Client {
	var found []stack.Client
	projectFiles := map[string]bool{}
	for _, client := range clients.All() {
		scope, inUse := stack.ScopeUser, client.Installed(ws.Machine)
		if client.HasProjectScope() && !ws.Personal {
			scope = stack.ScopeProject
			// A file that several clients read shows only that the first of those clients is in use.
			path := client.Locate(ws.Machine, scope, ws.Root())
			inUse = inUse || disk.Exists(path) && !projectFiles[path]
			projectFiles[path] = true
		}
		if inUse {
			found = append(found, stack.Client{ID: client.ID, Scope: scope})
		}
	}
	return found
}

// ignoreLocalFile adds stack.local.hcl to the project's .gitignore, unless it is there already.
func ignoreLocalFile(ws *workspace.Workspace) (added bool, err error) {
	const name = ".gitignore"
	if !ws.Repo.Git || ws.Personal {
		return false, nil
	}
	file, err := ws.Repo.Read(filepath.Join(ws.Root(), name))
	if err != nil || slices.Contains(strings.Fields(string(file.Data)), stack.LocalFileName) {
		return false, err
	}
	lineEnd := "\n"
	if bytes.Contains(file.Data, []byte("\r\n")) {
		lineEnd = "\r\n"
	}
	text := string(file.Data)
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += lineEnd
	}
	return true, save(ws, diag.File{Name: name, Data: []byte(text + stack.LocalFileName + lineEnd)})
}
