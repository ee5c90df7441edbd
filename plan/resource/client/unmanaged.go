package client

import (
	"cmp"
	"slices"
	"strings"

	"mcpm/guard/permit"
	"mcpm/plan/change"
	"mcpm/plan/inventory"
	"mcpm/plan/resource"
	"mcpm/plan/workspace"
	"mcpm/providers/clients"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// unmanagedPolicy returns the policy's setting for entries that mcpm did not write.
func unmanagedPolicy(desired resource.Desired) stack.Reaction {
	if desired.Rules == nil || desired.Rules.Policy.Unmanaged == "" {
		return stack.Ignore
	}
	return desired.Rules.Policy.Unmanaged
}

// readConfigured lists the servers in each desired file, and in the other files that its clients read in the same
// scope. It is empty if the policy ignores unmanaged entries.
func readConfigured(ws *workspace.Workspace, machine clients.Machine, desired resource.Desired) inventory.Inventory {
	if unmanagedPolicy(desired) == stack.Ignore {
		return inventory.Inventory{}
	}
	var managed, otherSources []clients.Source
	for _, path := range sorted.Keys(desired.Record.Files) {
		file := desired.Record.Files[path]
		if file.Hooks {
			continue
		}
		client, _ := clients.Lookup(file.Client)
		source := client.SourceAt(file.Scope, path)
		source.Scope = stack.ScopeUser
		if file.InRepo {
			source.Scope = stack.ScopeProject
		}
		managed = append(managed, source)
		readers := []string{file.Client}
		for _, entry := range file.Entries {
			readers = append(readers, entry.Clients...)
		}
		for _, other := range clients.Sources(machine, file.Scope, ws.Root()) {
			// The error is ignored, because the inventory reports a broken symlink.
			resolved, _ := ws.ResolveFile(other.Path, file.InRepo)
			written, isManagedFile := desired.Record.Files[resolved]
			if (!isManagedFile || written.Hooks) && other.Scope == source.Scope && slices.Contains(readers, other.Client) {
				otherSources = append(otherSources, other)
			}
		}
	}
	found := inventory.Read(ws.Root(), append(managed, otherSources...))
	found.Entries = slices.DeleteFunc(found.Entries, func(e inventory.Entry) bool {
		return e.Project != "" && e.Project != ws.Repo.Top
	})
	return found
}

// approvedServers returns the stack's servers in the form in which the inventory checks entries against them.
func approvedServers(desired resource.Desired) *inventory.Approved {
	approved := &inventory.Approved{
		Path: stack.FileName, Stack: desired.Record.Stack, Names: desired.Rules.Policy.Approved,
	}
	for _, name := range sorted.Keys(desired.Rules.Servers) {
		declared, server := desired.Rules.Servers[name], desired.Record.Servers[name]
		expected := inventory.DeclaredServer{
			Server: name, EntryName: cmp.Or(declared.EntryName, name), Clients: declared.Clients,
			Env: server.Env, RequiresLauncher: desired.Rules.RequiresLauncher(name),
		}
		if declared.Origin == "" && server.Remote != nil {
			expected.URL = server.Remote.URL
		} else if !strings.HasPrefix(declared.Origin, "command:") {
			expected.Source, expected.Bin = declared.Origin, declared.Bin
		}
		for _, word := range server.Command {
			expected.Command = append(expected.Command, word.Bind(stack.RefRoot, desired.Record.Root).String())
		}
		approved.Declared = append(approved.Declared, expected)
	}
	return approved
}

// noteUnpinnedCode warns about each server whose command uses a program such as npx to fetch unpinned code.
func (d *differ) noteUnpinnedCode() {
	for _, name := range sorted.Keys(d.Desired.Record.Servers) {
		server := d.Desired.Record.Servers[name]
		expected := inventory.DeclaredServer{Server: name, Fetcher: inventory.FetcherOf(server.Command, server.Args)}
		if expected.Fetcher != "" && !server.Disabled && d.Selected.Has(addr.Server(name)) {
			d.Result.Findings = append(d.Result.Findings, expected.UnpinnedWarning())
		}
	}
}

// checkPersonalServers checks the servers of the personal stack against the machine policy.
func (d *differ) checkPersonalServers() {
	if !d.Desired.Record.Personal || d.Desired.Rules == nil {
		return
	}
	for _, inherited := range d.Desired.Rules.Inherited {
		for _, name := range sorted.Keys(d.Result.Record.Servers) {
			if found := permit.CheckPersonal(inherited, name); found != nil && !d.Result.Record.Servers[name].Disabled {
				d.Result.Findings = append(d.Result.Findings, *found)
			}
		}
	}
}

// diffUnmanaged checks the unmanaged entries against the policy, and removes them if the policy says "remove".
func (d *differ) diffUnmanaged() {
	reaction := unmanagedPolicy(d.Desired)
	if reaction == stack.Ignore {
		return
	}
	checker := inventory.Checker{Approved: approvedServers(d.Desired), Root: d.Desired.Record.Root}
	d.Result.Findings = append(d.Result.Findings, checker.CheckFiles(d.configured.Files)...)
	for _, entry := range d.configured.Entries {
		slot := d.slotOf(entry)
		// The inventory lists only servers, so an entry here with the name of a hook or an allow-list is never mcpm's own.
		hasReservedName := clients.IsSetting(entry.Name)
		ofOtherCheckout := !slot.inRepo && (slot.writtenByOtherCheckout() && !slot.otherCheckout.Abandoned ||
			slot.belongsToOtherStack())
		// Nobody has reviewed the personal stack, so its entries count as the user's own.
		ofOtherCheckout = ofOtherCheckout && !slot.otherCheckout.Personal
		if entry.Project == "" && !hasReservedName && (d.isManaged(slot.path, entry.Name) || ofOtherCheckout) {
			continue
		}
		findings := checker.CheckEntry(entry)
		if reaction == stack.Remove && checker.Approved.Standing(entry).Unapproved() && !hasReservedName &&
			d.isRemovable(slot, entry) {
			// The first finding says that the entry is not approved. The others do not matter once it is removed.
			findings = findings[:1]
			findings[0].Severity = finding.Warning
			findings[0].Remedy = `The apply removes it, as the policy requires. "mcpm rollback" puts it back.`
			if d.Selected.Has(entry.Address()) {
				d.editUnmanaged(d.Desired.Record.Files[slot.path], slot, change.Change{Before: slot.before()},
					change.Edit{Name: entry.Name})
			}
		}
		for _, found := range findings {
			if reaction == stack.Warn {
				found.Severity = finding.Warning
			}
			d.Result.Findings = append(d.Result.Findings, found)
		}
	}
}

func (d *differ) slotOf(e inventory.Entry) slot {
	path := e.File.Resolved
	return slot{
		name: e.Name, path: path, stack: d.Desired.Record.Stack, inRepo: e.File.Scope == stack.ScopeProject,
		readers: []string{e.Client()},
		actual:  d.files[path].Entry(e.Name), otherCheckout: d.owners[path].BestMatch(e.Name, d.files[path].Entry(e.Name)),
	}
}

// isRemovable reports whether mcpm can remove an unmanaged entry. It cannot in a file that it does not write, or if
// the entry has neither a command nor a URL, as with the settings of an editor's extension.
func (d *differ) isRemovable(s slot, e inventory.Entry) bool {
	_, written := d.Desired.Record.Files[s.path]
	return written && e.Project == "" && e.Name != "" && s.actual != nil && s.actual.Equal(e.Entry) &&
		e.Entry.Command+e.Entry.URL != ""
}

// isManaged reports whether an entry belongs to the stack, or is already being edited.
func (d *differ) isManaged(path, name string) bool {
	_, wanted := d.Desired.Record.Files[path].Entries[name]
	_, kept := d.Result.Record.Files[path].Entries[name]
	return wanted || kept || slices.ContainsFunc(d.Result.Files, func(file change.File) bool {
		return file.Current.Snapshot.Path == path &&
			slices.ContainsFunc(file.Edits, func(edit change.Edit) bool { return edit.Name == name })
	})
}

// editUnmanaged plans an edit to an entry that mcpm does not manage.
func (d *differ) editUnmanaged(file state.File, s slot, entryChange change.Change, edit change.Edit) {
	d.addForReaders(s, entryChange)
	index := slices.IndexFunc(d.Result.Files, func(edited change.File) bool {
		return edited.Current.Snapshot.Path == s.path
	})
	if index < 0 {
		actual := d.files[s.path]
		index = len(d.Result.Files)
		d.Result.Files = append(d.Result.Files, change.File{
			Dialect: file.Dialect, Current: actual, InRepo: file.InRepo, Origin: d.Observed.Applied.Files[s.path].Origin,
		})
		d.noteReadOnly(file.Client, actual)
	}
	d.Result.Files[index].Edits = append(d.Result.Files[index].Edits, edit)
}
