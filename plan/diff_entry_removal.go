package plan

import (
	"fmt"
	"strings"

	"mcpm/providers/secrets"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
)

// removeEntry gives up an entry of ours. It returns nil if the file and the record need no edit for that.
func (d *differ) removeEntry(s slot) *EntryEdit {
	if s.claimed() && !s.claim.Abandoned || s.theirs() {
		if s.had != nil {
			d.out.Findings = append(d.out.Findings, SharedEntry(addr.Entry(s.readers[0], s.name), s.claim.Root))
		}
		return nil
	}
	edit := &EntryEdit{Name: s.name}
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
		d.note(finding.Warning, finding.EntryKeysDropped, address,
			fmt.Sprintf("%s goes together with keys that mcpm did not write: %s", address, strings.Join(s.keys, ", ")),
			fmt.Sprintf(`If you still need them, copy them from %s first. "mcpm rollback" also brings them back.`, s.path))
	}
	change := Change{Before: s.before(), Reasons: s.drift()}
	switch {
	case edit.Restore != nil:
		change.Reasons = append(change.Reasons, Restores)
		if s.got == nil {
			change.Before = entryObject(s.path, s.had.Value)
		}
	case s.got == nil && edit.SwitchOff:
		return edit // A teammate has taken it out of the file, so only the record changes.
	case s.got == nil:
		return nil
	}
	d.addForReaders(s, change)
	return edit
}

// switchedOff reports whether an entry is unwanted only for as long as its server is not enabled.
func (d *differ) switchedOff(s slot, entry state.Entry) bool {
	_, declared := d.desired.Record.Files[s.path]
	return declared && d.desired.Record.Servers[entry.ServerName(s.name)].Disabled
}

// original returns what is to take the place of an entry that mcpm gives up, or nil.
func (d *differ) original(entry state.Entry) secrets.Sealed {
	if entry.FoundAsDeclared && !d.desired.destroys {
		return nil
	}
	return entry.Adopted
}

// offEntry is [differ.entry] for one that is out of the file because its server was switched off.
func (d *differ) offEntry(s slot) (*state.Entry, *EntryEdit) {
	s.readers = s.off.Clients
	if s.want != nil || d.switchedOff(s, *s.off) || !d.selected.Has(addr.Entry(s.readers[0], s.name)) {
		return s.off, nil
	}
	original := d.original(*s.off)
	if original == nil || s.got != nil {
		return nil, nil
	}
	d.addForReaders(s, Change{Before: entryObject(s.path, s.off.Value), Reasons: []Reason{Restores}})
	return nil, &EntryEdit{Name: s.name, Restore: original}
}
