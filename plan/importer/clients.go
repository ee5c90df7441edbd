package importer

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/plan/inventory"
	"mcpm/plan/resource/client"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/spec/addr"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// chooseClients picks the clients that get the draft's server. It prefers the clients for which an apply would
// overwrite the entry in the file that holds it now, because moving the entry to another file would lose its
// client-specific keys.
func (im *importer) chooseClients(d *draft) {
	entry := *d.entry
	var candidates []stack.Client
	for _, id := range entry.File.Clients {
		if client, known := clients.Lookup(id); known && im.importsFrom(id) {
			candidates = append(candidates, im.blockFor(client, entry))
		}
	}
	if len(candidates) == 0 {
		d.reject("mcpm does not write that client's files")
		return
	}
	// inPlace holds the clients whose file is the one that has the entry now, and declared those of them that the stack
	// has.
	inPlace := slices.DeleteFunc(slices.Clone(candidates), func(client stack.Client) bool {
		return entry.Project != "" || !entry.File.Editable || im.fileOf(client) != entry.File.Path
	})
	declared := slices.DeleteFunc(slices.Clone(inPlace), func(client stack.Client) bool {
		return im.declaredClient(client.ID) == nil
	})
	switch {
	case len(declared) > 0:
		d.clients = declared
	case len(inPlace) > 0:
		d.clients = inPlace[:1]
	case isPersonal(entry) && candidates[0].Scope == stack.ScopeProject:
		im.copyIntoProject(d, candidates[0])
	case entry.Project != "" || !isPersonal(entry) && candidates[0].Scope == stack.ScopeUser:
		d.reject(fmt.Sprintf("the stack gives %s user scope, so the server would reach all your projects",
			addr.Client(candidates[0].ID)))
	default:
		d.reject(fmt.Sprintf("mcpm writes %s for that client; move the entry there and import again",
			im.shortPath(im.fileOf(candidates[0]))))
	}
	im.checkSharedFile(d)
}

// checkSharedFile rejects an entry whose file lists its servers at the top level, if the stack also writes that
// file for a client that cannot read such a layout.
func (im *importer) checkSharedFile(d *draft) {
	for _, other := range im.allClients() {
		if d.entry.Reader != "" && other.ID != d.entry.Reader && im.fileOf(other) == d.entry.File.Path {
			d.reject(fmt.Sprintf("the stack has %s, which cannot read that file as it is; correct it and import again",
				addr.Client(other.ID)))
		}
	}
}

// copyIntoProject handles a personal entry whose client has project scope in the stack. The original entry stays,
// for the user's other projects.
func (im *importer) copyIntoProject(d *draft, client stack.Client) {
	entry, file := *d.entry, im.fileOf(client)
	switch {
	case slices.ContainsFunc(im.unmanagedByName[entry.Name], func(other inventory.Entry) bool {
		return other.File.Path == file
	}):
		d.reject("the project has an entry of that name in " + im.shortPath(file))
	case len(entry.OtherKeys) > 0:
		d.reject(fmt.Sprintf("the stack writes %s for that client, where the server would lose its %s",
			im.shortPath(file), strings.Join(entry.OtherKeys, ", ")))
	case entry.Project != "":
		d.addNote(fmt.Sprintf("the client prefers %s, which mcpm does not edit; remove that entry after the apply",
			d.label))
	default:
		d.addNote(fmt.Sprintf("%s stays as it is, with any credential, for your other projects", d.label))
	}
	d.clients = []stack.Client{client}
}

// blockFor returns the stack's block for a client, or else the block that the entry would need.
func (im *importer) blockFor(client *clients.Client, e inventory.Entry) stack.Client {
	if declared := im.declaredClient(client.ID); declared != nil {
		return *declared
	}
	block := stack.Client{ID: client.ID, Scope: e.File.Scope}
	if e.Project != "" {
		block.Scope = stack.ScopeProject
	}
	// Some clients read several project files. If the entry is not in the default file, the block needs a path.
	relative, inside := disk.Within(im.ws.Root(), e.File.Path)
	if !isPersonal(e) && inside && e.File.Editable && !disk.Exists(im.fileOf(block)) {
		block.Path = stack.Literal(filepath.ToSlash(relative))
	}
	return block
}

func (im *importer) allClients() []stack.Client {
	return slices.Concat(im.Stack.Clients, im.proposal.Clients)
}

// declaredClient returns the block for a client in the stack or the proposal, or nil.
func (im *importer) declaredClient(id string) *stack.Client {
	for _, client := range im.allClients() {
		if client.ID == id {
			return &client
		}
	}
	return nil
}

func (im *importer) addClients(d *draft) {
	for _, client := range d.clients {
		if im.declaredClient(client.ID) == nil {
			im.proposal.Clients = append(im.proposal.Clients, client)
		}
	}
}

// customFiles returns the files that the client blocks name with a path attribute.
func (im *importer) customFiles(blocks ...stack.Client) []clients.Source {
	const includePersonal = true
	return client.CustomConfigFiles(im.ws, blocks, includePersonal)
}

// fileOf returns the path of the file that an apply writes for a client.
func (im *importer) fileOf(declared stack.Client) string {
	if customFiles := im.customFiles(declared); len(customFiles) > 0 {
		return customFiles[0].Path
	}
	client, _ := clients.Lookup(declared.ID)
	return client.Locate(im.ws.Machine, declared.Scope, im.ws.Root())
}

// updateExistingClients updates the client lists of the servers that are already in the stack. A server without a
// list goes to every client, including one that this import adds. Such a server gets an explicit list if the added
// client has user scope, and so would spread the server to other projects, or already has a different entry of that
// name.
func (im *importer) updateExistingClients() {
	for _, declared := range im.Stack.Servers {
		ids := sorted.Union(declared.Clients, im.matchedClients[declared.Name])
		hasNoList := im.hasNoClientList(declared)
		excluded := false
		for _, added := range im.proposal.Clients {
			switch {
			case !hasNoList || slices.Contains(ids, added.ID):
			case len(ids) > 0 && (added.Scope == stack.ScopeUser || im.hasEntry(added, declared.EntryName)):
				excluded = true
			default:
				ids = sorted.Union(ids, []string{added.ID})
				im.note(addr.Client(added.ID).String(), "it also gets each server of the stack that has no clients list")
			}
		}
		if declared.Module == "" && (excluded || !hasNoList && !slices.Equal(ids, declared.Clients)) {
			im.proposal.Reassigned[declared.Name] = ids
			im.note(addr.Server(declared.Name).String(), "its clients are now "+strings.Join(ids, ", "))
		}
	}
}

// hasEntry reports whether the file that an apply would write for the client has an unmanaged entry with this name.
func (im *importer) hasEntry(client stack.Client, name string) bool {
	file := im.fileOf(client)
	return slices.ContainsFunc(im.unmanagedByName[name], func(e inventory.Entry) bool {
		return e.Project == "" && e.File.Path == file
	})
}
