// Package restore keeps redaction out of the user's files.
//
// It remembers what each marker in a server's results stands for, and where it stood. When a call writes a
// marker back to the same place, in the same surroundings, the value takes its place again. Any other call
// that carries a marker is refused, so that neither a marker is stored nor a value is moved.
package restore

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"mcpm/guard/frame"
	"mcpm/guard/marker"
)

const (
	// maxBytes bounds what a session remembers of places. Past it, the half that was used longest ago is forgotten.
	maxBytes = 16 << 20
	// maxValue is the length of the longest value that is kept.
	maxValue = 32 << 10
	// maxSites is the number of different surroundings that are kept for one marker in one place.
	maxSites = 64
	// maxShown is the length of the longest result that a write is compared with, and keptResults
	// how many are kept for a place, since a file may be read whole and then in parts.
	maxShown, keptResults = 2 << 20, 3
	// overhead is about what an entry takes beside its texts.
	overhead = 256
)

// Memory is what one session has hidden. It is for one goroutine at a time.
type Memory struct {
	issuer marker.Issuer
	// issued has the latest markers that were shown, from whatever place.
	issued map[string]bool
	files  map[place]*file
	// size is the bytes in files, and clock counts their uses.
	size, clock int
	seen        credentials
}

// file is what is known of a place.
type file struct {
	// sites is by the text of the marker.
	sites map[string][]*site
	// leads has the text before each hidden value, by which a marker is known however it was mangled.
	leads map[string]bool
	// shown has the latest results, as the client was given them.
	shown      []frame.Value
	size, used int
}

// A site is where a marker stood. If the server itself wrote the marker, it is its own value.
type site struct {
	surroundings
	value, shape string
	// count is how often it stood in such surroundings.
	count int
	// depth is how many layers of JSON were taken off the text.
	depth int
}

// New returns an empty memory.
func New() *Memory {
	return &Memory{issuer: marker.NewIssuer(), issued: map[string]bool{}, files: map[place]*file{}}
}

func (m *Memory) remember(at place, text string, found site) {
	if m.size > maxBytes {
		m.forget()
	}
	f := m.files[at]
	if f == nil {
		f = &file{sites: map[string][]*site{}, leads: map[string]bool{}}
		m.files[at] = f
	}
	m.clock++
	f.used = m.clock
	// The texts are pieces of a message, which they must not keep alive.
	found.before, found.after, text = strings.Clone(found.before), strings.Clone(found.after), strings.Clone(text)
	found.value = strings.Clone(found.value)
	grown := found.size() + len(text)
	sites := f.sites[text]
	switch i := slices.IndexFunc(sites, func(s *site) bool { return s.shape == found.shape && s.value == found.value }); {
	case i >= 0 && sites[i].depth < found.depth:
		return // A field of a file in JSON adds nothing to what is known of the file.
	case i >= 0:
		found.count, grown = max(found.count, sites[i].count), found.size()-sites[i].size()
		sites[i] = &found
	case len(sites) < maxSites:
		f.sites[text] = append(sites, &found)
	default:
		return
	}
	if found.value != text {
		f.leads[strings.Clone(found.lead())] = true
	}
	f.size += grown
	m.size += grown
}

// keep notes a result whose markers have been remembered.
func (m *Memory) keep(at place, result frame.Value) {
	f := m.files[at]
	isSame := func(kept frame.Value) bool { return bytes.Equal(kept, result) }
	if f == nil || len(f.leads) == 0 || len(result) > maxShown || slices.ContainsFunc(f.shown, isSame) {
		return
	}
	grown := len(result)
	if len(f.shown) == keptResults {
		grown -= len(f.shown[0])
		f.shown = slices.Delete(f.shown, 0, 1)
	}
	f.shown = append(f.shown, bytes.Clone(result))
	f.size += grown
	m.size += grown
	if m.size > maxBytes {
		m.forget()
	}
}

func (s *site) size() int {
	return overhead + len(s.before) + len(s.after) + len(s.value) + len(s.shape)
}

func (m *Memory) forget() {
	oldestFirst := slices.SortedFunc(maps.Keys(m.files), func(a, b place) int {
		return cmp.Compare(m.files[a].used, m.files[b].used)
	})
	for _, at := range oldestFirst {
		if m.size <= maxBytes/2 {
			return
		}
		m.size -= m.files[at].size
		delete(m.files, at)
	}
}
