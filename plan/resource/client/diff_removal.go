package client

import (
	"fmt"
	"strings"

	"mcpm/plan/change"
	"mcpm/providers/secrets"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
)

// removeEntry plans the removal of one of mcpm's entries. It returns nil if no edit is needed.
func (d *differ) removeEntry(s slot) *change.Edit {
	// The entry stays while another checkout uses it.
	if s.writtenByOtherCheckout() && !s.otherCheckout.Abandoned || s.belongsToOtherStack() {
		if s.applied != nil {
			d.Result.Findings = append(d.Result.Findings,
				SharedEntryFinding(addr.Entry(s.readers[0], s.name), s.otherCheckout.Root))
		}
		return nil
	}
	edit := &change.Edit{Name: s.name}
	switch {
	case s.applied != nil && d.isDisabled(s, *s.applied):
		// SwitchOff saves a copy of the entry, which is needed only if it holds something that mcpm could not write again.
		edit.SwitchOff = s.applied.Adopted != nil || len(s.addedKeys) > 0
	case s.applied != nil:
		edit.Restore = d.entryToRestore(*s.applied)
	case s.writtenByOtherCheckout():
		edit.Restore = d.entryToRestore(s.otherCheckout.Entry)
	}
	if edit.Restore == nil && !edit.SwitchOff && len(s.addedKeys) > 0 {
		address := addr.Entry(s.readers[0], s.name)
		d.AddFinding(finding.Warning, finding.EntryKeysDropped, address,
			fmt.Sprintf("%s is removed along with keys that mcpm did not write: %s", address,
				strings.Join(s.addedKeys, ", ")),
			fmt.Sprintf(`If you still need them, copy them from %s first. "mcpm rollback" also brings them back.`, s.path))
	}
	entryChange := change.Change{Before: s.before(), Reasons: s.drift()}
	switch {
	case edit.Restore != nil:
		entryChange.Reasons = append(entryChange.Reasons, change.RestoresAdopted)
		if s.actual == nil {
			entryChange.Before = newObject(s.path, s.applied.Value)
		}
	case s.actual == nil && edit.SwitchOff:
		return edit // A teammate has already removed the entry, so only the record changes.
	case s.actual == nil:
		return nil
	}
	d.addForReaders(s, entryChange)
	return edit
}

// isDisabled reports whether an entry is removed only because its server is disabled.
func (d *differ) isDisabled(s slot, entry state.Entry) bool {
	_, declared := d.Desired.Record.Files[s.path]
	return declared && d.Desired.Record.Servers[entry.ServerName(s.name)].Disabled
}

// entryToRestore returns the user's original entry, which is put back when mcpm removes its own, or nil. An
// original that was identical to mcpm's entry is put back only by a destroy.
func (d *differ) entryToRestore(entry state.Entry) secrets.Sealed {
	if entry.FoundAsDeclared && !d.Desired.Destroying {
		return nil
	}
	return entry.Adopted
}

// diffDisabled handles an entry that was removed when its server was disabled. It returns the saved entry if the
// record must keep it. Otherwise it returns the edit that puts back the user's original entry, if that is needed.
func (d *differ) diffDisabled(s slot) (*state.Entry, *change.Edit) {
	s.readers = s.disabled.Clients
	if s.desired != nil || d.isDisabled(s, *s.disabled) || !d.Selected.Has(addr.Entry(s.readers[0], s.name)) {
		return s.disabled, nil
	}
	original := d.entryToRestore(*s.disabled)
	if original == nil || s.actual != nil {
		return nil, nil
	}
	d.addForReaders(s, change.Change{
		Before: newObject(s.path, s.disabled.Value), Reasons: []change.Reason{change.RestoresAdopted},
	})
	return nil, &change.Edit{Name: s.name, Restore: original}
}
