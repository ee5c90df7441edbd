package client

import (
	"fmt"
	"slices"

	"mcpm/plan/change"
	"mcpm/plan/inventory"
	"mcpm/plan/resource"
	"mcpm/plan/workspace"
	"mcpm/providers/clients"
	"mcpm/providers/clients/plugins"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// addAllowList adds a client's allow-list to the desired record. It must be called after the entries are added.
func (b *binder) addAllowList(block stack.Client, loc *location) {
	client := loc.client
	switch {
	case !block.Enforce:
	case client.AllowList() == nil:
		b.Refuse(block.EnforceRange, client.Title+" has no allow-list that a project can set",
			`Remove enforce from this block. "mcpm allow-list" shows which clients have a list, and who can set it.`)
	case block.Scope != stack.ScopeProject:
		b.Refuse(block.EnforceRange, `enforce needs scope = "project"`,
			"A list in the user's own settings would stop the servers of every other project. Change the scope, or "+
				`have an administrator install the file from "mcpm allow-list".`)
	case loc.path != "":
		if file, ok := b.settingsFile(block, block.EnforceRange, "allow-list"); ok {
			list := client.AllowList().Entry(loc.admitted)
			file.Entries[clients.AllowList] = state.Entry{Clients: []string{client.ID}, Value: list}
		}
	}
}

// Needs returns the allow-lists that --target must include along with a selected server. It need not return the server
// of a selected entry, because that is selected anyway, as the entry's parent.
func (*Kind) Needs(selected addr.Address, t resource.Targeting) (lists []addr.Address) {
	for _, block := range t.Stack.Clients {
		if block.Enforce && selected.Kind() == addr.KindServer {
			lists = append(lists, addr.Entry(block.ID, clients.AllowList))
		}
	}
	return lists
}

// holdsEarlierList reports whether the file's allow-list admits only servers that are or were the stack's, as in a
// fresh clone whose stack has changed. Such a list is not the user's, and must not be restored later.
func (s slot) holdsEarlierList(file state.ClientFile) bool {
	if s.name != clients.AllowList || s.desired == nil || s.actual == nil || s.actual.Malformed {
		return false
	}
	isOutsideStack := func(item clients.Admission) bool {
		entry := file.Entries[item.Name]
		if len(item.Command) > 0 {
			entry = clients.Entry{Command: item.Command[0], Args: item.Command[1:]}
		}
		return !slices.ContainsFunc(s.desired.Value.Admits, item.Equal) && !startsAnyServer(entry, s.stack)
	}
	return len(s.actual.Admits) > 0 && !slices.ContainsFunc(s.actual.Admits, isOutsideStack)
}

// plannedSettings returns a reader for the clients' settings, with each allow-list as the apply will leave it.
func plannedSettings(o *resource.Observation, files map[string]state.ClientFile) *clients.SettingsReader {
	ws := o.Workspace
	settings := clients.NewSettingsReader(ws.Machine, ws.Root(), ws.Repo.MainTop())
	for path, file := range files {
		edit := clients.Edit{Name: clients.AllowList}
		if list, desired := o.Desired.Record.Files[path].Entries[edit.Name]; desired {
			edit.Entry = &list.Value
		}
		if _, applied := o.Observed.Applied.Files[path].Entries[edit.Name]; applied || edit.Entry != nil {
			// If the edit fails, so does the apply, which reports it.
			file.Snapshot.Data, _ = file.Document.Edit([]clients.Edit{edit}, clients.EditOptions{})
			file.Snapshot.Exists = true
		}
		settings.AddFile(file.Snapshot, file.Document)
	}
	return settings
}

// findStoppedServers returns a finding for each server outside the stack that an allow-list keeps from starting here.
func findStoppedServers(o *resource.Observation, settings *clients.SettingsReader) (stopped []finding.Finding) {
	ws, files := o.Workspace, o.Desired.Record.Files
	for _, path := range sorted.Keys(files) {
		if _, enforced := files[path].Entries[clients.AllowList]; !enforced {
			continue
		}
		client, _ := clients.Lookup(files[path].Client)
		records, _ := ws.Home.Records(ws.Root()) // The records only name a server's stack in the message.
		for _, entry := range serversOf(ws, client) {
			_, desired := files[entry.File.Resolved].Entries[entry.Name]
			_, applied := o.Observed.Applied.Files[entry.File.Resolved].Entries[entry.Name]
			placed := clients.PlacedEntry{Client: client, Scope: entry.File.Scope, Name: entry.Name, Entry: entry.Entry}
			if (desired || applied) && entry.Project == "" || !settings.Unlisted(placed) {
				continue
			}
			origin := "in " + entry.File.Path
			if owner := inventory.AppliedBy(records, entry); owner != "" {
				origin = fmt.Sprintf("of the stack %q", owner)
			}
			stopped = append(stopped, finding.Finding{
				Rule: finding.ServerStopped, Address: addr.Entry(client.ID, clients.AllowList),
				Message: fmt.Sprintf("%s will not start %q %s in this project", client.Title, entry.Name, origin),
				Remedy:  "To keep it, add it to the stack, or remove enforce from " + addr.Client(client.ID).String() + ".",
			})
		}
	}
	return stopped
}

// serversOf lists the servers that a client would load in this project.
func serversOf(ws *workspace.Workspace, client *clients.Client) []inventory.Entry {
	found := inventory.Scan(inventory.Options{Machine: ws.Machine, Root: ws.Root(), IncludeHome: true})
	for _, server := range plugins.Find(ws.Machine, ws.Root(), []string{client.ID}).Servers {
		file := inventory.File{Path: server.Path, Clients: []string{client.ID}, Scope: stack.ScopeUser}
		found.Entries = append(found.Entries, inventory.Entry{Listed: server.Listed, File: file})
	}
	return slices.DeleteFunc(found.Entries, func(e inventory.Entry) bool {
		return e.Disabled || !slices.Contains(e.File.Clients, client.ID) ||
			!slices.Contains([]string{"", ws.Root(), ws.Repo.Top}, e.Project)
	})
}

// noteStoppedServers reports the servers that an allow-list stops, since the client stops them silently. The finding is
// a warning only in the plan that changes the list.
func (d *differ) noteStoppedServers() {
	for _, found := range d.stopped {
		found.Severity = finding.Info
		isNew := !d.Observed.Applied.HasSetting(found.Address.Name(), clients.AllowList)
		changesList := func(c change.Change) bool { return c.Address == found.Address }
		if isNew || slices.ContainsFunc(d.Result.Changes, changesList) {
			found.Severity = finding.Warning
		}
		if d.Selected.Has(found.Address) {
			d.Result.Findings = append(d.Result.Findings, found)
		}
	}
}
