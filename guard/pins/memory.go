package pins

import (
	"slices"
)

// MemoryVersion is the version of the format of a stored [Memory].
const MemoryVersion = 1

// Limits on what one server can make a machine remember.
const (
	maxHeld     = 200
	maxShown    = 64 << 10
	maxVariants = 8
	// maxSettings keeps a setting that is another at each launch from making every launch a first use.
	maxSettings = 16
)

// Memory is what one machine knows of a server beyond its catalog.
type Memory struct {
	FormatVersion int `json:"format_version"`
	// Basis identifies the capture that it adds to. With another, it starts afresh.
	Basis  string `json:"basis"`
	Pinned []Seen `json:"pinned,omitempty"`
	// Held is what was last kept from a client, by name.
	Held []Seen `json:"held,omitempty"`
	// Settled lists the kinds whose first use is over.
	Settled []Kind `json:"settled,omitempty"`
	// Settings is the same for each choice of settings that the capture did not have.
	Settings map[string][]Kind `json:"settings,omitempty"`
	// Rebased says that the machine has known the server with another capture before.
	Rebased bool `json:"rebased,omitempty"`
	// Acceptances counts how often the user has accepted what was held.
	Acceptances int `json:"acceptances,omitempty"`
}

// Version returns the version of the format.
func (m Memory) Version() int { return m.FormatVersion }

// Seen is a definition that a server gave. Its text is for showing, and has credentials taken out.
type Seen struct {
	Definition
	Digest string `json:"digest"`
}

// On returns the memory if it adds to this capture, and else an empty one.
func (m Memory) On(basis string) Memory {
	if m.Basis != basis || m.FormatVersion == 0 {
		return Memory{FormatVersion: MemoryVersion, Basis: basis, Rebased: m.FormatVersion != 0}
	}
	return m
}

// Differences shows how what is held departs from its pins.
func (m Memory) Differences(reviewed Catalog) []Difference {
	var differences []Difference
	for _, held := range m.Held {
		pinned := reviewed.Find(held.Key)
		for _, seen := range m.Pinned {
			if seen.Key == held.Key {
				pinned = []Definition{seen.Definition}
			}
		}
		difference := Difference{
			Key: held.Key, Sign: Added, Lines: changedLines(fields(pinned), fields([]Definition{held.Definition})),
		}
		if len(pinned) > 0 {
			difference.Sign = Reworded
		}
		differences = append(differences, difference)
	}
	slices.SortFunc(differences, func(a, b Difference) int { return a.compare(b.Key) })
	return differences
}

// Accept pins exactly the definitions that the user was shown. The earlier ones
// stay, since two clients can be given different ones.
func (m *Memory) Accept(shown []Seen) {
	for _, seen := range shown {
		m.Held = slices.DeleteFunc(m.Held, func(held Seen) bool { return held.Digest == seen.Digest })
		var variants []int
		for i, pinned := range m.Pinned {
			if pinned.Key == seen.Key {
				variants = append(variants, i)
			}
		}
		if len(variants) >= maxVariants {
			m.Pinned = slices.Delete(m.Pinned, variants[0], variants[0]+1)
		}
		m.Pinned = append(m.Pinned, seen)
	}
	m.Acceptances++
}
