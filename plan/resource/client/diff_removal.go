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
	if s.claimed() && !s.claim.Abandoned || s.theirs() {
		if s.had != nil {
			d.Out.Findings = append(d.Out.Findings, SharedEntry(addr.Entry(s.readers[0], s.name), s.claim.Root))
		}
		return nil
	}
	edit := &change.Edit{Name: s.name}
	switch {
	case s.had != nil && d.switchedOff(s, *s.had):
		edit.SwitchOff = s.had.Adopted != nil || len(s.keys) > 0
	case s.had != nil:
		edit.Restore = d.original(*s.had)
	case s.claimed():
		edit.Restore = d.original(s.claim.Entry)
	}
	if edit.Restore == nil && !edit.SwitchOff && len(s.keys) > 0 {
		address := addr.Entry(s.readers[0], s.name)
		d.Note(finding.Warning, finding.EntryKeysDropped, address,
			fmt.Sprintf("%s goes together with keys that mcpm did not write: %s", address, strings.Join(s.keys, ", ")),
			fmt.Sprintf(`If you still need them, copy them from %s first. "mcpm rollback" also brings them back.`, s.path))
	}
	one := change.Change{Before: s.before(), Reasons: s.drift()}
	switch {
	case edit.Restore != nil:
		one.Reasons = append(one.Reasons, change.Restores)
		if s.got == nil {
			one.Before = newObject(s.path, s.had.Value)
		}
	case s.got == nil && edit.SwitchOff:
		return edit // A teammate has taken it out of the file, so only the record changes.
	case s.got == nil:
		return nil
	}
	d.addForReaders(s, one)
	return edit
}

// switchedOff reports whether an entry is unwanted only because its server is not enabled.
func (d *differ) switchedOff(s slot, entry state.Entry) bool {
	_, declared := d.Want.Record.Files[s.path]
	return declared && d.Want.Record.Servers[entry.ServerName(s.name)].Disabled
}

// original returns the saved entry that takes the place of one that mcpm removes, or nil.
func (d *differ) original(entry state.Entry) secrets.Sealed {
	if entry.FoundAsDeclared && !d.Want.Destroying {
		return nil
	}
	return entry.Adopted
}

// diffSwitchedOff is like diffEntry, for an entry that left the file when its server was switched off.
func (d *differ) diffSwitchedOff(s slot) (*state.Entry, *change.Edit) {
	s.readers = s.off.Clients
	if s.want != nil || d.switchedOff(s, *s.off) || !d.Selected.Has(addr.Entry(s.readers[0], s.name)) {
		return s.off, nil
	}
	original := d.original(*s.off)
	if original == nil || s.got != nil {
		return nil, nil
	}
	d.addForReaders(s, change.Change{Before: newObject(s.path, s.off.Value), Reasons: []change.Reason{change.Restores}})
	return nil, &change.Edit{Name: s.name, Restore: original}
}
