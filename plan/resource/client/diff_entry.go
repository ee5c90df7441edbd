package client

import (
	"fmt"
	"slices"

	"mcpm/plan/change"
	"mcpm/plan/inventory/launcher"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
)

// diffEntry returns what the next record keeps of a slot, and the edit to the file. Either may be nil.
func (d *differ) diffEntry(s slot) (*state.Entry, *change.Edit) {
	// The last checkout to own an entry must be able to put back the original one.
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
		return s.recordUnchanged()
	}
	if s.want != nil {
		s.readers = s.want.Clients
	}
	switch {
	case !slices.ContainsFunc(s.readers, func(client string) bool { return d.Selected.Has(addr.Entry(client, s.name)) }):
		return s.had, nil
	case s.want != nil:
		return d.writeEntry(s, ours)
	case ours:
		return nil, d.removeEntry(s)
	case s.had != nil:
		d.Note(finding.Warning, finding.EntryChanged, addr.Entry(s.readers[0], s.name),
			fmt.Sprintf("the entry %q in %s is now someone else's, and stays", s.name, s.path),
			"Remove it in the client if it should go too.")
	}
	return nil, nil
}

// recordUnchanged records an entry that is already as desired. If it does not call mcpm, the user may have written it,
// so it is saved like an adopted one.
func (s slot) recordUnchanged() (*state.Entry, *change.Edit) {
	if s.had != nil || s.claimed() || s.want.Adopted != nil || s.startsOurs(*s.got) || s.got.Event != "" {
		return s.want, nil
	}
	s.want.FoundAsDeclared = true
	return s.want, &change.Edit{Name: s.name, Adopt: true}
}

func (d *differ) writeEntry(s slot, ours bool) (*state.Entry, *change.Edit) {
	if s.theirs() && (s.had == nil || !s.got.Equal(s.had.Value)) {
		d.Note(finding.Error, finding.EntryConflict, addr.Entry(s.readers[0], s.name),
			fmt.Sprintf("the entry %q in %s belongs to the stack %q in %s", s.name, s.path, s.claim.Stack, s.claim.Root),
			`Give one of the two servers another name, or run "mcpm destroy" there.`)
		return s.had, nil
	}
	one := change.Change{Before: s.before(), After: newObject(s.path, s.want.Value), Reasons: s.drift()}
	if s.got != nil && !ours {
		one.Action, s.want.FoundAsDeclared = change.Adopt, false
		server := s.want.ServerName(s.name)
		if evidence, checked := d.Evidence[server]; checked && launcher.Parse(*s.got).Package != nil {
			evidence.ReplacesRunner = true
			d.Evidence[server] = evidence
		}
	}
	d.addForReaders(s, one)
	edit := &change.Edit{Name: s.name, Value: &s.want.Value, Adopt: one.Action == change.Adopt}
	if s.got == nil && s.off != nil {
		edit.Restore = s.off.Removed
	}
	return s.want, edit
}

// noteAmbiguity warns when two checkouts of one stack share an entry in a user's own file.
func (d *differ) noteAmbiguity(s slot) {
	if s.want != nil && s.had == nil && !s.inRepo && s.claim != nil && !s.claim.Abandoned && s.claim.Stack == s.stack &&
		s.startsOurs(s.want.Value) {
		d.Note(finding.Warning, finding.StackAmbiguous, addr.Entry(s.want.Clients[0], s.name),
			fmt.Sprintf("%s is applied from %s too", addr.Entry(s.want.Clients[0], s.name), s.claim.Root),
			"A client that starts it from neither checkout, as desktop apps do, gets an error. "+
				`Run "mcpm destroy" in the one that you do not use.`)
	}
}

func (d *differ) addForReaders(s slot, one change.Change) {
	for _, client := range s.readers {
		one.Address = addr.Entry(client, s.name)
		d.Add(one)
	}
}
