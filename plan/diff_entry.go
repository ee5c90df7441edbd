package plan

import (
	"cmp"
	"fmt"
	"slices"

	"mcpm/plan/inventory/launcher"
	"mcpm/providers/clients"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
)

// slot is one name in one file, seen from every side; nil is absence.
type slot struct {
	name, path string
	stack      string
	// servers are those of the stack that have, or had, an entry of this name.
	servers []string
	inRepo  bool
	// readers are the clients under whose addresses a change is shown.
	readers   []string
	want, had *state.Entry
	// off is what the record keeps of the entry while its server is switched off.
	off *state.Entry
	// keys names what the user or the client has added to got.
	keys  []string
	got   *clients.Entry
	claim *EntryOwner
}

func (d *differ) file(path string) {
	applied := d.seen.Applied.Files[path]
	desired, declared := d.desired.Record.Files[path]
	next := state.File{
		Dialect: applied.Dialect, InRepo: applied.InRepo, Origin: applied.Origin, Entries: map[string]state.Entry{},
		Off: map[string]state.Entry{},
	}
	if declared {
		next.Dialect, next.InRepo = desired.Dialect, desired.InRepo
	}
	actual := d.seen.Files[path]
	change := FileChange{Dialect: next.Dialect, File: actual, InRepo: next.InRepo, Origin: next.Origin}

	for _, name := range union(keysOf(desired.Entries, applied.Entries, applied.Off), keysOf(actual.Entries)) {
		here := slot{
			name: name, path: path, stack: d.desired.Record.Stack, inRepo: next.InRepo, readers: []string{next.Client},
			want: lookup(desired.Entries, name), had: lookup(applied.Entries, name), off: lookup(applied.Off, name),
			keys: actual.Document.ClientKeys(name),
			got:  actual.Entry(name), claim: d.seen.Claims[path].On(name, actual.Entry(name)),
		}
		here.servers = d.serversNamed(name, here.had)
		keep, edit := d.entry(here)
		switch {
		case keep != nil:
			next.Entries[name] = *keep
		case edit != nil && edit.SwitchOff:
			next.Off[name] = *here.had
		case edit == nil && here.off != nil:
			keep, edit = d.offEntry(here)
			if keep != nil {
				next.Off[name] = *keep
			}
		}
		if edit != nil {
			change.Edits = append(change.Edits, *edit)
		}
	}
	if len(next.Entries)+len(next.Off) > 0 {
		d.out.Record.Files[path] = next
	}
	if len(change.Edits) > 0 {
		d.out.Files = append(d.out.Files, change)
	}
	if slices.ContainsFunc(change.Edits, func(edit EntryEdit) bool { return !edit.OnlyRecords() }) {
		d.noteReadOnly(next.Client, actual)
	}
}

func (d *differ) serversNamed(key string, had *state.Entry) []string {
	servers := []string{key}
	if had != nil {
		servers = append(servers, had.ServerName(key))
	}
	for server, entryName := range d.desired.EntryNames {
		if entryName == key {
			servers = append(servers, server)
		}
	}
	return servers
}

// startsOurs reports whether an entry has the shape of this stack's entry under the slot's name.
func (s slot) startsOurs(entry clients.Entry) bool {
	return slices.ContainsFunc(s.servers, func(server string) bool { return startsServer(entry, s.stack, server) })
}

// predecessor returns the record of the entry that a wanted one takes over from, or nil.
func (s slot) predecessor() *state.Entry {
	if s.had == nil && s.off == nil && s.claim != nil && (s.claimed() || !s.inRepo) {
		return &s.claim.Entry
	}
	return cmp.Or(s.had, s.off)
}

// entry returns what the record keeps of a slot, and how the file must change.
func (d *differ) entry(s slot) (*state.Entry, *EntryEdit) {
	// Whoever holds an entry last must be able to put back the one it replaced.
	earlier := s.predecessor()
	if s.want != nil && earlier != nil {
		s.want.Adopted, s.want.FoundAsDeclared = earlier.Adopted, earlier.FoundAsDeclared
	}
	if s.had != nil {
		s.readers = s.had.Clients
	}
	d.noteAmbiguity(s)
	ours := s.ours()
	if s.want != nil && ours && s.got != nil && s.got.Equal(s.want.Value) {
		return s.asFound()
	}
	if s.want != nil {
		s.readers = s.want.Clients
	}
	switch {
	case !slices.ContainsFunc(s.readers, func(client string) bool { return d.selected.Has(addr.Entry(client, s.name)) }):
		return s.had, nil
	case s.want != nil:
		return d.writeEntry(s, ours)
	case ours:
		return nil, d.removeEntry(s)
	case s.had != nil:
		d.note(finding.Warning, finding.EntryChanged, addr.Entry(s.readers[0], s.name),
			fmt.Sprintf("the entry %q in %s is now someone else's, and stays", s.name, s.path),
			"Remove it in the client if it should go too.")
	}
	return nil, nil
}

