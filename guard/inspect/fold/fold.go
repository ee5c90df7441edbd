// Package fold rewrites text as a model would understand it: escapes are
// resolved, look-alike letters become the letters that they imitate, and what
// is invisible goes. ASCII keeps its case, and every offset can be traced back.
package fold

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"sort"
	"unicode/utf8"
)

// MaxRounds is how many layers of escapes are resolved.
const MaxRounds = 6

// A Folder holds one folded text, and reuses its memory for the next.
type Folder struct {
	// Hidden lists the places where the source hides something from a person.
	Hidden []Hiding
	// Unfinished is set if escapes were left after [MaxRounds].
	Unfinished bool

	rounds [MaxRounds]round
	used   int
	tags   int
	cache  runeCache
}

// A round is one pass over the output of the round before.
type round struct {
	out     []byte
	changes []change
	// again is set if the output may hold escapes that the input did not.
	again bool
}

// A change is a replacement of another length.
type change struct{ out, outEnd, src, srcEnd int32 }

var special = func() (table [256]uint8) {
	for b := range table {
		if b >= utf8.RuneSelf || b == '%' || b == '\\' || b == '&' || b == escape || b < '\t' {
			table[b] = 1
		}
	}
	return table
}()

// String folds a short text.
func (f *Folder) String(s string) string { return string(f.Fold([]byte(s))) }

// Fold returns the folded text, which is valid until the next call and may be src itself.
func (f *Folder) Fold(src []byte) []byte {
	f.Hidden, f.Unfinished, f.used, f.tags = f.Hidden[:0], false, 0, 0
	if plainPrefix(src) == len(src) {
		return src
	}
	for f.used < MaxRounds {
		r := &f.rounds[f.used]
		f.run(r, src)
		f.used++
		src = r.out
		if !r.again {
			return src
		}
	}
	f.Unfinished = true
	return src
}

func plainPrefix(text []byte) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	rest := text
	for ; len(rest) >= 8; rest = rest[8:] {
		// Eight bytes at once: a special one borrows in one of the subtractions, or has its top bit set.
		w := binary.LittleEndian.Uint64(rest)
		found := w | (w - '\t'*ones) | (w ^ '%'*ones - ones) | (w ^ '&'*ones - ones) | (w ^ '\\'*ones - ones) |
			(w ^ escape*ones - ones)
		found &= tops
		if found != 0 {
			return len(text) - len(rest) + bits.TrailingZeros64(found)/8
		}
	}
	for len(rest) > 0 && special[rest[0]] == 0 {
		rest = rest[1:]
	}
	return len(text) - len(rest)
}

func (f *Folder) run(r *round, src []byte) {
	r.out, r.changes, r.again = r.out[:0], r.changes[:0], false
	for at := 0; at < len(src); {
		if special[src[at]] == 0 {
			plain := plainPrefix(src[at:])
			r.out = append(r.out, src[at:at+plain]...)
			at += plain
			continue
		}
		before := len(r.out)
		size := f.replace(r, src, at)
		if len(r.out)-before != size {
			r.changes = append(r.changes, change{int32(before), int32(len(r.out)), int32(at), int32(at + size)})
		}
		at += size
	}
}

// replace writes what the special character at src[at] begins, and returns how much that took.
func (f *Folder) replace(r *round, src []byte, at int) int {
	switch b := src[at]; {
	case b == escape:
		size, conceals := terminalEscape(src[at:])
		if conceals {
			f.hide(Concealed, at, at+size)
		}
		return size
	case b < '\t':
		return 1
	case b < utf8.RuneSelf:
		return r.unescape(src[at:])
	}
	c, size := utf8.DecodeRune(src[at:])
	if size == 1 {
		r.out = append(r.out, src[at])
		return 1
	}
	folded := f.cache.fold(c)
	if folded.size == 0 {
		return f.invisibles(r, src, at)
	}
	// Scripts without spaces run straight into Latin words, which need their boundaries.
	wide := c >= firstWide && folded.text[0] >= utf8.RuneSelf
	if wide && len(r.out) > 0 && isAlphanumeric(r.out[len(r.out)-1]) {
		r.out = append(r.out, ' ')
	}
	r.out = append(r.out, folded.text[:folded.size]...)
	if wide && at+size < len(src) && isAlphanumeric(src[at+size]) {
		r.out = append(r.out, ' ')
	}
	return size
}

// Source returns the part of the source that a part of the folded text came from.
func (f *Folder) Source(start, end int) (int, int) {
	for i := range slices.Backward(f.rounds[:f.used]) {
		start, _ = f.rounds[i].source(start)
		_, end = f.rounds[i].source(end - 1)
	}
	return start, end
}

func (r *round) source(at int) (start, end int) {
	i := sort.Search(len(r.changes), func(i int) bool { return int(r.changes[i].out) > at }) - 1
	if i < 0 {
		return at, at + 1
	}
	c := r.changes[i]
	if at < int(c.outEnd) {
		return int(c.src), int(c.srcEnd)
	}
	at += int(c.srcEnd - c.outEnd)
	return at, at + 1
}

func isAlphanumeric(b byte) bool { return (b|0x20)-'a' < 26 || b-'0' < 10 }
