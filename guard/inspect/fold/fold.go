// Package fold normalises text to the form in which a model understands it. It decodes escapes, replaces look-alike
// letters with the letters that they imitate, and removes invisible characters. ASCII keeps its case, and every
// offset can be mapped back to the source.
package fold

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"sort"
	"unicode/utf8"
)

// MaxRounds is how many nested layers of escapes are decoded.
const MaxRounds = 6

// Folder normalises (folds) one text at a time, and reuses its memory for the next.
type Folder struct {
	// Hidden lists the parts of the source that are hidden from a human reader.
	Hidden []HiddenSpan
	// Unfinished is true if escapes remained after [MaxRounds].
	Unfinished bool

	rounds     [MaxRounds]round
	roundsUsed int
	// tagCount counts the Unicode tag characters in the text so far, apart from those in flag emojis.
	tagCount int
	cache    runeCache
}

// round is one pass over the output of the previous round.
type round struct {
	out     []byte
	changes []change
	// needsAnotherRound is true if the output may contain new escapes, so that another round is needed.
	needsAnotherRound bool
}

// change records a replacement that changed the text's length, so that offsets can be mapped back. The round's input
// from src to srcEnd became its output from out to outEnd.
type change struct{ out, outEnd, src, srcEnd int32 }

// isSpecial is 1 for each byte that may start an escape, a control sequence or a non-ASCII character.
var isSpecial = func() (table [256]uint8) {
	for b := range table {
		if b >= utf8.RuneSelf || b == '%' || b == '\\' || b == '&' || b == escape || b < '\t' {
			table[b] = 1
		}
	}
	return table
}()

// String folds a short text.
func (f *Folder) String(s string) string { return string(f.Fold([]byte(s))) }

// Fold returns the folded text. The result is valid until the next call, and may be src itself.
func (f *Folder) Fold(src []byte) []byte {
	f.Hidden, f.Unfinished, f.roundsUsed, f.tagCount = f.Hidden[:0], false, 0, 0
	if plainPrefixLength(src) == len(src) {
		return src
	}
	for f.roundsUsed < MaxRounds {
		r := &f.rounds[f.roundsUsed]
		f.runRound(r, src)
		f.roundsUsed++
		src = r.out
		if !r.needsAnotherRound {
			return src
		}
	}
	f.Unfinished = true
	return src
}

// plainPrefixLength returns the number of bytes before the first special byte.
func plainPrefixLength(text []byte) int {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	rest := text
	for ; len(rest) >= 8; rest = rest[8:] {
		// Test eight bytes at once. A special byte has its top bit set, or causes a borrow in one of the subtractions.
		word := binary.LittleEndian.Uint64(rest)
		found := word | (word - '\t'*ones) | (word ^ '%'*ones - ones) | (word ^ '&'*ones - ones) |
			(word ^ '\\'*ones - ones) | (word ^ escape*ones - ones)
		found &= highBits
		if found != 0 {
			return len(text) - len(rest) + bits.TrailingZeros64(found)/8
		}
	}
	for len(rest) > 0 && isSpecial[rest[0]] == 0 {
		rest = rest[1:]
	}
	return len(text) - len(rest)
}

// runRound folds src once, into r.out.
func (f *Folder) runRound(r *round, src []byte) {
	r.out, r.changes, r.needsAnotherRound = r.out[:0], r.changes[:0], false
	for offset := 0; offset < len(src); {
		if isSpecial[src[offset]] == 0 {
			plain := plainPrefixLength(src[offset:])
			r.out = append(r.out, src[offset:offset+plain]...)
			offset += plain
			continue
		}
		before := len(r.out)
		size := f.replace(r, src, offset)
		if len(r.out)-before != size {
			r.changes = append(r.changes, change{int32(before), int32(len(r.out)), int32(offset), int32(offset + size)})
		}
		offset += size
	}
}

// replace appends the folded form of the special sequence at src[offset], and returns the number of bytes consumed.
func (f *Folder) replace(r *round, src []byte, offset int) int {
	switch b := src[offset]; {
	case b == escape:
		size, conceals := terminalEscape(src[offset:])
		if conceals {
			f.recordHidden(Concealed, offset, offset+size)
		}
		return size
	case b < '\t':
		return 1
	case b < utf8.RuneSelf:
		return r.unescape(src[offset:])
	}
	c, size := utf8.DecodeRune(src[offset:])
	if size == 1 {
		r.out = append(r.out, src[offset])
		return 1
	}
	folded := f.cache.fold(c)
	if folded.size == 0 {
		return f.foldInvisible(r, src, offset)
	}
	// In scripts without spaces, a Latin word touches its neighbours, so add the word boundaries.
	isCJK := c >= firstCJK && folded.text[0] >= utf8.RuneSelf
	if isCJK && len(r.out) > 0 && isAlphanumeric(r.out[len(r.out)-1]) {
		r.out = append(r.out, ' ')
	}
	r.out = append(r.out, folded.text[:folded.size]...)
	if isCJK && offset+size < len(src) && isAlphanumeric(src[offset+size]) {
		r.out = append(r.out, ' ')
	}
	return size
}

// SourceRange maps a range of the folded text back to the source.
func (f *Folder) SourceRange(start, end int) (int, int) {
	for i := range slices.Backward(f.rounds[:f.roundsUsed]) {
		start, _ = f.rounds[i].sourceRange(start)
		_, end = f.rounds[i].sourceRange(end - 1)
	}
	return start, end
}

// sourceRange returns the range of the round's input that produced the output byte at offset.
func (r *round) sourceRange(offset int) (start, end int) {
	i := sort.Search(len(r.changes), func(i int) bool { return int(r.changes[i].out) > offset }) - 1
	if i < 0 {
		return offset, offset + 1
	}
	c := r.changes[i]
	if offset < int(c.outEnd) {
		return int(c.src), int(c.srcEnd)
	}
	offset += int(c.srcEnd - c.outEnd)
	return offset, offset + 1
}

func isAlphanumeric(b byte) bool { return (b|0x20)-'a' < 26 || b-'0' < 10 }