// asFound records an entry that is as it should be. One that does not call mcpm may have been written by hand.
func (s slot) asFound() (*state.Entry, *EntryEdit) {
	if s.had != nil || s.claimed() || s.want.Adopted != nil || s.startsOurs(*s.got) || s.got.Event != "" {
		return s.want, nil
	}
	s.want.FoundAsDeclared = true
	return s.want, &EntryEdit{Name: s.name, Adopt: true}
}

// ours reports whether the entry is this stack's to change without adopting it.
func (s slot) ours() bool {
	if s.got == nil {
		return s.had != nil
	}
	if s.had != nil && !replaces(*s.got, s.had.Value) {
		return true
	}
	asDesired := s.want != nil && s.got.Equal(s.want.Value)
	if s.claimed() && (asDesired || s.want != nil && (s.claim.Abandoned || s.claim.Stack == s.stack)) {
		return true
	}
	// A committed entry arrives in a fresh clone without a record.
	return s.startsOurs(*s.got) || s.inRepo && (asDesired || isProjectHook(*s.got, s.readers[0]))
}

// replaces tells another server under the same name from an edit of ours: nothing is left of what ours started.
func replaces(got, ours clients.Entry) bool {
	if got.Malformed || got.Command == ours.Command {
		return false
	}
	return got.URL != "" || ours.URL != "" ||
		len(ours.Args) > 0 && !slices.Contains(got.Args, ours.Args[len(ours.Args)-1])
}

// claimed reports whether the file holds the entry that another checkout wrote.
func (s slot) claimed() bool { return s.claim != nil && s.got != nil && s.got.Equal(s.claim.Value) }

// theirs reports whether the entry is that of another stack which is still in use.
func (s slot) theirs() bool {
	return s.claim != nil && !s.claim.Abandoned && s.claim.Stack != s.stack && s.claim.holds(s.name, s.got)
}

func (d *differ) writeEntry(s slot, ours bool) (*state.Entry, *EntryEdit) {
	if s.theirs() && (s.had == nil || !s.got.Equal(s.had.Value)) {
		d.note(finding.Error, finding.EntryConflict, addr.Entry(s.readers[0], s.name),
			fmt.Sprintf("the entry %q in %s belongs to the stack %q in %s", s.name, s.path, s.claim.Stack, s.claim.Root),
			`Give one of the two servers another name, or run "mcpm destroy" there.`)
		return s.had, nil
	}
	change := Change{Before: s.before(), After: entryObject(s.path, s.want.Value), Reasons: s.drift()}
	if s.got != nil && !ours {
		change.Action, s.want.FoundAsDeclared = Adopt, false
		if launcher.Parse(*s.got).Package != nil {
			d.fromRunner = append(d.fromRunner, s.want.ServerName(s.name))
		}
	}
	d.addForReaders(s, change)
	edit := &EntryEdit{Name: s.name, Value: &s.want.Value, Adopt: change.Action == Adopt}
	if s.got == nil && s.off != nil {
		edit.Restore = s.off.Removed
	}
	return s.want, edit
}

// noteAmbiguity warns of an entry that a client may start from no checkout's folder.
func (d *differ) noteAmbiguity(s slot) {
	if s.want != nil && s.had == nil && !s.inRepo && s.claim != nil && !s.claim.Abandoned && s.claim.Stack == s.stack &&
		s.startsOurs(s.want.Value) {
		d.note(finding.Warning, finding.StackAmbiguous, addr.Entry(s.want.Clients[0], s.name),
			fmt.Sprintf("%s is applied from %s too", addr.Entry(s.want.Clients[0], s.name), s.claim.Root),
			`A client that starts it from neither checkout, as desktop apps do, gets an error. Run "mcpm destroy" in the one that you do not use.`)
	}
}

func (d *differ) addForReaders(s slot, change Change) {
	for _, client := range s.readers {
		change.Address = addr.Entry(client, s.name)
		d.add(change)
	}
}

// before shows the entry as the file has it.
func (s slot) before() Object {
	if s.got == nil {
		return nil
	}
	own := []clients.Entry{{Args: runArgs(s.stack, s.name)}}
	if s.got.Event != "" {
		own[0].Args = projectHook(s.readers[0])
	}
	for _, entry := range []*state.Entry{s.want, s.had} {
		if entry != nil {
			own = append(own, entry.Value)
		}
	}
	return entryObject(s.path, mask(*s.got, own...))
}

func (s slot) drift() []Reason {
	if s.had != nil && (s.got == nil || !s.got.Equal(s.had.Value)) {
		return []Reason{Drift}
	}
	return nil
}

// lookup returns a copy of a map's element, or nil.
func lookup[V any](values map[string]V, key string) *V {
	if value, ok := values[key]; ok {
		return &value
	}
	return nil
}
