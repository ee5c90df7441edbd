package plan

import (
	"fmt"
	"slices"

	"mcpm/providers/clients"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
)

// slot is one name in one file, seen from every side; nil is absence.
type slot struct {
	name, path string
	stack      string
	inRepo     bool
	// readers are the clients under whose addresses a change is shown.
	readers   []string
	want, had *state.Entry
	got       *clients.Entry
	claim     *Claim
}

func (d *differ) file(path string) {
	applied := d.seen.Applied.Files[path]
	desired, declared := d.desired.Record.Files[path]
	next := state.File{Dialect: applied.Dialect, InRepo: applied.InRepo, Origin: applied.Origin, Entries: map[string]state.Entry{}}
	if declared {
		next.Dialect, next.InRepo = desired.Dialect, desired.InRepo
	}
	actual := d.seen.Files[path]
	change := FileChange{Dialect: next.Dialect, File: actual, InRepo: next.InRepo, Origin: next.Origin}

	for _, name := range union(keysOf(desired.Entries, applied.Entries), keysOf(actual.Entries)) {
		here := slot{
			name: name, path: path, stack: d.desired.Record.Stack, inRepo: next.InRepo, readers: []string{next.Client},
			want: lookup(desired.Entries, name), had: lookup(applied.Entries, name),
			got: actual.Entry(name), claim: lookup(d.seen.Claims[path], name),
		}
		keep, edit := d.entry(here)
		if keep != nil {
			next.Entries[name] = *keep
		}
		if edit != nil {
			change.Edits = append(change.Edits, *edit)
		}
	}
	if len(next.Entries) > 0 {
		d.out.Record.Files[path] = next
	}
	if len(change.Edits) > 0 {
		d.out.Files = append(d.out.Files, change)
	}
}

// entry returns what the record keeps of a slot, and how the file must change.
func (d *differ) entry(s slot) (*state.Entry, *EntryEdit) {
	// Whoever holds an entry last must be able to put back the one it replaced.
	switch {
	case s.want != nil && s.had != nil:
		s.want.Adopted = s.had.Adopted
	case s.want != nil && s.claim != nil:
		s.want.Adopted = s.claim.Adopted
	}
	if s.had != nil {
		s.readers = s.had.Clients
	}
	ours := s.ours()
	if s.want != nil && ours && s.got != nil && s.got.Equal(s.want.Value) {
		return s.want, nil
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
	}
	return nil, nil
}

// ours reports whether the entry is this stack's to change without adopting it.
func (s slot) ours() bool {
	if s.had != nil || s.got == nil {
		return s.had != nil
	}
	asDesired := s.want != nil && s.got.Equal(s.want.Value)
	if s.claimed() && (asDesired || s.want != nil && (s.claim.Abandoned || s.claim.Stack == s.stack)) {
		return true
	}
	// A committed entry arrives in a fresh clone without a record.
	return startsServer(*s.got, s.stack, s.name) || s.inRepo && asDesired
}

// claimed reports whether the file holds the entry that another checkout wrote.
func (s slot) claimed() bool { return s.claim != nil && s.got != nil && s.got.Equal(s.claim.Value) }

func (d *differ) writeEntry(s slot, ours bool) (*state.Entry, *EntryEdit) {
	if s.claimed() && !s.claim.Abandoned && s.claim.Stack != s.stack && (s.had == nil || !s.got.Equal(s.had.Value)) {
		d.note(finding.Error, finding.EntryConflict, addr.Entry(s.readers[0], s.name),
			fmt.Sprintf("the entry %q in %s belongs to the stack %q in %s", s.name, s.path, s.claim.Stack, s.claim.Root),
			`Give one of the two servers another name, or run "mcpm destroy" there.`)
		return s.had, nil
	}
	change := Change{Before: s.before(), After: entryObject(s.path, s.want.Value), Reasons: s.drift()}
	if s.got != nil && !ours {
		change.Action = Adopt
	}
	d.addForReaders(s, change)
	return s.want, &EntryEdit{Name: s.name, Value: &s.want.Value, Adopt: change.Action == Adopt}
}

func (d *differ) removeEntry(s slot) *EntryEdit {
	if s.claimed() && !s.claim.Abandoned {
		if s.had != nil {
			d.note(finding.Info, finding.EntryShared, addr.Entry(s.readers[0], s.name),
				fmt.Sprintf("%s stays, because the checkout %s uses it too", addr.Entry(s.readers[0], s.name), s.claim.Root),
				"It goes when the last checkout gives it up.")
		}
		return nil
	}
	edit := &EntryEdit{Name: s.name}
	if s.had != nil {
		edit.Restore = s.had.Adopted
	} else if s.claim != nil {
		edit.Restore = s.claim.Adopted
	}
	change := Change{Before: s.before(), Reasons: s.drift()}
	switch {
	case edit.Restore != nil:
		change.Reasons = append(change.Reasons, Restores)
		if s.got == nil {
			change.Before = entryObject(s.path, s.had.Value)
		}
	case s.got == nil:
		return nil
	}
	d.addForReaders(s, change)
	return edit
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
