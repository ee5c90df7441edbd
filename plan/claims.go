package plan

import (
	"fmt"
	"path/filepath"

	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
)

// Claim is another checkout's record of an entry.
type Claim struct {
	state.Entry
	Root, Stack string
	Abandoned   bool
}

// Claims returns the entries that other checkouts have in the files, by path and name.
func (w *Workspace) Claims(paths []string) map[string]map[string]Claim {
	others, _ := w.Home.Records(w.Root()) // A damaged record is its own checkout's trouble.
	claims := make(map[string]map[string]Claim, len(paths))
	for _, path := range paths {
		claims[path] = map[string]Claim{}
	}
	for _, other := range others {
		abandoned := other.Abandoned()
		for path, file := range other.Files {
			// If that checkout was moved here, so were its files, and what it adopted in them is still to be put back.
			if relative, err := filepath.Rel(other.Root, path); abandoned && file.InRepo && err == nil {
				path = filepath.Join(w.Root(), relative)
			}
			for name, entry := range file.Entries {
				if earlier, claimed := claims[path][name]; claims[path] != nil && (!claimed || earlier.Abandoned) {
					claims[path][name] = Claim{Entry: entry, Root: other.Root, Stack: other.Stack, Abandoned: abandoned}
				}
			}
		}
	}
	return claims
}

// SharedEntry is the note for an entry that stays because the checkout at root uses it.
func SharedEntry(address addr.Address, root string) finding.Finding {
	return finding.Finding{
		Rule: finding.EntryShared, Severity: finding.Info, Address: address,
		Message: fmt.Sprintf("%s stays, because the checkout %s uses it too", address, root),
		Remedy:  "It goes when the last checkout gives it up.",
	}
}
