package mask

import (
	"bytes"
	"encoding/binary"
)

const (
	// windowSize is how many bytes of a text a [filter] compares. In hexadecimal, that is still 8 bytes of a value.
	windowSize = 16
	// slotBits makes a filter small enough for the fastest cache.
	slotBits = 10
)

// caseBits has caseBit in each byte.
const caseBits = caseBit * 0x0101010101010101

// window holds windowSize bytes of a text, with the last in the highest bits of newer.
type window struct{ older, newer uint64 }

func windowOf(text *[windowSize]byte) window {
	return window{binary.LittleEndian.Uint64(text[:]), binary.LittleEndian.Uint64(text[8:])}
}

// lastWindow returns the end of a text, after zeros if the text is short.
func lastWindow(text []byte) window {
	var padded [windowSize]byte
	size := min(len(text), windowSize)
	copy(padded[windowSize-size:], text[len(text)-size:])
	return windowOf(&padded)
}

// slot returns the window's index in a [filter]. It hashes only the last MinLength bytes, which every suffix has, and
// ignores their case.
func (w window) slot() uint64 {
	const goldenRatio, used = 0x9e3779b97f4a7c15, (1<<64 - 1<<(64-8*MinLength)) &^ caseBits
	return w.newer & used * goldenRatio >> (64 - slotBits)
}

// filter finds, in one pass, the places where a text may end with one of some suffixes, in any case. It compares a
// whole window before it branches, so a text that matches only in part takes no longer than any other.
type filter [1 << slotBits]struct {
	// A window matches if its bits in compared equal wanted.
	compared, wanted window
}

func newFilter(suffixes []string) *filter {
	f, matchesNothing := new(filter), window{newer: caseBit}
	for i := range f {
		f[i].wanted = matchesNothing
	}
	for _, suffix := range suffixes {
		w, compared := lastWindow([]byte(suffix)), lastWindow(bytes.Repeat([]byte{^byte(caseBit)}, len(suffix)))
		slot := &f[w.slot()]
		if slot.wanted != matchesNothing {
			// Of several suffixes in one slot, only the bits on which they agree are compared.
			compared.older &= slot.compared.older &^ (slot.wanted.older ^ w.older)
			compared.newer &= slot.compared.newer &^ (slot.wanted.newer ^ w.newer)
		}
		slot.compared, slot.wanted = compared, window{w.older & compared.older, w.newer & compared.newer}
	}
	return f
}

func (f *filter) matches(w window) bool {
	slot := &f[w.slot()]
	return (w.older&slot.compared.older^slot.wanted.older)|(w.newer&slot.compared.newer^slot.wanted.newer) == 0
}

// nextEnd returns the first index above after at which a suffix may end, or -1.
func (f *filter) nextEnd(text []byte, after int) int {
	for end := after + 1; end < min(windowSize, len(text)+1); end++ {
		if f.matches(lastWindow(text[:end])) {
			return end
		}
	}
	for start := max(after+1-windowSize, 0); start < len(text)-windowSize+1; start++ {
		if f.matches(windowOf((*[windowSize]byte)(text[start : start+windowSize]))) {
			return start + windowSize
		}
	}
	return -1
}
