// Package frame reads JSON-RPC frames where they lie, so that a frame can be
// judged and then forwarded, or edited, without being written anew.
package frame

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/maphash"
	"math/bits"
	"slices"
)

const (
	// MaxSize is the length of the longest frame, without its line feed.
	MaxSize = 64 << 20
	// MaxDepth is how far arrays and objects may nest.
	MaxDepth = 1000
)

// The reasons for which [Parse] refuses a line.
var (
	ErrSyntax    = errors.New("it is not JSON")
	ErrDuplicate = errors.New("an object has the same key twice")
	ErrDepth     = fmt.Errorf("it is nested more than %d levels deep", MaxDepth)
)

// Parse checks that a line is one JSON value, and returns it without the space
// around it. It also refuses duplicate keys, which peers settle in different
// ways, and nesting beyond [MaxDepth]. No error quotes the line.
func Parse(line []byte) (Value, error) { return new(parser).parse(line) }

// A parser fills an index if it has room for the texts of a line's strings.
type parser struct {
	texts []byte
	index Index
	// shortest is the length below which a string is left out of the index.
	shortest int
}

func (p *parser) parse(line []byte) (Value, error) {
	start := skipSpace(line, 0)
	end, err := p.checkValue(line, start, 0)
	if err == nil && skipSpace(line, end) < len(line) {
		err = ErrSyntax
	}
	if err != nil {
		return nil, fmt.Errorf("%w (at byte %d)", err, end)
	}
	return line[start:end], nil
}

// checkValue, like the other checks, returns where the value at i ends or where it goes wrong.
func (p *parser) checkValue(b []byte, i, depth int) (int, error) {
	switch at(b, i) {
	case '"':
		if p.texts != nil {
			return p.indexString(b, i)
		}
		return checkString(b, i)
	case '{':
		return p.checkObject(b, i, depth+1)
	case '[':
		return p.checkArray(b, i, depth+1)
	case 't':
		return checkWord(b, i, "true")
	case 'f':
		return checkWord(b, i, "false")
	case 'n':
		return checkWord(b, i, "null")
	}
	return checkNumber(b, i)
}

func (p *parser) checkObject(b []byte, i, depth int) (_ int, err error) {
	if depth > MaxDepth {
		return i, ErrDepth
	}
	i = skipSpace(b, i+1)
	if at(b, i) == '}' {
		return i + 1, nil
	}
	var keys keySet
	for at(b, i) == '"' {
		start := i
		i, err = checkString(b, i)
		if err != nil {
			return i, err
		}
		if !keys.add(b[start:i]) {
			return start, ErrDuplicate
		}
		i = skipSpace(b, i)
		if at(b, i) != ':' {
			break
		}
		i, err = p.checkValue(b, skipSpace(b, i+1), depth)
		if err != nil {
			return i, err
		}
		i = skipSpace(b, i)
		if at(b, i) == '}' {
			return i + 1, nil
		}
		if at(b, i) != ',' {
			break
		}
		i = skipSpace(b, i+1)
	}
	return i, ErrSyntax
}

func (p *parser) checkArray(b []byte, i, depth int) (_ int, err error) {
	if depth > MaxDepth {
		return i, ErrDepth
	}
	i = skipSpace(b, i+1)
	if at(b, i) == ']' {
		return i + 1, nil
	}
	for {
		i, err = p.checkValue(b, i, depth)
		if err != nil {
			return i, err
		}
		i = skipSpace(b, i)
		if at(b, i) == ']' {
			return i + 1, nil
		}
		if at(b, i) != ',' {
			return i, ErrSyntax
		}
		i = skipSpace(b, i+1)
	}
}

func checkString(b []byte, i int) (int, error) {
	for i++; ; i += 2 {
		i = skipPlain(b, i)
		if at(b, i) == '"' {
			return i + 1, nil
		}
		if at(b, i) != '\\' {
			return i, ErrSyntax
		}
		if unescaped[at(b, i+1)] == 0 {
			if codeUnit(b[i:]) < 0 {
				return i, ErrSyntax
			}
			i += 4
		}
	}
}

// skipPlain finds the next quote, backslash or control character, eight bytes at a time.
func skipPlain(b []byte, i int) int {
	for ; i+8 <= len(b); i += 8 {
		if marks := marksIn(binary.LittleEndian.Uint64(b[i:])); marks != 0 {
			return i + bits.TrailingZeros64(marks)/8
		}
	}
	for i < len(b) && b[i] >= ' ' && b[i] != '"' && b[i] != '\\' {
		i++
	}
	return i
}

// marksIn sets the top bit of a word's first quote, backslash or control character. A borrow can mark later bytes too.
func marksIn(word uint64) uint64 {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	return ((word - ones*' ') | (word ^ ones*'"' - ones) | (word ^ ones*'\\' - ones)) &^ word & highs
}

func checkWord(b []byte, i int, word string) (int, error) {
	if !bytes.HasPrefix(b[i:], []byte(word)) {
		return i, ErrSyntax
	}
	return i + len(word), nil
}

func checkNumber(b []byte, i int) (_ int, err error) {
	if at(b, i) == '-' {
		i++
	}
	if at(b, i) == '0' {
		i++
	} else if i, err = checkDigits(b, i); err != nil {
		return i, err
	}
	if at(b, i) == '.' {
		i, err = checkDigits(b, i+1)
		if err != nil {
			return i, err
		}
	}
	if at(b, i)|0x20 != 'e' {
		return i, nil
	}
	i++
	if at(b, i) == '+' || at(b, i) == '-' {
		i++
	}
	return checkDigits(b, i)
}

func checkDigits(b []byte, start int) (int, error) {
	i := start
	for at(b, i)-'0' <= 9 {
		i++
	}
	if i == start {
		return i, ErrSyntax
	}
	return i, nil
}

// at is 0 past the end, which no JSON holds.
func at(b []byte, i int) byte {
	if i < len(b) {
		return b[i]
	}
	return 0
}

func skipSpace(b []byte, i int) int {
	for i < len(b) && b[i] <= ' ' && (b[i] == ' ' || b[i] == '\t' || b[i] == '\r' || b[i] == '\n') {
		i++
	}
	return i
}

var seed = maphash.MakeSeed()

// keySet holds an object's keys as hashes, which no peer can make collide without the seed.
type keySet struct {
	count int
	few   [16]uint64
	many  map[uint64]struct{}
}

func (s *keySet) add(key Value) (added bool) {
	hash := maphash.Bytes(seed, key.content())
	if slices.Contains(s.few[:s.count], hash) {
		return false
	}
	if s.count < len(s.few) {
		s.few[s.count] = hash
		s.count++
		return true
	}
	if s.many == nil {
		s.many = map[uint64]struct{}{}
	}
	before := len(s.many)
	s.many[hash] = struct{}{}
	return len(s.many) > before
}
