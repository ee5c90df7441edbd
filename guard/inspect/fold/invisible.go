package fold

import (
	"bytes"
	"unicode/utf8"
)

// HiddenSpan is a part of the source that a human reader does not see as it really is.
type HiddenSpan struct {
	Technique  Technique
	Start, End int
}

// Technique is a way of hiding text.
type Technique int

// The techniques that are detected.
const (
	// Smuggled text is encoded in tag characters or variation selectors.
	Smuggled Technique = iota
	// Concealed text is hidden or reordered by a control character, or padded with zero-width characters.
	Concealed
)

const (
	// tagBase is the first Unicode tag character. Tags are invisible copies of ASCII characters.
	tagBase   = 0xE0000
	cancelTag = 0xE007F
	blackFlag = "\U0001F3F4"
	// A flag emoji's tags name a country and a region of up to three characters.
	maxFlagTags = 5
	// minTags is the fewest tags in a text that count as a hidden message.
	minTags = 2
	// No script or emoji needs this many variation selectors, or other invisible characters, in a row.
	minSelectors = 4
	minPadding   = 12

	rightToLeftOverride = 0x202E
)

// foldInvisible consumes the run of invisible characters at src[start:], and appends the text that they encode, if any,
// to r.out. It returns the number of bytes consumed.
func (f *Folder) foldInvisible(r *round, src []byte, start int) int {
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
			selectors += countUnlessRepeated(c, last)
		// These are the variation selectors after the first sixteen. Each encodes one byte.
		case c >= 0xE0100 && c <= 0xE01EF:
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
	// One stray tag can occur in a table of characters, but a hidden message needs several.
	f.tagCount += tags
	if tags > 0 && f.tagCount >= minTags || selectors >= minSelectors {
		f.recordHidden(Smuggled, start, end)
		r.needsAnotherRound = true
		return end - start
	}
	if reordered || tags > 0 || others >= minPadding {
		f.recordHidden(Concealed, start, end)
	}
	r.out = r.out[:before]
	return end - start
}

// isFlag reports whether a run of tags, whose final character is last, completes a flag emoji such as Scotland's.
func isFlag(before []byte, tags int, last rune) bool {
	return last == cancelTag && tags <= maxFlagTags && bytes.HasSuffix(before, []byte(blackFlag))
}

// countUnlessRepeated returns 1, or 0 for a repeated selector, which some emoji pickers leave behind.
func countUnlessRepeated(c, last rune) int {
	if c == last {
		return 0
	}
	return 1
}

// recordHidden records a hidden span, but only in the first round of decoding. In later rounds, an invisible character
// comes from an escape such as \u200b, which a human can see.
func (f *Folder) recordHidden(technique Technique, start, end int) {
	if f.roundsUsed == 0 {
		f.Hidden = append(f.Hidden, HiddenSpan{technique, start, end})
	}
}
