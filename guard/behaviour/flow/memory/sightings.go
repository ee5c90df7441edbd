package memory

import (
	"sync/atomic"

	"mcpm/guard/behaviour/flow/prints"
)

// A fingerprint's low bits choose its bucket, and its high bits are stored there with a [Sighting].
const (
	bucketBits = 17
	resultBits = 22
	maxResults = 1 << resultBits
	classBits  = 4
	kindBits   = 3
	tagShift   = resultBits + classBits + kindBits
)

// bucket fills one line of a processor's cache. Its used slots come first.
type bucket [8]atomic.Uint64

// Sighting says that a result held a fingerprint.
type Sighting struct {
	// Result is the result's number.
	Result uint64
	Kind   prints.Kind
	// Class is below 16, and means nothing to this package except that a higher one is kept for longer.
	Class uint8
}

func (s Sighting) pack(p prints.Print) uint64 {
	return tagOf(p)<<tagShift | uint64(s.Kind)<<(resultBits+classBits) | uint64(s.Class)<<resultBits | s.Result%maxResults
}

// tagOf returns the high bits of a fingerprint, which identify it in its bucket. They are never zero, which marks an
// empty slot.
func tagOf(p prints.Print) uint64 { return uint64(p)>>tagShift | 1 }

func unpack(entry uint64) Sighting {
	return Sighting{
		Result: entry % maxResults, Class: uint8(entry>>resultBits) % (1 << classBits),
		Kind: prints.Kind(entry>>(resultBits+classBits)) % (1 << kindBits),
	}
}

// Add records a sighting. Of those that differ only in their result, the first and the last are kept. In a full bucket,
// the least sensitive sighting is replaced, so that reading a flood of web pages does not make the session forget a
// secret.
func (m *Memory) Add(p prints.Print, s Sighting) {
	if word, bit := m.filterBit(p); word.Load()&bit == 0 {
		word.Or(bit)
	}
	b, entry := &m.buckets[p%(1<<bucketBits)], s.pack(p)
	// alike is a slot that differs from entry only in its result, and weakest is the one that is worth the least.
	var alike, weakest *atomic.Uint64
	for i := range b {
		held := b[i].Load()
		if held == 0 && b[i].CompareAndSwap(0, entry) || held == entry {
			return
		}
		if held>>resultBits == entry>>resultBits {
			if alike != nil {
				// Two are alike, so entry replaces the later of them.
				if held < alike.Load() {
					alike.Store(entry)
				} else {
					b[i].Store(entry)
				}
				return
			}
			alike = &b[i]
		}
		if weakest == nil || worth(held) < worth(weakest.Load()) {
			weakest = &b[i]
		}
	}
	if worth(weakest.Load()) <= worth(entry) {
		weakest.Store(entry)
	}
}

// filterBit returns the bit that is set once a fingerprint has been added, and the word that holds it. Several
// fingerprints share a bit.
func (m *Memory) filterBit(p prints.Print) (word *atomic.Uint64, bit uint64) {
	return &m.filter[p>>bucketBits%prints.Print(len(m.filter))], 1 << (p >> (64 - 6))
}

// Entry is a fingerprint with its sighting.
type Entry struct {
	prints.Print
	Sighting
}

// AddAll is like [Memory.Add] for each entry, but several times faster for a few dozen. It first reads all their
// buckets, so that the processor fetches them at the same time.
func (m *Memory) AddAll(entries []Entry) {
	for _, e := range entries {
		word, _ := m.filterBit(e.Print)
		word.Load()
		m.buckets[e.Print%(1<<bucketBits)][0].Load()
	}
	for _, e := range entries {
		m.Add(e.Print, e.Sighting)
	}
}

// worth orders packed sightings by their kind, then by their class, and then by their result. A later result is worth
// more.
func worth(entry uint64) uint64 { return entry % (1 << tagShift) }

// MayHave is a quick test for whether [Memory.Find] could find a fingerprint.
func (m *Memory) MayHave(p prints.Print) bool {
	word, bit := m.filterBit(p)
	return word.Load()&bit != 0
}

// Find appends the sightings of a fingerprint to found.
func (m *Memory) Find(p prints.Print, found []Sighting) []Sighting {
	b, tag := &m.buckets[p%(1<<bucketBits)], tagOf(p)
	for i := range b {
		held := b[i].Load()
		if held == 0 {
			break
		}
		if held>>tagShift == tag {
			found = append(found, unpack(held))
		}
	}
	return found
}
