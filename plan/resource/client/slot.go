package client

import (
	"cmp"
	"slices"

	"mcpm/plan/change"
	"mcpm/providers/clients"
	"mcpm/providers/state"
)

// slot holds every version of the entry with one name in one file. A nil pointer means that the version does not
// exist.
type slot struct {
	name, path string
	// stack is the stack's name.
	stack string
	// servers lists the stack's servers that have, or had, an entry with this name.
	servers []string
	inRepo  bool
	// readers lists the clients that read the entry. A plan shows a change once for each of them.
	readers []string
	// desired is the entry that the stack calls for, and applied is the one that mcpm last wrote.
	desired, applied *state.Entry
	// disabled is the record's copy of the entry while its server is disabled.
	disabled *state.Entry
	// actual is the entry in the file now, and addedKeys names the settings that the user or the client has added to it.
	actual    *clients.Entry
	addedKeys []string
	// otherCheckout is another checkout that has applied an entry with this name.
	otherCheckout *Owner
	// isEarlierList is true if the entry is an allow-list that admits only servers which are or were the stack's. Such a
	// list came from mcpm, for example with a fresh clone, and not from the user.
	isEarlierList bool
}

// startsOurServer reports whether an entry calls "mcpm run" for one of the slot's servers.
func (s slot) startsOurServer(entry clients.Entry) bool {
	return slices.ContainsFunc(s.servers, func(server string) bool { return startsServer(entry, s.stack, server) })
}

// predecessor returns the recorded entry that the desired entry replaces, or nil. It may come from another
// checkout.
func (s slot) predecessor() *state.Entry {
	if s.applied == nil && s.disabled == nil && s.otherCheckout != nil && (s.writtenByOtherCheckout() || !s.inRepo) {
		return &s.otherCheckout.Entry
	}
	return cmp.Or(s.applied, s.disabled)
}

// isOurs reports whether this stack may change the entry without adopting it.
func (s slot) isOurs() bool {
	if s.actual == nil {
		return s.applied != nil
	}
	if s.applied != nil && !isOtherServer(*s.actual, s.applied.Value) {
		return true
	}
	// An entry that another checkout wrote is taken over if it equals the desired entry, or if that checkout is gone or
	// has a stack of the same name.
	asDesired := s.desired != nil && s.actual.Equal(s.desired.Value)
	if s.writtenByOtherCheckout() &&
		(asDesired || s.desired != nil && (s.otherCheckout.Abandoned || s.otherCheckout.Stack == s.stack)) {
		return true
	}
	// A fresh clone has the committed entries, but no applied record.
	return s.startsOurServer(*s.actual) ||
		s.inRepo && (asDesired || s.isEarlierList || isProjectHook(*s.actual, s.readers[0]))
}

// isOtherServer reports whether the entry in the file (actual) starts a different server, as opposed to being an edited
// copy of the entry that mcpm wrote (ours). A different program still counts as an edit if it has the last argument of
// mcpm's entry, as a wrapper would.
func isOtherServer(actual, ours clients.Entry) bool {
	if actual.Malformed || actual.Command == ours.Command {
		return false
	}
	return actual.URL != "" || ours.URL != "" ||
		len(ours.Args) > 0 && !slices.Contains(actual.Args, ours.Args[len(ours.Args)-1])
}

// writtenByOtherCheckout reports whether the file holds exactly the entry that another checkout wrote.
func (s slot) writtenByOtherCheckout() bool {
	return s.otherCheckout != nil && s.actual != nil && s.actual.Equal(s.otherCheckout.Value)
}

// belongsToOtherStack reports whether the entry belongs to another stack that is still in use.
func (s slot) belongsToOtherStack() bool {
	return s.otherCheckout != nil && !s.otherCheckout.Abandoned && s.otherCheckout.Stack != s.stack &&
		s.otherCheckout.owns(s.name, s.actual)
}

// before returns the file's current entry for display, and masks the values that mcpm did not write.
func (s slot) before() change.Object {
	if s.actual == nil {
		return nil
	}
	safeToShow := []clients.Entry{{Args: runArgs(s.stack, s.name)}}
	if s.actual.Event != "" {
		safeToShow[0].Args = committedHook(s.readers[0])
	}
	for _, entry := range []*state.Entry{s.desired, s.applied} {
		if entry != nil {
			safeToShow = append(safeToShow, entry.Value)
		}
	}
	return newObject(s.path, mask(*s.actual, safeToShow...))
}

// drift returns the reason [change.Drift] if the file no longer has the entry that mcpm wrote.
func (s slot) drift() []change.Reason {
	if s.applied != nil && (s.actual == nil || !s.actual.Equal(s.applied.Value)) {
		return []change.Reason{change.Drift}
	}
	return nil
}
