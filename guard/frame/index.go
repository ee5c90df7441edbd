package frame

import "unicode/utf8"

// minIndexed is the length of the shortest string for which a lookup is cheaper than decoding it again.
const minIndexed = 1 << 10

// Index caches the decoded text of a line's long strings, keyed by the address of each opening quote. It holds only
// strings that have escapes and are valid UTF-8. Other strings are read from the line, so an index never changes a
// result.
type Index map[*byte]indexEntry

type indexEntry struct {
	// size is the length of the string in the JSON, with its quotes and escapes.
	size int
	text []byte
}

// emptyIndex is used for values whose line has no index.
var emptyIndex Index

// Text returns the decoded text of a string, if it is in the index. The text is valid for as long as the line is.
func (x Index) Text(v Value) (text []byte, found bool) {
	entry, found := x[&v[0]]
	return entry.text, found
}

// indexString checks the JSON string whose opening quote is b[start], and returns the offset just after it. It also
// adds the string to the index, if it is long and has escapes.
func (p *parser) indexString(b []byte, start int) (int, error) {
	if i := skipPlain(b, start+1); byteAt(b, i) == '"' {
		return i + 1, nil
	}
	size, end, err := decodeString(p.texts, b, start)
	if err != nil || end-start < p.minLength {
		return end, err
	}
	text := p.texts[:size:size]
	// Replacing the invalid bytes could triple the text's size, so do not cache it.
	if !utf8.Valid(text) {
		return end, nil
	}
	p.texts = p.texts[size:]
	if p.index == nil {
		p.index = Index{}
	}
	p.index[&b[start]] = indexEntry{end - start, text}
	return end, nil
}
