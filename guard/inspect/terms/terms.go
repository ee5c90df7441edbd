// Package terms searches a text for thousands of words and phrases in one pass.
//
// It looks up a rolling hash of the most recent bytes in a table that fits in the processor's L1 cache. Unlike in
// an automaton such as Aho-Corasick, no step depends on the previous lookup, and the table is quick to build.
package terms

import (
	"encoding/binary"
	"strings"
	"unicode/utf8"
)

// Set holds search terms, each with a value. The zero value is an empty set.
type Set[V any] struct {
	// followers is a filter. For each hash of five bytes, it has a bit for each group of bytes that may come next.
	followers [1 << filterBits]uint8
	// heads is true for the hash of the first four bytes of each term.
	heads [1 << slotBits]bool
	// short and long are hash tables of linked entries. long is keyed by a term's first nine bytes, and short by the
	// first four of a term that is shorter than that.
	short, long [1 << slotBits]int32
	entries     []entry[V]
}

// NewSet returns an empty set with room for a number of terms. Growing a set step by step would leave three times its
// size as garbage, which an idle mcpm never collects.
func NewSet[V any](capacity int) *Set[V] { return &Set[V]{entries: make([]entry[V], 0, capacity)} }

// entry is a term and its value in one of a set's hash tables.
type entry[V any] struct {
	// An occurrence starts with the four bytes of head, and continues with the bytes of tail that mask selects. Both hold
	// bytes as the table called class maps them.
	head uint32
	// next is the index of the next entry in the same slot plus one, or 0 at the end of the list.
	next       int32
	tail, mask uint64
	term       term
	value      V
}

type term struct {
	text string
	// exact is true if the term is compared byte for byte.
	exact bool
	// startsWord and endsWord are true if the term needs a word boundary before it and after it.
	startsWord, endsWord bool
}

const (
	filterBits = 16
	slotBits   = 12
	// MinLength is the length of the shortest term that can be found, counting its word boundaries.
	MinLength = 4
	// windowSize is how many recent bytes the filter looks at: five that are hashed, and the one that follows.
	windowSize = 6
	// longTailMask selects the five bytes after a head, which complete the key of Set.long.
	longTailMask = 1<<40 - 1
	// blankHead is a head that consists only of separators.
	blankHead = 0x20202020
)

// class maps bytes that are treated alike to the same value: both cases of a letter, and a digit that can stand in
// for it. All word separators map to a space.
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

// followerBit assigns each byte to one of the eight groups that Set.followers uses.
var followerBit = func() (table [256]uint8) {
	for i := range table {
		table[i] = 1 << (class[i] % 7)
		if class[i] == ' ' {
			table[i] = 1 << 7
		}
	}
	return table
}()

// IsSeparator reports whether a byte separates words.
func IsSeparator(b byte) bool { return class[b] == ' ' }

// Add adds a term that matches whole words in any case, and reports whether it is long enough to be found.
//
// A space matches any run of separators, except within the first four bytes, where it matches exactly one. Other
// punctuation matches itself. A star at either end matches the rest of a word.
func (s *Set[V]) Add(words string, value V) bool {
	text, openStart := strings.CutPrefix(words, "*")
	text, openEnd := strings.CutSuffix(text, "*")
	return text != "" && s.add(term{
		text: text, startsWord: !openStart && !IsSeparator(text[0]), endsWord: !openEnd && !IsSeparator(text[len(text)-1]),
	}, value)
}

// AddExact is like [Set.Add], but the term matches only those exact bytes, and needs no word boundaries.
func (s *Set[V]) AddExact(text string, value V) bool {
	return s.add(term{text: text, exact: true}, value)
}

// add indexes a term by its key, which is the class of each of its bytes with a space for each word boundary. It
// returns false if the key is too short.
func (s *Set[V]) add(t term, value V) bool {
	key := make([]byte, 0, 64)
	if t.startsWord {
		key = append(key, ' ')
	}
	for i := range len(t.text) {
		key = append(key, class[t.text[i]])
	}
	if t.endsWord {
		key = append(key, ' ')
	}
	if len(key) < MinLength {
		return false
	}
	e := entry[V]{head: binary.BigEndian.Uint32(key), term: t, value: value}
	e.tail, e.mask = tailOf(key, MinLength, e.head)
	s.heads[slotOf(e.head, 0)] = true
	first := &s.short[slotOf(e.head, 0)]
	if e.mask&longTailMask == longTailMask && e.head != blankHead {
		first = &s.long[slotOf(e.head, e.tail)]
	}
	e.next, *first = *first, int32(len(s.entries)+1)
	s.entries = append(s.entries, e)
	s.addToFilter(key)
	return true
}

// addToFilter sets the bits in followers for every way in which an occurrence of key can start.
func (s *Set[V]) addToFilter(key []byte) {
	head := uint64(binary.BigEndian.Uint32(key)) << 8
	// The key has no fifth byte, so any character may follow it.
	if len(key) == MinLength {
		for _, b := range class {
			if utf8.RuneStart(b) {
				s.followers[filterOf(head|uint64(b))] = 0xFF
			}
		}
		return
	}
	next := uint8(0xFF)
	if len(key) >= windowSize {
		next = followerBit[key[5]]
	}
	// A space in a key matches a run of separators, so one more separator may follow it, here and in the case below.
	if key[4] == ' ' {
		next |= followerBit[' ']
	}
	s.followers[filterOf(head|uint64(key[4]))] |= next
	if key[3] == ' ' {
		s.followers[filterOf(head|' ')] |= followerBit[' '] | followerBit[key[4]]
	}
}

// filterOf hashes the last five bytes. The multiplier's low zero bits shift the older bytes out.
func filterOf(recent uint64) uint64 { return recent * (0x9E3779B97F << 24) >> (64 - filterBits) }

// slotOf hashes a head and the first five bytes of a tail to a slot of a set's tables.
func slotOf(head uint32, tail uint64) uint64 {
	return (tail<<24 ^ uint64(head)) * 0x9E3779B97F4A7C15 >> (64 - slotBits)
}

// tailOf packs the classes of up to eight bytes after a head, collapsing each run of separators. mask selects the
// bytes that were available.
func tailOf(text []byte, offset int, head uint32) (tail, mask uint64) {
	// Stop for a blank head, because searching for the end of a run of separators from each of its bytes would be
	// quadratic.
	if head == blankHead || offset < 0 || offset >= len(text) {
		return 0, 0
	}
	rest, last := text[offset:], byte(head)
	if len(rest) >= 8 {
		// Most tails contain no run of separators, and can be packed without a branch for each byte.
		c := func(i int) uint64 { return uint64(class[rest[i]]) << (8 * i) }
		if whole := c(0) | c(1) | c(2) | c(3) | c(4) | c(5) | c(6) | c(7); !hasSeparatorRun(last, whole) {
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

// hasSeparatorRun reports whether a tail has two adjacent separators, counting the byte before it.
func hasSeparatorRun(before byte, tail uint64) bool {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	pairs := (tail ^ ones*' ') | ((tail<<8 | uint64(before)) ^ ones*' ')
	return (pairs-ones)&^pairs&highBits != 0
}
