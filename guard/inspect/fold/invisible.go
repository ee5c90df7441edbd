package fold

import (
	"bytes"
	"unicode/utf8"
)

// A Hiding is a part of the source that a person does not see as it is.
type Hiding struct {
	Way        Way
	Start, End int
}

// Way is a way to hide text.
type Way int

// The ways.
const (
	// Smuggled text is spelt in tag characters or variation selectors.
	Smuggled Way = iota
	// Concealed text is hidden or reordered by a control, or padded with zero-width characters.
	Concealed
)

const (
	tagBase   = 0xE0000
	cancelTag = 0xE007F
	blackFlag = "\U0001F3F4"
	// A flag names a country and a region of up to three characters.
	maxFlagTags = 5
	minTags     = 2
	// No script or emoji needs this many in a row.
	minSelectors = 4
	minPadding   = 12

	rightToLeftOverride = 0x202E
)

// invisibles reads a run of characters that have no shape, and writes what it spells, if anything.
func (f *Folder) invisibles(r *round, src []byte, start int) int {
	var tags, selectors, others int
	var last rune
	before, end, reordered := len(r.out), start, false
	for end < len(src) {
		c, size := utf8.DecodeRune(src[end:])
		if size == 1 || f.cache.fold(c).size != 0 {
			break
		}
		switch {
		case c >= tagBase+' ' && c < cancelTag:
			r.out, tags = append(r.out, byte(c-tagBase)), tags+1
		case c >= 0xFE00 && c <= 0xFE0F:
			selectors += changed(c, last)
		case c >= 0xE0100 && c <= 0xE01EF: // the selectors after the first sixteen, a byte each
			r.out, selectors = append(r.out, byte(c-0xE0100+16)), selectors+1
		default:
			others++
			reordered = reordered || c == rightToLeftOverride
		}
		last, end = c, end+size
	}
	if isFlag(src[:start], tags, last) {
		tags = 0
	}
	// A table of characters may hold a stray tag, but a message takes several.
	f.tags += tags
	if tags > 0 && f.tags >= minTags || selectors >= minSelectors {
		f.hide(Smuggled, start, end)
		r.again = true
		return end - start
	}
	if reordered || tags > 0 || others >= minPadding {
		f.hide(Concealed, start, end)
	}
	r.out = r.out[:before]
	return end - start
}

func isFlag(before []byte, tags int, last rune) bool {
	return last == cancelTag && tags <= maxFlagTags && bytes.HasSuffix(before, []byte(blackFlag))
}

// changed is 0 for a repeated selector, which careless emoji pickers leave behind.
func changed(c, last rune) int {
	if c == last {
		return 0
	}
	return 1
}

// hide notes a place. After the first round it was spelt as an escape, which a person can see.
func (f *Folder) hide(way Way, start, end int) {
	if f.used == 0 {
		f.Hidden = append(f.Hidden, Hiding{way, start, end})
	}
}
