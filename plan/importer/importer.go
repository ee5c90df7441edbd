// Package importer turns the servers that clients and other managers are configured with into blocks of a stack. It
// only reads files: it writes nothing and starts no server.
//
// An entry becomes a server only if that server will run the same code under the same name, with the same
// arguments, settings and state. Any other entry is left unchanged, and the proposal says why.
package importer

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/plan/importer/installed"
	"mcpm/plan/inventory"
	"mcpm/plan/workspace"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/spec/diag"
	"mcpm/spec/edit"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// Options select what to import, and give the stack to import into.
type Options struct {
	// From lists client ids, or "getmcpm". An empty list selects all of them.
	From []string
	// IncludeHome also imports the servers in the user's personal files.
	IncludeHome bool
	// Environ is assumed to be the environment in which the clients run.
	Environ []string
	// File and Stack are the existing stack, which may be empty.
	File  diag.File
	Stack *stack.Stack
	// StoredValue returns the value that a secret has in this checkout, or "".
	StoredValue func(ctx context.Context, name string) (string, error)
}

// Proposal holds the blocks and secret values that an import would add.
type Proposal struct {
	Summary
	// Clients lists the clients to add to the stack.
	Clients []stack.Client
	// Blocks declares the new servers, and their secrets and variables.
	Blocks []edit.Block
	// StackWide holds the proposed guard and policy blocks that name no server. PerServer holds the guard and confine
	// blocks that name servers.
	StackWide, PerServer []edit.Block
	// Reassigned maps an existing server to its new list of clients, if that list has to change.
	Reassigned map[string][]string
	// Values maps the name of a secret to the value to store for it.
	Values map[string]string
}

// Summary is the part of a [Proposal] that is shown to the user. It contains no values from the entries.
type Summary struct {
	Servers []AddedServer `json:"servers"`
	// Skills is filled in by the caller, from package installed.
	Skills []installed.Added `json:"skills,omitempty"`
	// Conflicts describes entries that have the same name but different settings.
	Conflicts []string `json:"conflicts"`
	// Skipped describes the entries that are not imported. Notes describes any difference in how the imported servers
	// run.
	Skipped []string `json:"skipped"`
	Notes   []string `json:"notes"`
	// Unset names the new secrets that have no value yet.
	Unset []string `json:"unset_secrets"`
}

// AddedServer describes a new server.
type AddedServer struct {
	Name string   `json:"name"`
	Runs string   `json:"runs"`
	From []string `json:"from"`
}

// Report is the result of an import or of its dry run.
type Report struct {
	FormatVersion int  `json:"format_version"`
	DryRun        bool `json:"dry_run"`
	// Created is true if there was no stack before. Text is the text added to the stack.
	Created bool   `json:"created"`
	Text    string `json:"text"`
	// Changed is true if the stack file is written, or in a dry run would be.
	Changed bool `json:"changed"`
	// Stored names the secrets whose values came out of the clients' files.
	Stored []string `json:"stored_secrets"`
	Summary
}

// importer holds the state of one call to [Propose].
type importer struct {
	Options
	ws       *workspace.Workspace
	proposal Proposal
	outline  edit.Outline
	// unmanaged lists the entries for this checkout that mcpm did not write. unmanagedByName indexes them.
	unmanaged       []inventory.Entry
	unmanagedByName map[string][]inventory.Entry
	// projectHasEntries is true if the project's files have any entry, managed or not.
	projectHasEntries bool
	// matchedClients maps an existing server to the clients that already have an equivalent entry.
	matchedClients map[string][]string
	servers        []*server
	// serversByEntryName indexes the new servers. usedNames holds the block names of all servers, old and new.
	serversByEntryName map[string][]*server
	usedNames          map[string]bool
	// secrets holds the new secrets, by the names that they have been given.
	secrets map[string]secret
	getmcpm getmcpm
	// gitFiles maps the path of each project file to its state in git.
	gitFiles map[string]gitFile
}

// Propose reads the clients' files, and returns the additions to the stack.
func Propose(ctx context.Context, ws *workspace.Workspace, options Options) (Proposal, error) {
	if err := checkFrom(options.From); err != nil {
		return Proposal{}, err
	}
	im := importer{
		Options: options, ws: ws, outline: edit.OutlineOf(options.File),
		unmanagedByName: map[string][]inventory.Entry{}, serversByEntryName: map[string][]*server{},
		usedNames: map[string]bool{},
		secrets:   map[string]secret{}, matchedClients: map[string][]string{}, gitFiles: map[string]gitFile{},
	}
	im.proposal = Proposal{
		Values: map[string]string{}, Reassigned: map[string][]string{},
		Summary: Summary{
			Servers: []AddedServer{}, Conflicts: []string{}, Skipped: []string{}, Notes: []string{}, Unset: []string{},
		},
	}
	for _, declared := range im.Stack.Servers {
		im.usedNames[declared.Name] = true
	}
	if im.importsFrom(getmcpmName) {
		im.readGetmcpm()
	}
	im.readClients()
	im.readGitState(ctx)
	// Each draft is merged before the next is made, because the first entry imported for a client decides that
	// client's scope in the stack.
	for _, entry := range im.chosenEntries() {
		if err := im.merge(ctx, im.draftOf(entry)); err != nil {
			return Proposal{}, err
		}
	}
	for _, listed := range im.getmcpmDrafts() {
		if err := im.merge(ctx, listed); err != nil {
			return Proposal{}, err
		}
	}
	slices.SortFunc(im.proposal.Clients, func(a, b stack.Client) int { return strings.Compare(a.ID, b.ID) })
	im.updateExistingClients()
	im.addBlocks()
	im.proposeProtections()
	im.noteDroppedCredentials()
	return im.proposal, nil
}

func checkFrom(from []string) error {
	validIDs := append(installed.PeerIDs(), getmcpmName)
	for _, client := range clients.All() {
		validIDs = append(validIDs, client.ID)
	}
	for _, id := range from {
		if !slices.Contains(validIDs, id) {
			return remedy.With(fmt.Errorf("there is no client %q to import from", id),
				"%s", diag.DidYouMean(id, validIDs, "Use one of "+strings.Join(validIDs, ", ")))
		}
	}
	return nil
}

func (im *importer) importsFrom(id string) bool {
	return len(im.From) == 0 || slices.Contains(im.From, id)
}

func (im *importer) skip(subject, why string) {
	im.proposal.Skipped = append(im.proposal.Skipped, subject+": "+why)
}

func (im *importer) note(about, text string) {
	if line := about + ": " + text; !slices.Contains(im.proposal.Notes, line) {
		im.proposal.Notes = append(im.proposal.Notes, line)
	}
}

// shortPath returns a path relative to the stack's root, or else to the home folder, for use in a message.
func (im *importer) shortPath(path string) string {
	root, home := im.ws.Root(), im.ws.Machine.Home
	if relative, inside := disk.Within(root, path); inside && root != home {
		return relative
	}
	if relative, inside := disk.Within(home, path); inside {
		return filepath.Join("~", relative)
	}
	return path
}
