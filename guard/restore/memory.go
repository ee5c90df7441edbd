// Package restore keeps redaction markers from being written into the user's files.
//
// It remembers the value behind each marker in a server's results, and where the marker was. When a call writes a
// marker back to the same file or record, with the same text around it, the value is restored. Any other call that
// contains a marker is refused, so a marker is never stored and a value is never moved.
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
	// maxBytes limits the memory that a session uses for files. Beyond it, the least recently used half is forgotten.
	maxBytes = 16 << 20
	// maxValue is the length of the longest value that is remembered.
	maxValue = 32 << 10
	// maxSites limits the different surroundings that are remembered for one marker in one file.
	maxSites = 64
	// maxResultSize is the size of the largest result that a write is compared with. keptResults is how many results
	// are kept for each file, because a file may be read whole and then in parts.
	maxResultSize, keptResults = 2 << 20, 3
	// overhead estimates the size of an entry apart from its texts.
	overhead = 256
)

// Memory holds the values that have been redacted in one session. It is not safe for concurrent use.
type Memory struct {
	issuer marker.Issuer
	// issued holds the markers that the client was recently shown, from any file.
	issued map[string]bool
	files  map[fileID]*file
	// size is the total size of files in bytes. clock counts the uses of files, to find the least recently used.
	size, clock int
	credentials credentials
}

// file holds the markers that the client was shown in one file or record.
type file struct {
	// sites is keyed by the marker's text.
	sites map[string][]*site
	// prefixes holds the text just before each redacted value. That text identifies a marker even if the marker was
	// miscopied.
	prefixes map[string]bool
	// results holds the latest results, as the client received them.
	results        []frame.Value
	size, lastUsed int
}

// site is a position where the client was shown a marker. value is the text that the marker hides, or the marker itself
// if the server wrote it. shape is the result of [surroundings.shape].
type site struct {
	surroundings
	value, shape string
	// count is how often the marker occurred with these surroundings.
	count int
	// depth is how many layers of JSON were decoded to reach the text.
	depth int
}

// New returns an empty memory.
func New() *Memory {
	return &Memory{issuer: marker.NewIssuer(), issued: map[string]bool{}, files: map[fileID]*file{}}
}

// remember records a site of a marker in a file.
func (m *Memory) remember(id fileID, markerText string, found site) {
	// Make room first, so that the file below is not forgotten while it is being updated.
	if m.size > maxBytes {
		m.evictOldest()
	}
	f := m.files[id]
	if f == nil {
		f = &file{sites: map[string][]*site{}, prefixes: map[string]bool{}}
		m.files[id] = f
	}
	m.clock++
	f.lastUsed = m.clock
	// Copy the texts, so that they do not keep a whole message in memory.
	found.before, found.after = strings.Clone(found.before), strings.Clone(found.after)
	found.value, markerText = strings.Clone(found.value), strings.Clone(markerText)
	addedBytes := found.size() + len(markerText)
	sites := f.sites[markerText]
	switch i := slices.IndexFunc(sites, func(s *site) bool { return s.shape == found.shape && s.value == found.value }); {
	case i >= 0 && sites[i].depth < found.depth:
		return // The whole text of a JSON file is already known, so one of its fields adds nothing.
	case i >= 0:
		found.count, addedBytes = max(found.count, sites[i].count), found.size()-sites[i].size()
		sites[i] = &found
	case len(sites) < maxSites:
		f.sites[markerText] = append(sites, &found)
	default:
		return
	}
	if found.value != markerText {
		f.prefixes[strings.Clone(found.prefix())] = true
	}
	f.size += addedBytes
	m.size += addedBytes
}

// keepResult stores a result whose markers have been remembered, for comparison with later writes.
func (m *Memory) keepResult(id fileID, result frame.Value) {
	f := m.files[id]
	isSame := func(earlier frame.Value) bool { return bytes.Equal(earlier, result) }
	if f == nil || len(f.prefixes) == 0 || len(result) > maxResultSize || slices.ContainsFunc(f.results, isSame) {
		return
	}
	addedBytes := len(result)
	if len(f.results) == keptResults {
		addedBytes -= len(f.results[0])
		f.results = slices.Delete(f.results, 0, 1)
	}
	f.results = append(f.results, bytes.Clone(result))
	f.size += addedBytes
	m.size += addedBytes
	if m.size > maxBytes {
		m.evictOldest()
	}
}

func (s *site) size() int {
	return overhead + len(s.before) + len(s.after) + len(s.value) + len(s.shape)
}

// evictOldest forgets the least recently used files, until half of maxBytes is free.
func (m *Memory) evictOldest() {
	oldestFirst := slices.SortedFunc(maps.Keys(m.files), func(a, b fileID) int {
		return cmp.Compare(m.files[a].lastUsed, m.files[b].lastUsed)
	})
	for _, id := range oldestFirst {
		if m.size <= maxBytes/2 {
			return
		}
		m.size -= m.files[id].size
		delete(m.files, id)
	}
}
