package client

import (
	"fmt"
	"slices"

	"mcpm/plan/change"
	"mcpm/plan/resource"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/sorted"
)

// differ compares the observed files with the desired ones.
type differ struct {
	*Kind
	*resource.Comparison
}

// Diff plans the edits to each file. The servers must have been compared already.
func (k *Kind) Diff(c *resource.Comparison) {
	d := &differ{k, c}
	for _, path := range sorted.Keys(c.Desired.Record.Files, c.Observed.Applied.Files) {
		d.diffFile(path)
	}
	for _, entry := range k.imported {
		d.diffImported(entry)
	}
	d.noteUnpinnedCode()
	d.diffUnmanaged()
	c.Result.Findings = append(c.Result.Findings, k.pluginFindings...)
	d.noteStoppedServers()
	d.checkPersonalServers()
	d.refuseBrokenEntries()
	if c.Desired.Destroying && !c.Observed.Applied.Applied() {
		d.noteUnrecordedEntries()
	}
}

// diffFile compares every entry that the stack, the record or the file has, and adds the file's edits and its next
// record to the result.
func (d *differ) diffFile(path string) {
	applied := d.Observed.Applied.Files[path]
	desired, declared := d.Desired.Record.Files[path]
	next := state.File{
		Dialect: applied.Dialect, InRepo: applied.InRepo, Origin: applied.Origin, Entries: map[string]state.Entry{},
		DisabledEntries: map[string]state.Entry{},
	}
	if declared {
		next.Dialect, next.InRepo = desired.Dialect, desired.InRepo
	}
	actual := d.files[path]
	edited := change.File{Dialect: next.Dialect, Current: actual, InRepo: next.InRepo, Origin: next.Origin}

	for _, name := range sorted.Union(sorted.Keys(desired.Entries, applied.Entries, applied.DisabledEntries),
		sorted.Keys(actual.Entries)) {
		s := slot{
			name: name, path: path, stack: d.Desired.Record.Stack, inRepo: next.InRepo, readers: []string{next.Client},
			desired: resource.Lookup(desired.Entries, name), applied: resource.Lookup(applied.Entries, name),
			disabled:  resource.Lookup(applied.DisabledEntries, name),
			addedKeys: actual.Document.ClientKeys(name),
			actual:    actual.Entry(name), otherCheckout: d.owners[path].BestMatch(name, actual.Entry(name)),
		}
		s.servers, s.isEarlierList = d.serversNamed(name, s.applied), s.holdsEarlierList(actual)
		recorded, edit := d.diffEntry(s)
		switch {
		case recorded != nil:
			next.Entries[name] = *recorded
		case edit != nil && edit.SwitchOff:
			next.DisabledEntries[name] = *s.applied
		case edit == nil && s.disabled != nil:
			recorded, edit = d.diffDisabled(s)
			if recorded != nil {
				next.DisabledEntries[name] = *recorded
			}
		}
		if edit != nil {
			edited.Edits = append(edited.Edits, *edit)
		}
	}
	if len(next.Entries)+len(next.DisabledEntries) > 0 {
		d.Result.Record.Files[path] = next
	}
	if len(edited.Edits) > 0 {
		d.Result.Files = append(d.Result.Files, edited)
	}
	if slices.ContainsFunc(edited.Edits, func(edit change.Edit) bool { return !edit.ChangesOnlyRecord() }) {
		d.noteReadOnly(next.Client, actual)
	}
}

// serversNamed lists the servers that an entry with this key may stand for: the server of that name, the one that the
// applied entry started, and any whose entry_name is the key. applied may be nil.
func (d *differ) serversNamed(key string, applied *state.Entry) []string {
	servers := []string{key}
	if applied != nil {
		servers = append(servers, applied.ServerName(key))
	}
	for server, entryName := range d.Desired.EntryNames {
		if entryName == key {
			servers = append(servers, server)
		}
	}
	return servers
}

func (d *differ) noteReadOnly(client string, file state.ClientFile) {
	if file.Snapshot.ReadOnly() {
		d.AddFinding(finding.Warning, finding.FileReadOnly, addr.Client(client),
			fmt.Sprintf("%s is read-only, which would stop the apply", file.Snapshot.Path), "Make it writable first.")
	}
}

// refuseBrokenEntries stops a plan with --target from removing a server that an unselected entry still starts.
func (d *differ) refuseBrokenEntries() {
	record := d.Result.Record
	for _, file := range record.Files {
		for key, entry := range file.Entries {
			name := entry.ServerName(key)
			server, kept := record.Servers[name]
			_, applied := d.Observed.Applied.Servers[name]
			runsThroughMcpm := kept && !server.Direct && (server.Remote == nil || server.Bridged)
			if applied && !runsThroughMcpm && startsServer(entry.Value, record.Stack, name) {
				d.RefuseIncomplete(addr.Entry(entry.Clients[0], key), addr.Server(name))
			}
		}
	}
}

// noteUnrecordedEntries is called for a destroy without an applied record. It warns about each entry that has a
// server's name but does not call mcpm. Such an entry is kept, because the user may have written it.
func (d *differ) noteUnrecordedEntries() {
	for path, file := range d.Desired.Record.Files {
		for _, server := range d.Desired.Stack.Servers {
			name := server.EntryName
			entry := d.files[path].Entry(name)
			if entry == nil || startsServer(*entry, d.Desired.Record.Stack, server.Name) ||
				d.owners[path].BestMatch(name, entry) != nil {
				continue
			}
			d.AddFinding(finding.Warning, finding.EntryChanged, addr.Entry(file.Client, name),
				fmt.Sprintf("the entry %q in %s stays, because mcpm has no record of writing it", name, path),
				"If you no longer want it, remove it in the client.")
		}
	}
}
