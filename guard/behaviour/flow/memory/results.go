package memory

import (
	"encoding/binary"
	"strings"
	"sync/atomic"
	"time"

	"mcpm/guard/behaviour/flow/prints"
)

// MaxPlaces is how many places a result can come from.
const MaxPlaces = 6

// Result describes a tool's result.
type Result struct {
	// Number counts the session's results from 1.
	Number uint64
	Time   time.Time
	// Server and Tool are cut short if they are long.
	Server, Tool string
	// Places identifies those who have the result's content already, such as the channel that it was read from.
	Places [MaxPlaces]prints.Print
}

// storedResult is a [Result] in the file that the session's processes share. The names are packed eight bytes to a
// word.
type storedResult struct {
	// number is written last, and is zero while the rest is being written.
	number atomic.Uint64
	time   atomic.Int64
	places [MaxPlaces]atomic.Uint64
	server [3]atomic.Uint64
	tool   [5]atomic.Uint64
}

func (s *storedResult) store(r Result) {
	s.number.Store(0)
	s.time.Store(r.Time.Unix())
	for i, place := range r.Places {
		s.places[i].Store(uint64(place))
	}
	storeName(s.server[:], r.Server)
	storeName(s.tool[:], r.Tool)
	s.number.Store(r.Number)
}

func (s *storedResult) load() Result {
	r := Result{Number: s.number.Load(), Time: time.Unix(s.time.Load(), 0)}
	for i := range s.places {
		r.Places[i] = prints.Print(s.places[i].Load())
	}
	r.Server, r.Tool = loadName(s.server[:]), loadName(s.tool[:])
	if r.Number == 0 || s.number.Load() != r.Number {
		return Result{}
	}
	return r
}

func storeName(words []atomic.Uint64, name string) {
	for i := range words {
		var chunk [8]byte
		name = name[copy(chunk[:], name):]
		words[i].Store(binary.LittleEndian.Uint64(chunk[:]))
	}
}

func loadName(words []atomic.Uint64) string {
	var name []byte
	for i := range words {
		name = binary.LittleEndian.AppendUint64(name, words[i].Load())
	}
	return strings.ToValidUTF8(strings.TrimRight(string(name), "\x00"), "")
}

// AddResult records a result, and returns its number.
func (m *Memory) AddResult(r Result, isUntrusted, isPrivate bool) uint64 {
	r.Number = m.results.Add(1)
	m.recent[r.Number%uint64(len(m.recent))].store(r)
	if isUntrusted && m.untrusted.Add(1) == 1 {
		m.firstUntrusted.store(r)
	}
	if isPrivate && m.firstPrivate.number.Load() == 0 {
		m.firstPrivate.store(r)
	}
	return r.Number
}

// Count returns the number of results so far.
func (m *Memory) Count() uint64 { return m.results.Load() }

// Result returns the result with a number, or the zero value if later results have displaced it. Numbers are compared
// modulo maxResults, because a [Sighting] keeps only their low bits.
func (m *Memory) Result(number uint64) Result {
	if r := m.recent[number%uint64(len(m.recent))].load(); r.Number%maxResults == number%maxResults {
		return r
	}
	return Result{}
}

// CameFrom reports whether a place is one of those of the result with a number.
func (m *Memory) CameFrom(number uint64, place prints.Print) bool {
	s := &m.recent[number%uint64(len(m.recent))]
	for i := range s.places {
		if s.places[i].Load() == uint64(place) {
			return s.number.Load()%maxResults == number%maxResults
		}
	}
	return false
}

// Untrusted returns how many results strangers have written.
func (m *Memory) Untrusted() uint64 { return m.untrusted.Load() }

// HasPrivate reports whether any result was private.
func (m *Memory) HasPrivate() bool { return m.firstPrivate.number.Load() != 0 }

// FirstUntrusted returns the first result that strangers wrote, or the zero value.
func (m *Memory) FirstUntrusted() Result { return m.firstUntrusted.load() }

// FirstPrivate returns the first private result, or the zero value.
func (m *Memory) FirstPrivate() Result { return m.firstPrivate.load() }
