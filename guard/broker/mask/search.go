package mask

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	// windowSize is how many bytes the search looks at in one step, unless a form is shorter.
	windowSize = 8
	// filterSize fits the fastest cache, and lets few windows match by chance.
	filterSize = 1 << 14
	// minReach keeps the length of a short value, which its placeholder does not tell, from affecting a [Stream].
	minReach = 1 << 10
)

// Forms holds the ways in which a reply may spell some values.
type Forms struct {
	// all is sorted with the longest last.
	all []form
	// filter is true at the slot of each window that ends a form or its head, so that one pass finds them all.
	filter [filterSize]bool
	// key is random, so that a window which matches by chance says nothing about a value.
	key uint64
	// ignored has the bits of a window that do not count: the case, and the bytes that the shortest form lacks.
	ignored uint64
	// reach is the most bytes that a value can take up in a reply.
	reach int
	// hasDelimiter is true if a value contains a byte that [isDelimiter] accepts.
	hasDelimiter bool
}

// Join returns the forms of several values.
func Join(several ...*Forms) *Forms {
	var all []form
	for _, forms := range several {
		all = append(all, forms.all...)
	}
	return newForms(all, slices.ContainsFunc(several, func(forms *Forms) bool { return forms.hasDelimiter }))
}

func newForms(all []form, hasDelimiter bool) *Forms {
	slices.SortStableFunc(all, func(a, b form) int {
		return cmp.Or(cmp.Compare(len(a.text), len(b.text)), cmp.Compare(a.text, b.text))
	})
	var key [8]byte
	rand.Read(key[:])
	f := &Forms{
		all: slices.CompactFunc(all, func(a, b form) bool { return a.text == b.text }),
		key: binary.LittleEndian.Uint64(key[:]) | 1, ignored: caseBit * 0x0101010101010101,
		reach: minReach, hasDelimiter: hasDelimiter,
	}
	for _, form := range f.all {
		f.ignored |= ^uint64(0) << (8 * min(len(form.text), windowSize))
		f.reach = max(f.reach, len(form.text)*len(`\u0000`))
	}
	for _, form := range f.all {
		for _, text := range []string{form.text, form.text[:cmp.Or(form.head, len(form.text))]} {
			f.filter[slotOf(lastWindow([]byte(text))|f.ignored, f.key)] = true
		}
	}
	return f
}

// lastWindow returns the last bytes of a text, with the very last in the lowest bits.
func lastWindow(text []byte) (window uint64) {
	for _, b := range text[max(len(text)-windowSize, 0):] {
		window = window<<8 | uint64(b)
	}
	return window
}

func slotOf(window, key uint64) uint64 {
	high, low := bits.Mul64(window, key)
	return (high ^ low) % filterSize
}

// Text returns a text with each value hidden.
func (f *Forms) Text(text string) string { return string(f.hide([]byte(text), new([]byte))) }

// span is a part of a text that must be hidden.
type span struct {
	start, end int
	// placeholder is what the span is overwritten with. If it is empty, the span is filled with "x".
	placeholder string
}

// hide returns text itself if it holds no value, and otherwise a masked copy. It keeps its working memory in scratch.
func (f *Forms) hide(text []byte, scratch *[]byte) []byte {
	var spans []span
	*scratch = unescape((*scratch)[:0], text)
	if len(*scratch) < len(text) {
		spans = escapedSpans(text, f.find(*scratch))
	}
	// The text is also searched as it is, since a "%" or a backslash before a value would swallow its start.
	if spans = append(spans, f.find(text)...); spans == nil {
		return text
	}
	masked := bytes.Clone(text)
	for _, s := range spans {
		for i := s.start; i < s.end; i++ {
			masked[i] = 'x'
		}
	}
	for _, s := range spans {
		copy(masked[s.start:], s.placeholder)
	}
	return masked
}

// find returns the spans of the whole and the cut values in a text.
func (f *Forms) find(text []byte) (spans []span) {
	for end := f.nextEnd(text, 0); end >= 0; end = f.nextEnd(text, end) {
		for i := range f.all {
			form := &f.all[i]
			if endsWith(text[:end], form.text) {
				spans = append(spans, span{end - len(form.text), end, form.placeholder})
			}
			spans = f.appendCut(spans, form, text, end)
		}
	}
	return spans
}

// nextEnd returns the first index above after at which a form or its head may end, or -1.
func (f *Forms) nextEnd(text []byte, after int) int {
	window, filter, ignored, key := lastWindow(text[:after]), &f.filter, f.ignored, f.key
	for i, b := range text[after:] {
		if window = window<<8 | uint64(b); filter[slotOf(window|ignored, key)] {
			return after + i + 1
		}
	}
	return -1
}

// endsWith reports whether a text ends with a folded suffix, in any case. Its time tells only whether the last
// MinLength bytes all agree.
func endsWith(text []byte, suffix string) bool {
	if len(text) < len(suffix) {
		return false
	}
	text, last := text[len(text)-len(suffix):], len(suffix)-MinLength
	return isFoldOf(suffix[last:], text[last:]) && isFoldOf(suffix, text)
}

// isFoldOf compares two texts of one length in constant time.
func isFoldOf(folded string, text []byte) bool {
	var difference byte
	for i, b := range text {
		difference |= (b | caseBit) ^ folded[i]
	}
	return difference == 0
}
