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

// diffEntry returns the slot's entry for the next record, and the edit to the file. Either may be nil.
func (d *differ) diffEntry(s slot) (*state.Entry, *change.Edit) {
	// Carry over the saved copy of the user's original entry, so that the last checkout to remove mcpm's entry can
	// restore the original.
	earlier := s.predecessor()
	if s.desired != nil && earlier != nil {
		s.desired.Adopted, s.desired.FoundAsDeclared = earlier.Adopted, earlier.FoundAsDeclared
	}
	if s.applied != nil {
		s.readers = s.applied.Clients
	}
	d.noteAmbiguity(s)
	ours := s.isOurs()
	if s.desired != nil && ours && s.actual != nil && s.actual.Equal(s.desired.Value) {
		return s.recordUnchanged()
	}
	if s.desired != nil {
		s.readers = s.desired.Clients
	}
	switch {
	case !slices.ContainsFunc(s.readers, func(client string) bool { return d.Selected.Has(addr.Entry(client, s.name)) }):
		return s.applied, nil
	case s.desired != nil:
		return d.writeEntry(s, ours)
	case ours:
		return nil, d.removeEntry(s)
	case s.applied != nil:
		d.AddFinding(finding.Warning, finding.EntryChanged, addr.Entry(s.readers[0], s.name),
			fmt.Sprintf("the entry %q in %s is now someone else's, and stays", s.name, s.path),
			"If you no longer want it, remove it in the client.")
	}
	return nil, nil
}

// recordUnchanged records an entry that is already as desired. If the entry is new to mcpm and does not call mcpm,
// the user may have written it, so the edit saves a copy, as it does when an entry is adopted.
func (s slot) recordUnchanged() (*state.Entry, *change.Edit) {
	isHook := s.actual.Event != ""
	if s.applied != nil || s.writtenByOtherCheckout() || s.desired.Adopted != nil || s.startsOurServer(*s.actual) ||
		isHook || s.isEarlierList {
		return s.desired, nil
	}
	s.desired.FoundAsDeclared = true
	return s.desired, &change.Edit{Name: s.name, Adopt: true}
}

// writeEntry plans the write of the desired entry. If the file has an entry that is not ours, that one is adopted.
func (d *differ) writeEntry(s slot, ours bool) (*state.Entry, *change.Edit) {
	if s.belongsToOtherStack() && !s.otherCheckout.SwitchedOff && (s.applied == nil || !s.actual.Equal(s.applied.Value)) {
		d.noteConflict(s)
		return s.applied, nil
	}
	entryChange := change.Change{Before: s.before(), After: newObject(s.path, s.desired.Value), Reasons: s.drift()}
	if s.actual != nil && !ours {
		entryChange.Action, s.desired.FoundAsDeclared = change.Adopt, false
		server := s.desired.ServerName(s.name)
		// The policy judges a package differently if the user already ran it, through a runner such as npx.
		if evidence, checked := d.Evidence[server]; checked && launcher.Parse(*s.actual).Package != nil {
			evidence.ReplacesRunner = true
			d.Evidence[server] = evidence
		}
	}
	d.addForReaders(s, entryChange)
	edit := &change.Edit{Name: s.name, Value: &s.desired.Value, Adopt: entryChange.Action == change.Adopt}
	if s.actual == nil && s.disabled != nil {
		edit.Restore = s.disabled.Removed
	}
	return s.desired, edit
}

// noteConflict refuses to replace another stack's entry. If the user has switched this stack's server off, the entry
// simply stays.
func (d *differ) noteConflict(s slot) {
	server, other := s.desired.ServerName(s.name), s.otherCheckout
	if d.Desired.SwitchedOff()[addr.Server(server)] {
		return
	}
	d.AddFinding(finding.Error, finding.EntryConflict, addr.Entry(s.readers[0], s.name),
		fmt.Sprintf("the entry %q in %s belongs to the stack %q in %s", s.name, s.path, other.Stack, other.Root),
		fmt.Sprintf(`To keep that one, run "mcpm disable %s" here. To replace it, run "mcpm disable %s/%s". Then apply `+
			`again. To have both, give one of them another entry_name.`, server, other.Stack, other.ServerName(s.name)))
}

// noteAmbiguity warns when two checkouts of one stack share a user-scope entry.
func (d *differ) noteAmbiguity(s slot) {
	if s.desired != nil && s.applied == nil && !s.inRepo && s.otherCheckout != nil && !s.otherCheckout.Abandoned &&
		s.otherCheckout.Stack == s.stack &&
		s.startsOurServer(s.desired.Value) {
		d.AddFinding(finding.Warning, finding.StackAmbiguous, addr.Entry(s.desired.Clients[0], s.name),
			fmt.Sprintf("%s is applied from %s too", addr.Entry(s.desired.Clients[0], s.name), s.otherCheckout.Root),
			"A client that starts it from neither checkout, as desktop apps do, gets an error. "+
				`Run "mcpm destroy" in the checkout that you do not use.`)
	}
}

// addForReaders adds a change once for each client that reads the slot's entry.
func (d *differ) addForReaders(s slot, entryChange change.Change) {
	for _, client := range s.readers {
		entryChange.Address = addr.Entry(client, s.name)
		d.Add(entryChange)
	}
}
