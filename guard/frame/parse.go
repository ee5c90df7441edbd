// Package frame reads and edits JSON-RPC messages in place, so that a message can be checked and then forwarded
// with its exact bytes. A frame is one line of the stdio transport.
//
// It does not use encoding/json or an MCP SDK, because they re-encode values, drop unknown fields and accept
// duplicate keys.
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
	// MaxDepth is how deeply arrays and objects may nest.
	MaxDepth = 1000
)

// These are the errors of [Parse].
var (
	ErrSyntax    = errors.New("it is not JSON")
	ErrDuplicate = errors.New("an object has the same key twice")
	ErrDepth     = fmt.Errorf("it is nested more than %d levels deep", MaxDepth)
)

// Parse checks that a line is one JSON value, and returns the value without the white space around it. It also
// refuses duplicate keys, which peers resolve in different ways, and nesting beyond [MaxDepth]. Its errors never
// quote the line.
func Parse(line []byte) (Value, error) { return new(parser).parse(line) }

// parser validates JSON. If texts is not nil, it also builds an [Index] of the long strings, and stores their decoded
// text in texts.
type parser struct {
	texts []byte
	index Index
	// minLength is the length of the shortest string that is indexed.
	minLength int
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

// checkValue validates the value that starts at b[i], and returns the offset of its end or of the error. The other
// check functions follow the same convention.
func (p *parser) checkValue(b []byte, i, depth int) (int, error) {
	switch byteAt(b, i) {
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
	if byteAt(b, i) == '}' {
		return i + 1, nil
	}
	var keys keySet
	for byteAt(b, i) == '"' {
		start := i
		i, err = checkString(b, i)
		if err != nil {
			return i, err
		}
		if !keys.add(b[start:i]) {
			return start, ErrDuplicate
		}
		i = skipSpace(b, i)
		if byteAt(b, i) != ':' {
			break
		}
		i, err = p.checkValue(b, skipSpace(b, i+1), depth)
		if err != nil {
			return i, err
		}
		i = skipSpace(b, i)
		if byteAt(b, i) == '}' {
			return i + 1, nil
		}
		if byteAt(b, i) != ',' {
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
	if byteAt(b, i) == ']' {
		return i + 1, nil
	}
	for {
		i, err = p.checkValue(b, i, depth)
		if err != nil {
			return i, err
		}
		i = skipSpace(b, i)
		if byteAt(b, i) == ']' {
			return i + 1, nil
		}
		if byteAt(b, i) != ',' {
			return i, ErrSyntax
		}
		i = skipSpace(b, i+1)
	}
}

func checkString(b []byte, i int) (int, error) {
	for i++; ; i += 2 {
		i = skipPlain(b, i)
		if byteAt(b, i) == '"' {
			return i + 1, nil
		}
		if byteAt(b, i) != '\\' {
			return i, ErrSyntax
		}
		if unescaped[byteAt(b, i+1)] == 0 { // Only \uXXXX remains as a valid escape.
			if codeUnit(b[i:]) < 0 {
				return i, ErrSyntax
			}
			i += 4
		}
	}
}

// skipPlain returns the offset of the next quote, backslash or control character. It tests eight bytes at a time.
func skipPlain(b []byte, i int) int {
	for ; i+8 <= len(b); i += 8 {
		if marks := specialBytes(binary.LittleEndian.Uint64(b[i:])); marks != 0 {
			return i + bits.TrailingZeros64(marks)/8
		}
	}
	for i < len(b) && b[i] >= ' ' && b[i] != '"' && b[i] != '\\' {
		i++
	}
	return i
}

// specialBytes sets the top bit of the first quote, backslash or control character in an eight-byte word. It may also
// mark later bytes.
func specialBytes(word uint64) uint64 {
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
	if byteAt(b, i) == '-' {
		i++
	}
	if byteAt(b, i) == '0' {
		i++
	} else {
		i, err = checkDigits(b, i)
		if err != nil {
			return i, err
		}
	}
	if byteAt(b, i) == '.' {
		i, err = checkDigits(b, i+1)
		if err != nil {
			return i, err
		}
	}
	if c := byteAt(b, i); c != 'e' && c != 'E' {
		return i, nil
	}
	i++
	if byteAt(b, i) == '+' || byteAt(b, i) == '-' {
		i++
	}
	return checkDigits(b, i)
}

func checkDigits(b []byte, start int) (int, error) {
	i := start
	for byteAt(b, i)-'0' <= 9 {
		i++
	}
	if i == start {
		return i, ErrSyntax
	}
	return i, nil
}

// byteAt returns b[i], or 0 past the end. Valid JSON never contains a 0.
func byteAt(b []byte, i int) byte {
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

// keySet holds the hashes of an object's keys. The first few go in an array, so that a small object needs no map. The
// seed is random, so a peer cannot make the hashes collide.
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
