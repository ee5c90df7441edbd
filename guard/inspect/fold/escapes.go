package fold

import (
	"bytes"
	"html"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	// escape is the ASCII character that starts a terminal control sequence.
	escape = 0x1b
	// maxEntity and maxParameter limit the length of an HTML entity and of a terminal control sequence.
	maxEntity    = 12
	maxParameter = 64
)

// unescape decodes the percent, backslash or HTML escape at the start of src, or copies the first character if there is
// none. It returns the number of bytes consumed. The result is appended to r.out.
func (r *round) unescape(src []byte) int {
	before, size := len(r.out), 0
	switch src[0] {
	case '%':
		if value, ok := parseHex(src[1:], 2); ok {
			r.out, size = append(r.out, byte(value)), 3
		}
	case '&':
		r.out, size = decodeEntity(r.out, src)
	default:
		// Each layer of JSON doubles the backslashes, so treat any number of them as one.
		slashes := len(src) - len(bytes.TrimLeft(src, `\`))
		r.out, size = decodeBackslash(r.out, src[slashes:])
		if size == 0 {
			r.out = append(r.out, '\\')
			return slashes
		}
		size += slashes
	}
	if size == 0 {
		r.out = append(r.out, src[0])
		return 1
	}
	r.needsAnotherRound = r.needsAnotherRound || isSpecial[r.out[before]] != 0
	return size
}

// decodeBackslash decodes the escape in src, which starts after the backslash. It returns the bytes consumed, or 0.
func decodeBackslash(out, src []byte) ([]byte, int) {
	if len(src) == 0 {
		return out, 0
	}
	switch src[0] {
	case 'n':
		return append(out, '\n'), 1
	case 'r', 't':
		return append(out, ' '), 1
	case '"', '/':
		return append(out, src[0]), 1
	case 'x':
		if value, ok := parseHex(src[1:], 2); ok {
			return append(out, byte(value)), 3
		}
	case 'u':
		if value, size := decodeUnicodeEscape(src); size > 0 {
			return utf8.AppendRune(out, value), size
		}
	}
	return out, 0
}

// decodeUnicodeEscape decodes uXXXX, together with the following escape if the two are a surrogate pair.
func decodeUnicodeEscape(src []byte) (rune, int) {
	first, ok := parseHex(src[1:], 4)
	if !ok {
		return 0, 0
	}
	if utf16.IsSurrogate(first) {
		if rest, found := bytes.CutPrefix(bytes.TrimLeft(src[5:], `\`), []byte("u")); found {
			if second, ok := parseHex(rest, 4); ok {
				return utf16.DecodeRune(first, second), len(src) - len(rest) + 4
			}
		}
	}
	return first, 5
}

// decodeEntity decodes an HTML entity that stands for one character. It returns the bytes consumed, or 0.
func decodeEntity(out, src []byte) ([]byte, int) {
	size := bytes.IndexByte(src[:min(len(src), maxEntity)], ';') + 1
	if size < len("&lt;") || bytes.IndexByte(src[1:size], '&') >= 0 {
		return out, 0
	}
	decoded := html.UnescapeString(string(src[:size]))
	if utf8.RuneCountInString(decoded) != 1 {
		return out, 0
	}
	return append(out, decoded...), size
}

func parseHex(src []byte, digits int) (value rune, ok bool) {
	if len(src) < digits {
		return 0, false
	}
	for _, b := range src[:digits] {
		switch letter := (b | 0x20) - 'a'; {
		case b-'0' < 10:
			value = value<<4 | rune(b-'0')
		case letter < 6:
			value = value<<4 | rune(letter+10)
		default:
			return 0, false
		}
	}
	return value, true
}

// terminalEscape returns the length of the terminal control sequence at the start of src, and whether it hides text.
// For a sequence that sets a title or a link, the length covers only the opening, so that the text inside is scanned.
func terminalEscape(src []byte) (size int, conceals bool) {
	if bytes.HasPrefix(src[1:], []byte("]52;")) { // This sequence sets the clipboard.
		return 2, true
	}
	if len(src) < 2 || src[1] != '[' {
		return 1, false
	}
	// Parameter bytes run from '0' to '?', and the sequence ends with one byte from '@' to '~'.
	for i, b := range src[2:min(len(src), maxParameter)] {
		if b < '0' || b > '?' {
			if b < '@' || b > '~' {
				break
			}
			return i + 3, b == 'm' && setsConceal(src[2:i+2])
		}
	}
	return 1, false
}

// setsConceal reports whether the parameters of a colour sequence (SGR) include code 8, which makes text invisible. It
// skips the numbers that specify a colour.
func setsConceal(parameters []byte) bool {
	skip, colour := 0, false
	for p := range bytes.SplitSeq(parameters, []byte(";")) {
		switch code := string(bytes.TrimLeft(p, "0")); {
		case colour && code == "2": // The red, green and blue values follow.
			skip, colour = 3, false
		case colour:
			skip, colour = 1, false
		case skip > 0:
			skip--
		case code == "8":
			return true
		default:
			colour = code == "38" || code == "48" || code == "58"
		}
	}
	return false
}
