package frame

import (
	"bytes"
	"iter"
)

// Value is one valid JSON value: a slice of the line that [Parse] accepted. Nil stands for no value.
type Value []byte

// Kind is the type of a value.
type Kind int

// The kinds.
const (
	Invalid Kind = iota
	Null
	Bool
	Number
	String
	Array
	Object
)

// Kind is [Invalid] for no value.
func (v Value) Kind() Kind {
	switch at(v, 0) {
	case 0:
		return Invalid
	case 'n':
		return Null
	case 't', 'f':
		return Bool
	case '"':
		return String
	case '[':
		return Array
	case '{':
		return Object
	}
	return Number
}

// Get returns the member with exactly that key; nil if there is none, or v is no object.
func (v Value) Get(key string) Value {
	for name, member := range v.Members() {
		if name.Is(key) {
			return member
		}
	}
	return nil
}

// Pick is [Value.Get] for several keys in one pass, where a decision rests on them. It
// reports false if one of them also stands in another case, since some peers would read that.
func (v Value) Pick(keys []string, members []Value) (plain bool) {
	return noIndex.Pick(v, keys, members)
}

// Pick is [Value.Pick] for a value of the indexed line.
func (x Index) Pick(v Value, keys []string, members []Value) (plain bool) {
	plain = true
	for name, member := range x.members(v) {
		text := name.content()
		for i, key := range keys {
			if string(text) == key {
				members[i] = member
			} else if len(text) >= len(key) && bytes.EqualFold(text, []byte(key)) {
				plain = false
			}
		}
	}
	return plain
}

// Members yields an object's keys and values, and nothing for any other kind.
func (v Value) Members() iter.Seq2[Value, Value] { return noIndex.members(v) }

func (x Index) members(v Value) iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		if v.Kind() != Object {
			return
		}
		for i := skipSpace(v, 1); at(v, i) == '"'; {
			keyEnd := x.endOfString(v, i)
			start := skipPunctuation(v, keyEnd)
			end := x.endOfValue(v, start)
			if !yield(v[i:keyEnd], v[start:end]) {
				return
			}
			i = skipPunctuation(v, end)
		}
	}
}

// Elements yields an array's elements, and nothing for any other kind.
func (v Value) Elements() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.Kind() != Array {
			return
		}
		for i := skipSpace(v, 1); i < len(v)-1; {
			end := noIndex.endOfValue(v, i)
			if !yield(v[i:end]) {
				return
			}
			i = skipPunctuation(v, end)
		}
	}
}

// skipPunctuation passes one comma, colon or closing bracket, and the space around it.
func skipPunctuation(v Value, i int) int { return skipSpace(v, skipSpace(v, i)+1) }

func (x Index) endOfValue(v Value, i int) int {
	switch v[i] {
	case '"':
		return x.endOfString(v, i)
	case '{', '[':
		return x.endOfContainer(v, i)
	}
	for i < len(v) && v[i] > ' ' && v[i] != ',' && v[i] != ']' && v[i] != '}' {
		i++
	}
	return i
}

func (x Index) endOfContainer(v Value, i int) int {
	for depth := 0; ; i++ {
		switch v[i] {
		case '"':
			i = x.endOfString(v, i) - 1
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
}

func (x Index) endOfString(v Value, i int) int {
	for start, asked := i, false; ; asked = true {
		i += 1 + bytes.IndexByte(v[i+1:], '"')
		before := i - 1
		for v[before] == '\\' {
			before--
		}
		if (i-before)%2 == 1 {
			return i + 1
		}
		// Only a string with escaped quotes is slow enough to be looked up.
		if !asked {
			if known, ok := x[&v[start]]; ok {
				return start + known.size
			}
		}
	}
}
