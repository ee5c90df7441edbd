package client

import (
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"mcpm/plan/workspace"
	"mcpm/providers/clients"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
)

// Owner is another checkout that has applied an entry.
type Owner struct {
	state.Entry
	Root, Stack string
	// Abandoned is true if the checkout has been moved or deleted.
	Abandoned bool
	// Personal is true for the personal stack. SwitchedOff is true if the user has disabled the entry's server there.
	Personal, SwitchedOff bool
}

// owns reports whether the entry in the file is the owner's, even if someone has edited it since.
func (o Owner) owns(name string, actual *clients.Entry) bool {
	return actual != nil && (actual.Equal(o.Value) || startsServer(*actual, o.Stack, o.ServerName(name)))
}

// Owners holds the owners of one file's entries, by entry name. A name can have several owners, because one
// checkout's record may still list an entry that another checkout has since replaced.
type Owners map[string][]Owner

// BestMatch returns the most likely owner of the named entry in the file, or nil. It prefers a checkout that still
// exists and that wrote exactly this entry.
func (owners Owners) BestMatch(name string, actual *clients.Entry) *Owner {
	for _, matches := range []func(Owner) bool{
		func(o Owner) bool { return !o.Abandoned && actual != nil && actual.Equal(o.Value) },
		func(o Owner) bool { return !o.Abandoned && o.owns(name, actual) },
		func(o Owner) bool { return o.owns(name, actual) },
		func(o Owner) bool { return !o.Abandoned },
		func(Owner) bool { return true },
	} {
		if i := slices.IndexFunc(owners[name], matches); i >= 0 {
			return &owners[name][i]
		}
	}
	return nil
}

// FindOwners returns the other checkouts that have entries in the given files, by path.
func FindOwners(ws *workspace.Workspace, paths ...string) map[string]Owners {
	otherRecords, _ := ws.Home.Records(ws.Root()) // A damaged record is reported in its own checkout.
	owners := make(map[string]Owners, len(paths))
	for _, path := range paths {
		owners[path] = Owners{}
	}
	for _, other := range otherRecords {
		abandoned, switches := other.Abandoned(), sync.OnceValues(state.Checkout{Home: ws.Home, Root: other.Root}.Switches)
		isOff := func(server string) bool {
			chosen, _ := switches() // A damaged list is reported in its own checkout.
			on, isSet := chosen[server]
			return isSet && !on
		}
		for path, file := range other.Files {
			// An abandoned checkout may be this one before it was moved. Its repository files are looked up under the
			// current root, so that the entries that it adopted can still be restored.
			if relative, err := filepath.Rel(other.Root, path); abandoned && file.InRepo && err == nil {
				path = filepath.Join(ws.Root(), relative)
			}
			for name, entry := range file.Entries {
				if owners[path] != nil {
					owners[path][name] = append(owners[path][name], Owner{
						Entry: entry, Root: other.Root, Stack: other.Stack, Abandoned: abandoned, Personal: other.Personal,
						SwitchedOff: isOff(entry.ServerName(name)),
					})
				}
			}
		}
	}
	return owners
}

// SharedEntryFinding returns the finding for an entry that is kept because the checkout at root uses it too.
func SharedEntryFinding(address addr.Address, root string) finding.Finding {
	return finding.Finding{
		Rule: finding.EntryShared, Severity: finding.Info, Address: address,
		Message: fmt.Sprintf("%s stays, because the checkout %s uses it too", address, root),
		Remedy:  "It is removed when no checkout uses it any more.",
	}
}
