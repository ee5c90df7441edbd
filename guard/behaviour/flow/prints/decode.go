package prints

import (
	"bytes"
	"encoding/hex"
	"html"
	"iter"
	"unicode/utf8"
)

// unescape undoes the escapes of URLs and HTML, and those of the form \x41.
func unescape(source []byte) []byte {
	for range maxDepth {
		source = replaceHex(replaceHex(source, "%"), `\x`)
	}
	if bytes.IndexByte(source, '&') >= 0 {
		return []byte(html.UnescapeString(string(source)))
	}
	return source
}

// replaceHex replaces each prefix that two hexadecimal digits follow with their byte.
func replaceHex(source []byte, prefix string) []byte {
	var plain []byte
	copied := 0
	for at := 0; ; {
		found := bytes.Index(source[at:], []byte(prefix))
		if at += found + len(prefix); found < 0 || at+2 > len(source) {
			break
		}
		var c [1]byte
		if _, err := hex.Decode(c[:], source[at:at+2]); err == nil {
			plain, copied = append(append(plain, source[copied:at-len(prefix)]...), c[0]), at+2
		}
	}
	if plain == nil {
		return source
	}
	return append(plain, source[copied:]...)
}

// encoding is a way to write bytes as digits of some bits each.
type encoding struct {
	bits int
	// group is the number of digits that make up a whole number of bytes, such as 4 in base64.
	group int
	// digits holds each character's value, or else skipped, or foreign if the character is not part of the encoding.
	digits [256]int8
}

const (
	// skipped marks a character with which encoded data is wrapped or divided, for example into the labels of a host.
	skipped = -1
	foreign = -2
	// minDecoded is the length of the shortest decoded text, a sign-in code.
	minDecoded = 6
)

// newEncoding returns an encoding that skips the characters in separators. Each alphabet lists the digits in order.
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

// oddness scores each character by how much more often it occurs in encoded data than in words and names.
var oddness = func() (scores [256]int32) {
	for c := range scores {
		scores[c] = -1 << 20
	}
	for characters, score := range map[string]int32{
		"0123456789": 4, upper: 3, lower + "+/-_.": 0, ",: \r\n": -4,
	} {
		for _, c := range characters {
			scores[c] = score
		}
	}
	return scores
}()

// shortRun and longRun are the sums of oddness that a sign-in code and a line of text reach in any of the encodings.
const (
	shortRun = 9
	longRun  = 60
)

// oddStretches yields the start and the end of each stretch whose characters reach a sum of oddness.
func oddStretches(source []byte, threshold int32) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for done := 0; ; {
			start := done + findOdd(source[done:], threshold)
			if start == len(source) {
				return
			}
			end := start + 1
			for sum := threshold; start > done && sum+oddness[source[start-1]] >= 0; start-- {
				sum = min(threshold, sum+oddness[source[start-1]])
			}
			for sum := threshold; end < len(source) && sum+oddness[source[end]] >= 0; end++ {
				sum = min(threshold, sum+oddness[source[end]])
			}
			if done = end; !yield(start, end) {
				return
			}
		}
	}
}

// findOdd returns the first index at which the sum of oddness reaches threshold, or else the length of source.
func findOdd(source []byte, threshold int32) int {
	sum := int32(0)
	for i, c := range source {
		sum += oddness[c]
		// This is max(0, sum) without a branch.
		if sum &^= sum >> 31; sum >= threshold {
			return i
		}
	}
	return len(source)
}

// decodeRuns returns the text that source holds in base64, base32 or hexadecimal, one line for each piece.
func decodeRuns(source []byte, threshold int32) (decoded []byte) {
	for start, end := range oddStretches(source, threshold) {
		decoded = appendDecoded(decoded, source[start:end])
	}
	return decoded
}

// appendDecoded appends the text that each encoding finds in an odd stretch.
func appendDecoded(decoded, source []byte) []byte {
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
