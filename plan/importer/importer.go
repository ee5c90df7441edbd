// Package importer works out the stack that stands for what clients, and other
// managers, are configured with. It reads files, and writes nothing and starts no server.
//
// An entry becomes a server only if that server will run the same code under
// the same name, with the same arguments, settings and state. Any other entry
// stays as it is, and the proposal says why.
package importer

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/plan/workspace"

	"mcpm/plan/inventory"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/spec/diag"
	"mcpm/spec/edit"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// Options say what is imported, and into what.
type Options struct {
	// From holds ids of clients, or "getmcpm"; empty stands for all.
	From []string
	// Home asks for the servers in the user's own files too.
	Home bool
	// Environ stands in for the environment that the clients have.
	Environ []string
	// File and Stack are the stack so far, which may be empty.
	File  diag.File
	Stack *stack.Stack
	// Stored returns the value that a secret has in this checkout, or "".
	Stored func(ctx context.Context, name string) (string, error)
}

// Proposal is what an import would add.
type Proposal struct {
	Summary
	// Clients are those that the stack lacks.
	Clients []stack.Client
	// Blocks declares the new servers, their secrets and variables.
	Blocks []edit.Block
	// General holds the proposed blocks that name no server, and Particular those that do.
	General, Particular []edit.Block
	// Reassigned holds the new clients of each server of the stack whose list has to change.
	Reassigned map[string][]string
	// Values are to be stored, by the names of their secrets.
	Values map[string]string
}

// Summary is the part of a [Proposal] that is shown. It holds no value of an entry.
type Summary struct {
	Servers []Added `json:"servers"`
	// Conflicts are about entries that share a name and differ.
	Conflicts []string `json:"conflicts"`
	// Skipped are about entries that stay as they are, and Notes about what is different for the others.
	Skipped []string `json:"skipped"`
	Notes   []string `json:"notes"`
	// Unset names the new secrets that have no value yet.
	Unset []string `json:"unset_secrets"`
}

// Added is a new server.
type Added struct {
	Name string   `json:"name"`
	Runs string   `json:"runs"`
	From []string `json:"from"`
}

// Report is what an import did, or would do.
type Report struct {
	FormatVersion int  `json:"format_version"`
	DryRun        bool `json:"dry_run"`
	// Created says that there was no stack, and Text is what was added to it.
	Created bool   `json:"created"`
	Text    string `json:"text"`
	// Changed says that the stack's file is, or would be, written.
	Changed bool `json:"changed"`
	// Stored names the secrets whose values came out of the clients' files.
	Stored []string `json:"stored_secrets"`
	Summary
}

// importer gathers a [Proposal].
type importer struct {
	Options
	ws      *workspace.Workspace
	out     Proposal
	outline edit.Outline
	// foreign holds the entries that concern this checkout and that mcpm did not write, and named the same by name.
	foreign []inventory.Entry
	named   map[string][]inventory.Entry
	// inProject says that the project's files have entries, whoever wrote them.
	inProject bool
	// matched holds, for servers of the stack, the clients that have them already.
	matched map[string][]string
	servers []*server
	// namesakes holds the new servers by their entries' name, and taken the name of every server's block.
	namesakes map[string][]*server
	taken     map[string]bool
	secrets   map[string]secret
	getmcpm   getmcpm
	// inGit is by the path of a project's file.
	inGit map[string]gitFile
}

// Propose works out what to add to the stack.
func Propose(ctx context.Context, ws *workspace.Workspace, options Options) (Proposal, error) {
	if err := checkFrom(options.From); err != nil {
		return Proposal{}, err
	}
	im := importer{
		Options: options, ws: ws, outline: edit.OutlineOf(options.File),
		named: map[string][]inventory.Entry{}, namesakes: map[string][]*server{}, taken: map[string]bool{},
		secrets: map[string]secret{}, matched: map[string][]string{}, inGit: map[string]gitFile{},
	}
	im.out = Proposal{
		Values: map[string]string{}, Reassigned: map[string][]string{},
		Summary: Summary{
			Servers: []Added{}, Conflicts: []string{}, Skipped: []string{}, Notes: []string{}, Unset: []string{},
		},
	}
	for _, declared := range im.Stack.Servers {
		im.taken[declared.Name] = true
	}
	if im.takes(getmcpmName) {
		im.readGetmcpm()
	}
	im.readClients()
	im.askGit(ctx)
	// Each is placed before the next is drafted, since the first entry of a client settles its scope.
	for _, entry := range im.chosenEntries() {
		if err := im.place(ctx, im.draftOf(entry)); err != nil {
			return Proposal{}, err
		}
	}
	for _, listed := range im.getmcpmDrafts() {
		if err := im.place(ctx, listed); err != nil {
			return Proposal{}, err
		}
	}
	slices.SortFunc(im.out.Clients, func(a, b stack.Client) int { return strings.Compare(a.ID, b.ID) })
	im.reassign()
	im.addBlocks()
	im.propose()
	im.noteWithheld()
	return im.out, nil
}

func checkFrom(from []string) error {
	known := []string{getmcpmName}
	for _, client := range clients.All() {
		known = append(known, client.ID)
	}
	for _, id := range from {
		if !slices.Contains(known, id) {
			return remedy.With(fmt.Errorf("there is no client %q to import from", id),
				"%s", diag.DidYouMean(id, known, "Use one of "+strings.Join(known, ", ")))
		}
	}
	return nil
}

func (im *importer) takes(id string) bool { return len(im.From) == 0 || slices.Contains(im.From, id) }

func (im *importer) skip(what, why string) { im.out.Skipped = append(im.out.Skipped, what+": "+why) }

func (im *importer) note(about, text string) {
	if line := about + ": " + text; !slices.Contains(im.out.Notes, line) {
		im.out.Notes = append(im.out.Notes, line)
	}
}

func (im *importer) path(path string) string {
	root, home := im.ws.Root(), im.ws.Machine.Home
	if relative, inside := disk.Within(root, path); inside && root != home {
		return relative
	}
	if relative, inside := disk.Within(home, path); inside {
		return filepath.Join("~", relative)
	}
	return path
}
