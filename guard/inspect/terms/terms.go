// Package terms finds any of thousands of words and phrases in one pass.
//
// A rolling hash of the last bytes is looked up in a table that fits the
// processor's first cache. No step waits for the lookup before it, as it would
// in an automaton, and the table is quick to build.
package terms

import (
	"encoding/binary"
	"strings"
	"unicode/utf8"
)

// A Set is terms, each with a value. The zero value is empty.
type Set[V any] struct {
	// followers has, for each hash of five bytes, a bit for each byte that may come next.
	followers [1 << filterBits]uint8
	// heads is true for the hashes of the first four bytes of the terms.
	heads [1 << slotBits]bool
	// short and long lead to the entries that begin alike: in four bytes, or in nine if they have so many.
	short, long [1 << slotBits]int32
	entries     []entry[V]
}

type entry[V any] struct {
	// An occurrence begins with head, and goes on with the bytes of tail that mask selects.
	head       uint32
	next       int32
	tail, mask uint64
	term       term
	value      V
}

type term struct {
	text string
	// exact terms are compared byte for byte.
	exact bool
	// opens and closes say that a word must begin and end with the term.
	opens, closes bool
}

const (
	filterBits = 16
	slotBits   = 12
	// MinLength is the length of the shortest term, counting its word boundaries.
	MinLength = 4
	window    = 6
	longTail  = 1<<40 - 1
	// blank is a head of separators alone.
	blank = 0x20202020
)

// class is the same for bytes that are read alike: a letter's two cases and the
// digit that stands in for it; and, as a space, all that separates words.
var class = func() (table [256]byte) {
	for i := range table {
		switch b := byte(i); {
		case b >= 0x80 || b-'0' < 10:
			table[i] = b
		case (b|0x20)-'a' < 26:
			table[i] = b | 0x20
		default:
			table[i] = ' '
		}
	}
	for pair := range strings.FieldsSeq("0o 1i li Li 3e 4a 5s 7t") {
		table[pair[0]] = pair[1]
	}
	return table
}()

// followerBit sorts the classes into eight groups.
var followerBit = func() (table [256]uint8) {
	for i := range table {
		table[i] = 1 << (class[i] % 7)
		if class[i] == ' ' {
			table[i] = 1 << 7
		}
	}
	return table
}()

// Separates reports whether a byte stands between words.
func Separates(b byte) bool { return class[b] == ' ' }

// Add adds whole words, in any case. A space stands for any separators, other
// punctuation for itself, and a star at either end for the rest of a word.
// Within the first four bytes, a space stands for just one separator.
// It reports whether the term is long enough to be found.
func (s *Set[V]) Add(words string, value V) bool {
	text, openStart := strings.CutPrefix(words, "*")
	text, openEnd := strings.CutSuffix(text, "*")
	return text != "" && s.add(term{
		text: text, opens: !openStart && !Separates(text[0]), closes: !openEnd && !Separates(text[len(text)-1]),
	}, value)
}

// AddExact is [Set.Add] for bytes that are found anywhere, just as they are.
func (s *Set[V]) AddExact(text string, value V) bool {
	return s.add(term{text: text, exact: true}, value)
}

func (s *Set[V]) add(t term, value V) bool {
	key := make([]byte, 0, 64)
	if t.opens {
		key = append(key, ' ')
	}
	for i := range len(t.text) {
		key = append(key, class[t.text[i]])
	}
	if t.closes {
		key = append(key, ' ')
	}
	if len(key) < MinLength {
		return false
	}
	e := entry[V]{head: binary.BigEndian.Uint32(key), term: t, value: value}
	e.tail, e.mask = tailOf(key, MinLength, e.head)
	s.heads[slotOf(e.head, 0)] = true
	first := &s.short[slotOf(e.head, 0)]
	if e.mask&longTail == longTail && e.head != blank {
		first = &s.long[slotOf(e.head, e.tail)]
	}
	e.next, *first = *first, int32(len(s.entries)+1)
	s.entries = append(s.entries, e)
	s.admit(key)
	return true
}

// admit lets the filter pass the ways in which a key can begin.
func (s *Set[V]) admit(key []byte) {
	head := uint64(binary.BigEndian.Uint32(key)) << 8
	if len(key) == MinLength {
		for _, b := range class {
			if utf8.RuneStart(b) {
				s.followers[filterOf(head|uint64(b))] = 0xFF
			}
		}
		return
	}
	next := uint8(0xFF)
	if len(key) >= window {
		next = followerBit[key[5]]
	}
	if key[4] == ' ' {
		next |= followerBit[' ']
	}
	s.followers[filterOf(head|uint64(key[4]))] |= next
	if key[3] == ' ' {
		s.followers[filterOf(head|' ')] |= followerBit[' '] | followerBit[key[4]]
	}
}

// filterOf hashes the last five bytes; the multiplier's low zeros push out the rest.
func filterOf(recent uint64) uint64 { return recent * (0x9E3779B97F << 24) >> (64 - filterBits) }

func slotOf(head uint32, tail uint64) uint64 {
	return (tail<<24 ^ uint64(head)) * 0x9E3779B97F4A7C15 >> (64 - slotBits)
}

// tailOf packs the classes of the bytes after a head, with each run of separators as one, and says how many there were.
func tailOf(text []byte, at int, head uint32) (tail, mask uint64) {
	// Inside a run of separators, looking for its end from every byte would take quadratic time.
	if head == blank || at < 0 || at >= len(text) {
		return 0, 0
	}
	rest, last := text[at:], byte(head)
	if len(rest) >= 8 {
		// Most tails have no run, and then need no branch for each byte.
		c := func(i int) uint64 { return uint64(class[rest[i]]) << (8 * i) }
		if whole := c(0) | c(1) | c(2) | c(3) | c(4) | c(5) | c(6) | c(7); !hasRun(last, whole) {
			return whole, 1<<64 - 1
		}
	}
	shift := uint(0)
	for _, b := range rest {
		c := class[b]
		if c == ' ' && last == ' ' {
			continue
		}
		tail, last, shift = tail|uint64(c)<<(shift&63), c, shift+8
		if shift == 64 {
			break
		}
	}
	return tail, 1<<shift - 1
}

// hasRun reports whether two separators meet in a tail, or at its start.
func hasRun(before byte, tail uint64) bool {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	pairs := (tail ^ ones*' ') | ((tail<<8 | uint64(before)) ^ ones*' ')
	return (pairs-ones)&^pairs&tops != 0
}
