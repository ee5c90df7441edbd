package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpm/plan/inventory"
	"mcpm/providers/clients"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/stack"
)

// unmanaged returns what the policy makes of other people's entries.
func (d Desired) unmanaged() stack.Reaction {
	if d.Rules == nil || d.Rules.Policy.Unmanaged == "" {
		return stack.Ignore
	}
	return d.Rules.Policy.Unmanaged
}

// configured lists the servers in each desired file, and in the other files
// that its client reads in the same scope. It is empty if the policy ignores them.
func (w *Workspace) configured(desired Desired) inventory.Inventory {
	if desired.unmanaged() == stack.Ignore {
		return inventory.Inventory{}
	}
	var own, others []clients.Source
	for _, path := range keysOf(desired.Record.Files) {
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
		own = append(own, source)
		readers := []string{file.Client}
		for _, entry := range file.Entries {
			readers = append(readers, entry.Clients...)
		}
		for _, other := range clients.Sources(w.Machine, file.Scope, w.Root()) {
			resolved, _ := w.resolveClientFile(other.Path, file.InRepo) // The inventory reports a bad link.
			written, isOwn := desired.Record.Files[resolved]
			if (!isOwn || written.Hooks) && other.Scope == source.Scope && slices.Contains(readers, other.Client) {
				others = append(others, other)
			}
		}
	}
	found := inventory.Read(w.Root(), append(own, others...))
	found.Entries = slices.DeleteFunc(found.Entries, func(e inventory.Entry) bool {
		return e.Project != "" && e.Project != w.Repo.Top
	})
	return found
}

// approved is the list that the desired stack stands for.
func (d Desired) approved() *inventory.Approved {
	approved := &inventory.Approved{From: stack.FileName, Stack: d.Record.Stack, Names: d.Rules.Policy.Approved}
	for _, name := range keysOf(d.Rules.Servers) {
		declared, server := d.Rules.Servers[name], d.Record.Servers[name]
		origin := inventory.Origin{
			Server: name, EntryName: cmp.Or(declared.EntryName, name), Clients: declared.Clients,
			Env: server.Env, Shielded: d.Rules.Shielded(name),
		}
		if declared.Origin == "" && server.Remote != nil {
			origin.URL = server.Remote.URL
		} else if !strings.HasPrefix(declared.Origin, "command:") {
			origin.Source, origin.Bin = declared.Origin, declared.Bin
		}
		for _, word := range server.Command {
			origin.Command = append(origin.Command, word.Bind(stack.RefRoot, d.Record.Root).String())
		}
		approved.Declared = append(approved.Declared, origin)
	}
	return approved
}

// unpinned warns of each server that has a runner fetch code beside what the lock holds.
func (d *differ) unpinned() {
	for _, name := range keysOf(d.desired.Record.Servers) {
		server := d.desired.Record.Servers[name]
		origin := inventory.Origin{Server: name, Fetcher: inventory.FetcherOf(server.Command, server.Args)}
		if origin.Fetcher != "" && !server.Disabled && d.selected.Has(addr.Server(name)) {
			d.out.Findings = append(d.out.Findings, origin.Unpinned())
		}
	}
}

// strangers judges what runs outside the lock: the code that servers fetch, and the entries that the plan would
// leave alone.
func (d *differ) strangers() {
	d.unpinned()
	reaction := d.desired.unmanaged()
	if reaction == stack.Ignore {
		return
	}
	judge := inventory.Judge{Approved: d.desired.approved(), Root: d.desired.Record.Root}
	d.out.Findings = append(d.out.Findings, judge.Unreadable(d.seen.Configured.Files)...)
	for _, e := range d.seen.Configured.Entries {
		here := d.slotOf(e)
		// A server that takes a hook's name is not that hook.
		isHook := clients.IsHook(e.Name)
		if e.Project == "" && !isHook &&
			(d.spokenFor(here.path, e.Name) || (here.claimed() && !here.claim.Abandoned || here.theirs()) && !here.inRepo) {
			continue
		}
		findings := judge.Entry(e)
		if reaction == stack.Remove && judge.Approved.Standing(e).Unapproved() && !isHook && d.removable(here, e) {
			findings = findings[:1]
			findings[0].Severity, findings[0].Remedy = finding.Warning, `The policy has the apply remove it. "mcpm rollback" puts it back.`
			if d.selected.Has(e.Address()) {
				d.editStranger(d.desired.Record.Files[here.path], here, Change{Before: here.before()}, EntryEdit{Name: e.Name})
			}
		}
		for _, found := range findings {
			if reaction == stack.Warn {
				found.Severity = finding.Warning
			}
			d.out.Findings = append(d.out.Findings, found)
		}
	}
}

func (d *differ) slotOf(e inventory.Entry) slot {
	path := e.File.Resolved
	return slot{
		name: e.Name, path: path, stack: d.desired.Record.Stack, inRepo: e.File.Scope == stack.ScopeProject,
		readers: []string{e.Client()},
		got:     d.seen.Files[path].Entry(e.Name), claim: d.seen.Claims[path].On(e.Name, d.seen.Files[path].Entry(e.Name)),
	}
}

// removable is false in a file that mcpm does not write, and for the settings of an editor's extension.
func (d *differ) removable(here slot, e inventory.Entry) bool {
	_, written := d.desired.Record.Files[here.path]
	return written && e.Project == "" && e.Name != "" && here.got != nil && here.got.Equal(e.Entry) &&
		e.Entry.Command+e.Entry.URL != ""
}

// spokenFor reports whether an entry is the stack's, or is about to be changed.
func (d *differ) spokenFor(path, name string) bool {
	_, wanted := d.desired.Record.Files[path].Entries[name]
	_, kept := d.out.Record.Files[path].Entries[name]
	return wanted || kept || slices.ContainsFunc(d.out.Files, func(change FileChange) bool {
		return change.File.Snapshot.Path == path &&
			slices.ContainsFunc(change.Edits, func(edit EntryEdit) bool { return edit.Name == name })
	})
}

// editStranger adds a change to an entry that no record holds.
func (d *differ) editStranger(file state.File, here slot, change Change, edit EntryEdit) {
	d.addForReaders(here, change)
	at := slices.IndexFunc(d.out.Files, func(change FileChange) bool { return change.File.Snapshot.Path == here.path })
	if at < 0 {
		actual := d.seen.Files[here.path]
		at = len(d.out.Files)
		d.out.Files = append(d.out.Files, FileChange{
			Dialect: file.Dialect, File: actual, InRepo: file.InRepo, Origin: d.seen.Applied.Files[here.path].Origin,
		})
		d.noteReadOnly(file.Client, actual)
	}
	d.out.Files[at].Edits = append(d.out.Files[at].Edits, edit)
}

func (d *differ) noteReadOnly(client string, file state.ClientFile) {
	if file.Snapshot.ReadOnly() {
		d.note(finding.Warning, finding.FileReadOnly, addr.Client(client),
			fmt.Sprintf("%s is read-only, which would stop the apply", file.Snapshot.Path), "Make it writable first.")
	}
}
