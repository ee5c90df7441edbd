package frame

import "unicode/utf8"

// minIndexed is the length of the shortest string that costs more to read again than to look up.
const minIndexed = 1 << 10

// An Index spares reading a line's long strings more than once. It has those with escapes and
// valid UTF-8, by where their opening quotes lie. What it lacks is read from the line, so it changes no result.
type Index map[*byte]indexed

type indexed struct {
	// size is that of the string as it is written.
	size int
	text []byte
}

var noIndex Index

// Text returns what [Value.Text] would for a string in the index. It is valid as long as the line.
func (x Index) Text(v Value) (text []byte, known bool) {
	entry, known := x[&v[0]]
	return entry.text, known
}

// indexString is [checkString] for a parser that fills an index.
func (p *parser) indexString(b []byte, start int) (int, error) {
	if i := skipPlain(b, start+1); at(b, i) == '"' {
		return i + 1, nil
	}
	size, end, err := decodeString(p.texts, b, start)
	if err != nil || end-start < p.shortest {
		return end, err
	}
	text := p.texts[:size:size]
	// Mended, it could be three times as long, and would be kept as long as the line.
	if !utf8.Valid(text) {
		return end, nil
	}
	p.texts = p.texts[size:]
	if p.index == nil {
		p.index = Index{}
	}
	p.index[&b[start]] = indexed{end - start, text}
	return end, nil
}
