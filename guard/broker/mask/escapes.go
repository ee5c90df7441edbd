package mask

import (
	"bytes"
	"html"
	"iter"
	"strings"
	"unicode/utf8"
)

const (
	// escapeSigns start the escapes of JSON, URLs and HTML.
	escapeSigns = `\%&`
	// fillers are the bytes that a host may put inside a value: line breaks, and the zeros of UTF-16.
	fillers = "\n\r\x00"
	// maxEntity is the length of the longest HTML entity for an ASCII sign, without its "&".
	maxEntity = len("DiacriticalGrave;")
	// maxNesting is how many times a text may have been escaped.
	maxNesting = 4
)

// escape is the part of a text from start to end, which stands for something shorter.
type escape struct {
	start, end int
	// plain is empty for a filler.
	plain string
}

// unescape appends a text to plain, with its escapes decoded and without its fillers.
func unescape(plain, text []byte) []byte {
	copied := 0
	for e := range escapesIn(text) {
		plain, copied = append(append(plain, text[copied:e.start]...), e.plain...), e.end
	}
	return append(plain, text[copied:]...)
}

// escapedSpans maps ranges of the unescaped text back to the ranges of text that they came from. Those leave out the
// fillers, so that a reply keeps its lines.
func escapedSpans(text []byte, plainSpans []span) (spans []span) {
	if plainSpans == nil {
		return nil
	}
	isHidden := make([]bool, len(text))
	for _, s := range plainSpans {
		for i := s.start; i < s.end; i++ {
			isHidden[i] = true
		}
	}
	// take handles the bytes of text from at to end, which make the next size bytes of the plain text.
	at := 0
	take := func(end, size int) {
		if size > 0 && isHidden[0] {
			spans = append(spans, span{start: at, end: end})
		}
		at, isHidden = end, isHidden[size:]
	}
	for e := range escapesIn(text) {
		for at < e.start {
			take(at+1, 1)
		}
		take(e.end, len(e.plain))
	}
	for at < len(text) {
		take(at+1, 1)
	}
	return spans
}

// escapesIn yields the escapes and the fillers of a text, in order.
func escapesIn(text []byte) iter.Seq[escape] {
	const signs = escapeSigns + fillers
	return func(yield func(escape) bool) {
		// next holds the next index of each sign. Separate searches are many times faster than bytes.IndexAny.
		var next [len(signs)]int
		for at := 0; ; {
			start := len(text)
			for i := range next {
				if next[i] <= at {
					next[i] = at + indexOrEnd(text[at:], signs[i])
				}
				start = min(start, next[i])
			}
			if start == len(text) {
				return
			}
			e := readEscape(text, start)
			// A sign that starts no escape stands for itself, and is not yielded.
			if at = e.end; len(e.plain) < e.end-e.start && !yield(e) {
				return
			}
		}
	}
}

func indexOrEnd(text []byte, b byte) int {
	if i := bytes.IndexByte(text, b); i >= 0 {
		return i
	}
	return len(text)
}

// readEscape reads what starts with the sign at the index start. If an escape decodes to a sign, that sign starts
// another escape: "%252F" is "%2F", which is "/".
func readEscape(text []byte, start int) escape {
	e := escape{start, start + 1, oneByte[text[start]]}
	for range maxNesting {
		plain, size := decode(e.plain, text[e.end:])
		if size == 0 {
			break
		}
		e.plain, e.end = plain, e.end+size
	}
	if len(e.plain) == 1 && strings.Contains(fillers, e.plain) {
		e.plain = ""
	}
	return e
}

// decode returns what a sign and the first size bytes of rest stand for. size is 0 if they are no escape.
func decode(sign string, rest []byte) (plain string, size int) {
	switch {
	case len(rest) == 0:
	case sign == `\`:
		return decodeBackslash(rest)
	case sign == "%":
		if code, ok := readHex(rest, 2); ok {
			return oneByte[code], 2
		}
	case sign == "&":
		if size = bytes.IndexByte(rest[:min(len(rest), maxEntity)], ';') + 1; size > 0 {
			plain = html.UnescapeString("&" + string(rest[:size]))
		}
		if utf8.RuneCountInString(plain) == 1 {
			return plain, size
		}
	}
	return "", 0
}

func decodeBackslash(rest []byte) (plain string, size int) {
	switch rest[0] {
	case 'n', 'r':
		return "\n", 1
	case '\\', '/', '"', '\'':
		return oneByte[rest[0]], 1
	case 'x':
		if code, ok := readHex(rest[1:], 2); ok {
			return oneByte[code], 3
		}
	case 'u':
		if code, ok := readHex(rest[1:], 4); ok {
			return string(rune(code)), 5
		}
	}
	return "", 0
}

// readHex reads a number of hexadecimal digits at the start of a text.
func readHex(text []byte, digits int) (code uint64, ok bool) {
	if len(text) < digits {
		return 0, false
	}
	for _, digit := range text[:digits] {
		value := strings.IndexByte("0123456789abcdef", digit|caseBit)
		if value < 0 || digit < '0' {
			return 0, false
		}
		code = code<<4 | uint64(value)
	}
	return code, true
}

// oneByte holds each byte as a string, so that decoding an escape allocates nothing.
var oneByte = func() (all [256]string) {
	for b := range all {
		all[b] = string([]byte{byte(b)})
	}
	return all
}()
