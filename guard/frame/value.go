package frame

import (
	"bytes"
	"iter"
)

// Value is one valid JSON value, usually a subslice of a line that [Parse] accepted. Nil means that there is no value.
type Value []byte

// Kind is the JSON type of a value.
type Kind int

// The JSON types. Invalid is the kind of a nil Value.
const (
	Invalid Kind = iota
	Null
	Bool
	Number
	String
	Array
	Object
)

// Kind returns the value's JSON type.
func (v Value) Kind() Kind {
	switch byteAt(v, 0) {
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

// Get returns the member with exactly the given key. It returns nil if there is none, or if v is not an object.
func (v Value) Get(key string) Value {
	for name, member := range v.Members() {
		if name.Is(key) {
			return member
		}
	}
	return nil
}

// Pick looks up several keys in one pass, and stores their values in members. It returns false if one of the keys also
// occurs in another letter case, because some peers would read that member instead. Use Pick where a security decision
// depends on the values.
func (v Value) Pick(keys []string, members []Value) (unambiguous bool) {
	return emptyIndex.Pick(v, keys, members)
}

// Pick is like [Value.Pick], for a value from the indexed line.
func (x Index) Pick(v Value, keys []string, members []Value) (unambiguous bool) {
	unambiguous = true
	for name, member := range x.members(v) {
		text := name.content()
		for i, key := range keys {
			if string(text) == key {
				members[i] = member
			} else if len(text) >= len(key) && bytes.EqualFold(text, []byte(key)) {
				unambiguous = false
			}
		}
	}
	return unambiguous
}

// Members yields an object's keys and values. It yields nothing for any other kind of value.
func (v Value) Members() iter.Seq2[Value, Value] { return emptyIndex.members(v) }

func (x Index) members(v Value) iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		if v.Kind() != Object {
			return
		}
		for i := skipSpace(v, 1); byteAt(v, i) == '"'; {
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

// Elements yields an array's elements. It yields nothing for any other kind of value.
func (v Value) Elements() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.Kind() != Array {
			return
		}
		for i := skipSpace(v, 1); i < len(v)-1; {
			end := emptyIndex.endOfValue(v, i)
			if !yield(v[i:end]) {
				return
			}
			i = skipPunctuation(v, end)
		}
	}
}

// skipPunctuation skips one comma, colon or closing bracket, and the white space around it.
func skipPunctuation(v Value, i int) int { return skipSpace(v, skipSpace(v, i)+1) }

// endOfValue returns the offset after the value that starts at v[i]. Like the functions below, it relies on valid JSON.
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

// endOfString returns the offset after the string whose opening quote is at v[i].
func (x Index) endOfString(v Value, i int) int {
	for start, lookedUp := i, false; ; lookedUp = true {
		i += 1 + bytes.IndexByte(v[i+1:], '"')
		before := i - 1
		for v[before] == '\\' {
			before--
		}
		// The quote ends the string if an even number of backslashes comes before it.
		if (i-before)%2 == 1 {
			return i + 1
		}
		// Only a string with escaped quotes is slow enough to be worth looking up in the index.
		if !lookedUp {
			if entry, ok := x[&v[start]]; ok {
				return start + entry.size
			}
		}
	}
}
