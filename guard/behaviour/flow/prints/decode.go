package prints

import (
	"bytes"
	"encoding/hex"
	"html"
	"unicode/utf8"
)

// unescape undoes the escapes of URLs and HTML, and those of the form \x41.
func unescape(source []byte) []byte {
	for range maxDepth {
		if bytes.IndexByte(source, '%') < 0 && !bytes.Contains(source, []byte(`\x`)) {
			break
		}
		plain := make([]byte, 0, len(source))
		for i := 0; i < len(source); i++ {
			digits, c := i+1, [1]byte{source[i]}
			if bytes.HasPrefix(source[i:], []byte(`\x`)) {
				digits++
			}
			if (c[0] == '%' || digits > i+1) && digits+2 <= len(source) {
				if _, err := hex.Decode(c[:], source[digits:digits+2]); err == nil {
					i = digits + 1
				}
			}
			plain = append(plain, c[0])
		}
		source = plain
	}
	if bytes.IndexByte(source, '&') >= 0 {
		return []byte(html.UnescapeString(string(source)))
	}
	return source
}

// encoding is a way to write bytes as digits of some bits each.
type encoding struct {
	bits int
	// group is how many digits it takes until a byte starts with a digit again.
	group int
	// digits holds each character's value, or else skipped or foreign.
	digits [256]int8
}

const (
	// skipped marks a character with which encoded data is wrapped or divided, for example into the labels of a host.
	skipped = -1
	foreign = -2
	// minDecoded is the length of the shortest decoded text, a sign-in code.
	minDecoded = 6
)

func newEncoding(bits, group int, separators string, alphabets ...string) *encoding {
	e := &encoding{bits: bits, group: group}
	for c := range e.digits {
		e.digits[c] = foreign
	}
	for _, c := range separators {
		e.digits[c] = skipped
	}
	for _, alphabet := range alphabets {
		for value, c := range alphabet {
			e.digits[c] = int8(value)
		}
	}
	return e
}

const (
	upper = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	lower = "abcdefghijklmnopqrstuvwxyz"
)

var encodings = [...]*encoding{
	newEncoding(6, 4, ".\r\n", upper+lower+"0123456789+/", upper+lower+"0123456789-_"),
	newEncoding(5, 8, ".-\r\n", upper+"234567", lower+"234567"),
	newEncoding(4, 2, ".-:/, \r\n", "0123456789abcdef", "0123456789ABCDEF"),
}

// decodeRuns returns the text that source holds in base64, base32 or hexadecimal, one line for each piece.
func decodeRuns(source []byte) (decoded []byte) {
	for _, e := range encodings {
		for start, end := 0, 0; start < len(source); start = end + 1 {
			// An ordinary word or name has few digits, and few capitals inside it.
			count, unusual := 0, 0
			for end = start; end < len(source) && e.digits[source[end]] != foreign; end++ {
				if c := source[end]; e.digits[c] != skipped {
					count++
					if c-'0' <= 9 || c-'A' < 26 && end > start {
						unusual++
					}
				}
			}
			if count*e.bits >= 8*minDecoded && unusual*12 >= count {
				// The data may start anywhere in the run, for example after the path of a URL.
				for skip := range e.group {
					decoded = e.appendText(decoded, source[start:end], skip)
				}
			}
		}
	}
	return decoded
}

// appendText decodes a run after its first skip digits, and appends the stretches that are text.
func (e *encoding) appendText(decoded, run []byte, skip int) []byte {
	kept, buffer, filled := len(decoded), 0, 0
	endStretch := func() {
		stretch := decoded[kept:]
		if len(stretch) >= minDecoded {
			decoded = appendValid(decoded[:kept], stretch)
		} else {
			decoded = decoded[:kept]
		}
		kept = len(decoded)
	}
	for _, c := range run {
		if e.digits[c] == skipped {
			continue
		}
		if skip--; skip >= 0 {
			continue
		}
		buffer, filled = buffer<<e.bits|int(e.digits[c]), filled+e.bits
		if filled >= 8 {
			filled -= 8
			if b := byte(buffer >> filled); b >= ' ' || b == '\n' || b == '\r' || b == '\t' {
				decoded = append(decoded, b)
			} else {
				endStretch()
			}
		}
	}
	endStretch()
	return decoded
}

// appendValid appends each long enough piece of valid UTF-8 in stretch, which may lie just after decoded in memory.
func appendValid(decoded, stretch []byte) []byte {
	for start, end := 0, 0; start < len(stretch); start = end + 1 {
		for end = start; end < len(stretch); {
			r, size := utf8.DecodeRune(stretch[end:])
			if r == utf8.RuneError {
				break
			}
			end += size
		}
		if end-start >= minDecoded {
			decoded = append(append(decoded, stretch[start:end]...), '\n')
		}
	}
	return decoded
}
