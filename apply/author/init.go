package author

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/plan"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/spec/diag"
	"mcpm/spec/edit"
	"mcpm/spec/stack"
)

// Made is what [Init] did.
type Made struct {
	Name string
	// Clients holds the titles of the clients that were found.
	Clients []string
	// Ignored says that stack.local.hcl was added to .gitignore.
	Ignored bool
}

// Init writes a first stack for the clients that are installed, or that the
// project has a file for. An empty name is taken from the folder.
func Init(workspace *plan.Workspace, name string) (Made, error) {
	if path := filepath.Join(workspace.Root(), stack.FileName); disk.Exists(path) {
		return Made{}, fmt.Errorf("%s exists already\nEdit it, or add a server with \"mcpm add\"", path)
	}
	made := Made{Name: name}
	if name == "" {
		if made.Name = portableName(filepath.Base(workspace.Root())); stack.CheckName(made.Name) != nil {
			made.Name = "project"
		}
	}
	if err := stack.CheckName(made.Name); err != nil {
		return Made{}, err
	}

	var found []stack.Client
	projectFiles := map[string]bool{}
	for _, client := range clients.All() {
		scope, present := stack.ScopeUser, client.Installed(workspace.Machine)
		if client.HasProjectScope() {
			scope = stack.ScopeProject
			// A file that several clients read is a sign of the first only.
			path := client.Locate(workspace.Machine, scope, workspace.Root())
			present = present || disk.Exists(path) && !projectFiles[path]
			projectFiles[path] = true
		}
		if present {
			found, made.Clients = append(found, stack.Client{ID: client.ID, Scope: scope}), append(made.Clients, client.Title)
		}
	}
	var err error
	if made.Ignored, err = ignoreLocalFile(workspace); err != nil {
		return Made{}, err
	}
	return made, save(workspace, diag.File{Name: stack.FileName, Data: edit.New(made.Name, found)})
}

func ignoreLocalFile(workspace *plan.Workspace) (added bool, err error) {
	const name = ".gitignore"
	if !workspace.Repo.Git {
		return false, nil
	}
	file, err := workspace.Repo.Read(filepath.Join(workspace.Root(), name))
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
	return true, save(workspace, diag.File{Name: name, Data: []byte(text + stack.LocalFileName + lineEnd)})
}
