package client

import (
	"cmp"
	"slices"

	"mcpm/plan/change"
	"mcpm/providers/clients"
	"mcpm/providers/state"
)

// slot is one entry name in one file, with everything that is known about it. A nil pointer means that there is none.
type slot struct {
	name, path string
	stack      string
	// servers are those of the stack that have, or had, an entry with this name.
	servers []string
	inRepo  bool
	// readers are the clients under whose addresses a change is shown.
	readers []string
	// want is the desired entry, and had is the applied one.
	want, had *state.Entry
	// off is what the record keeps of the entry while its server is switched off.
	off *state.Entry
	// got is the entry in the file now, and keys names the settings that the user or the client has added to it.
	got  *clients.Entry
	keys []string
	// claim is another checkout that has applied an entry with this name.
	claim *Owner
}

// startsOurs reports whether an entry calls "mcpm run" for one of the slot's servers.
func (s slot) startsOurs(entry clients.Entry) bool {
	return slices.ContainsFunc(s.servers, func(server string) bool { return startsServer(entry, s.stack, server) })
}

// predecessor returns the recorded entry that the desired one takes over from, or nil.
func (s slot) predecessor() *state.Entry {
	if s.had == nil && s.off == nil && s.claim != nil && (s.claimed() || !s.inRepo) {
		return &s.claim.Entry
	}
	return cmp.Or(s.had, s.off)
}

// ours reports whether this stack may change the entry without adopting it.
func (s slot) ours() bool {
	if s.got == nil {
		return s.had != nil
	}
	if s.had != nil && !isOtherServer(*s.got, s.had.Value) {
		return true
	}
	asDesired := s.want != nil && s.got.Equal(s.want.Value)
	if s.claimed() && (asDesired || s.want != nil && (s.claim.Abandoned || s.claim.Stack == s.stack)) {
		return true
	}
	// A fresh clone has the committed entries, but no applied record.
	return s.startsOurs(*s.got) || s.inRepo && (asDesired || isProjectHook(*s.got, s.readers[0]))
}

// isOtherServer tells another server under the same name from an edit of mcpm's entry, which still starts the same
// thing.
func isOtherServer(got, ours clients.Entry) bool {
	if got.Malformed || got.Command == ours.Command {
		return false
	}
	return got.URL != "" || ours.URL != "" ||
		len(ours.Args) > 0 && !slices.Contains(got.Args, ours.Args[len(ours.Args)-1])
}

// claimed reports whether the file holds exactly the entry that another checkout wrote.
func (s slot) claimed() bool { return s.claim != nil && s.got != nil && s.got.Equal(s.claim.Value) }

// theirs reports whether the entry belongs to another stack that is still in use.
func (s slot) theirs() bool {
	return s.claim != nil && !s.claim.Abandoned && s.claim.Stack != s.stack && s.claim.owns(s.name, s.got)
}

// before returns the entry as the file has it, with the values that mcpm did not write masked.
func (s slot) before() change.Object {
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
	return newObject(s.path, mask(*s.got, own...))
}

func (s slot) drift() []change.Reason {
	if s.had != nil && (s.got == nil || !s.got.Equal(s.had.Value)) {
		return []change.Reason{change.Drift}
	}
	return nil
}
