package pins

import (
	"slices"
)

// MemoryVersion is the version of the file that stores a [Memory].
const MemoryVersion = 1

// These limit how much one server can make a machine store.
const (
	maxWithheld   = 200
	maxStoredSize = 64 << 10
	// maxVariants limits the pins for one name.
	maxVariants = 8
	// maxSettings stops a setting that changes at every launch from making every launch a first use.
	maxSettings = 16
)

// Memory holds the pins that one machine has for a server, in addition to its reviewed catalog.
type Memory struct {
	FormatVersion int `json:"format_version"`
	// Basis identifies the reviewed definitions that these pins add to. The pins are discarded when it changes.
	Basis  string             `json:"basis"`
	Pinned []StoredDefinition `json:"pinned,omitempty"`
	// Withheld lists the definitions that were last withheld from a client.
	Withheld []StoredDefinition `json:"held,omitempty"`
	// Settled lists the kinds that have been pinned at first use. Later definitions of these kinds must match the pins.
	Settled []Kind `json:"settled,omitempty"`
	// Settings is like Settled, for each set of user settings that the server did not have when mcpm captured its
	// definitions. The key identifies the set.
	Settings map[string][]Kind `json:"settings,omitempty"`
	// Rebased is true if this machine had pins for the server under an earlier Basis.
	Rebased bool `json:"rebased,omitempty"`
	// Acceptances counts how often the user has accepted withheld definitions.
	Acceptances int `json:"acceptances,omitempty"`
}

// Version returns the file's format version.
func (m Memory) Version() int { return m.FormatVersion }

// StoredDefinition is a definition that a server gave at run time. Its JSON is redacted and only for display;
// Digest is the hash of the original.
type StoredDefinition struct {
	Definition
	Digest string `json:"digest"`
	// TemplateDigest is the hash of the definition with references in place of this machine's folders, if it mentions
	// any. A checkout shares its pins with its worktrees, which have other paths.
	TemplateDigest string `json:"template_digest,omitempty"`
}

// ForBasis returns the memory if it has the given basis, and otherwise an empty memory.
func (m Memory) ForBasis(basis string) Memory {
	if m.Basis != basis || m.FormatVersion == 0 {
		return Memory{FormatVersion: MemoryVersion, Basis: basis, Rebased: m.FormatVersion != 0}
	}
	return m
}

// Differences compares the withheld definitions with their pins.
func (m Memory) Differences(reviewed Catalog) []Difference {
	var differences []Difference
	for _, withheld := range m.Withheld {
		pinned := reviewed.Find(withheld.Key)
		for _, stored := range m.Pinned {
			if stored.Key == withheld.Key {
				pinned = []Definition{stored.Definition}
			}
		}
		difference := Difference{
			Key: withheld.Key, Sign: Added, Lines: changedLines(flatten(pinned), flatten([]Definition{withheld.Definition})),
		}
		if len(pinned) > 0 {
			difference.Sign = Reworded
		}
		differences = append(differences, difference)
	}
	slices.SortFunc(differences, func(a, b Difference) int { return a.compare(b.Key) })
	return differences
}

// Accept pins exactly the definitions that the user was shown. Earlier pins for the same names are kept, because
// two clients may get different definitions.
func (m *Memory) Accept(shown []StoredDefinition) {
	for _, stored := range shown {
		m.Withheld = slices.DeleteFunc(m.Withheld, func(d StoredDefinition) bool { return d.Digest == stored.Digest })
		var variants []int
		for i, pinned := range m.Pinned {
			if pinned.Key == stored.Key {
				variants = append(variants, i)
			}
		}
		if len(variants) >= maxVariants {
			m.Pinned = slices.Delete(m.Pinned, variants[0], variants[0]+1)
		}
		m.Pinned = append(m.Pinned, stored)
	}
	m.Acceptances++
}
