package plan

import (
	"fmt"
	"path/filepath"
	"slices"

	"mcpm/providers/clients"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
)

// EntryOwner is another checkout's record of an entry.
type EntryOwner struct {
	state.Entry
	Root, Stack string
	Abandoned   bool
}

// holds reports whether the entry of this name is the claim's, even if someone has edited it since.
func (c EntryOwner) holds(name string, got *clients.Entry) bool {
	return got != nil && (got.Equal(c.Value) || startsServer(*got, c.Stack, c.ServerName(name)))
}

// Claims holds the claims on one file, by name. A record can still name an entry that another has since taken.
type Claims map[string][]EntryOwner

// On returns the claim that best accounts for what the file has under a name, or nil.
func (c Claims) On(name string, got *clients.Entry) *EntryOwner {
	for _, suits := range []func(EntryOwner) bool{
		func(claim EntryOwner) bool { return !claim.Abandoned && got != nil && got.Equal(claim.Value) },
		func(claim EntryOwner) bool { return !claim.Abandoned && claim.holds(name, got) },
		func(claim EntryOwner) bool { return claim.holds(name, got) },
		func(claim EntryOwner) bool { return !claim.Abandoned },
		func(EntryOwner) bool { return true },
	} {
		if at := slices.IndexFunc(c[name], suits); at >= 0 {
			return &c[name][at]
		}
	}
	return nil
}

// Claims returns the entries that other checkouts have in the files, by path.
func (w *Workspace) Claims(paths []string) map[string]Claims {
	others, _ := w.Home.Records(w.Root()) // A damaged record is its own checkout's trouble.
	claims := make(map[string]Claims, len(paths))
	for _, path := range paths {
		claims[path] = Claims{}
	}
	for _, other := range others {
		abandoned := other.Abandoned()
		for path, file := range other.Files {
			// If that checkout was moved here, so were its files, and what it adopted in them is still to be put back.
			if relative, err := filepath.Rel(other.Root, path); abandoned && file.InRepo && err == nil {
				path = filepath.Join(w.Root(), relative)
			}
			for name, entry := range file.Entries {
				if claims[path] != nil {
					claims[path][name] = append(claims[path][name], EntryOwner{
						Entry: entry, Root: other.Root, Stack: other.Stack, Abandoned: abandoned,
					})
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
