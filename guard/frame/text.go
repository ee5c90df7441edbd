package frame

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf16"
	"unicode/utf8"
)

// unescaped gives what the letter after a backslash stands for, u aside.
var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// Text returns a string's content, and "" for any other kind. Lone surrogates
// and bytes that are not UTF-8 are read as U+FFFD.
func (v Value) Text() string { return string(v.content()) }

// Is reports whether v is a string with that content.
func (v Value) Is(text string) bool { return v.Kind() == String && string(v.content()) == text }

// content is Text, with no copy where there is nothing to decode.
func (v Value) content() []byte {
	if v.Kind() != String {
		return nil
	}
	if raw := v[1 : len(v)-1]; bytes.IndexByte(raw, '\\') < 0 && utf8.Valid(raw) {
		return raw
	}
	return v.AppendText(nil)
}

// AppendText appends what [Value.Text] returns.
func (v Value) AppendText(dst []byte) []byte {
	if v.Kind() != String {
		return dst
	}
	if !utf8.Valid(v) {
		v = mended(v)
	}
	dst = slices.Grow(dst, len(v))
	size, _, _ := decodeString(dst[len(dst):cap(dst)], v, 0)
	return dst[:len(dst)+size]
}

// decodeString is [checkString] that also writes the string's text to room.
// That must be at least as long as b[i:], and may be overwritten past size.
func decodeString(room, b []byte, i int) (size, end int, err error) {
	for i++; ; {
		// Escapes stand too close for a search and a copy to pay.
		for ; i+8 <= len(b); i, size = i+8, size+8 {
			word := binary.LittleEndian.Uint64(b[i : i+8])
			binary.LittleEndian.PutUint64(room[size:size+8], word)
			if marks := marksIn(word); marks != 0 {
				plain := bits.TrailingZeros64(marks) / 8
				i, size = i+plain, size+plain
				break
			}
		}
		switch c, next := at(b, i), unescaped[at(b, i+1)]; {
		case c == '\\' && next != 0:
			room[size], i, size = next, i+2, size+1
		case c == '"':
			return size, i + 1, nil
		case c == '\\' && codeUnit(b[i:]) >= 0:
			r, written := escapedRune(b[i:])
			i, size = i+written, size+utf8.EncodeRune(room[size:], r)
		case c == '\\' || c < ' ':
			return size, i, ErrSyntax
		default:
			room[size], i, size = c, i+1, size+1
		}
	}
}

// mended replaces each bad byte, where bytes.ToValidUTF8 would replace each run of them.
func mended(raw []byte) []byte { return bytes.Map(func(r rune) rune { return r }, raw) }

func escapedRune(b []byte) (r rune, size int) {
	r = codeUnit(b)
	if utf16.IsSurrogate(r) {
		r = utf16.DecodeRune(r, codeUnit(b[6:]))
		if r != utf8.RuneError {
			return r, 12
		}
	}
	return r, 6
}

// codeUnit reads \uXXXX at the start of b, or returns -1.
func codeUnit(b []byte) (unit rune) {
	if len(b) < 6 || b[0] != '\\' || b[1] != 'u' {
		return -1
	}
	for _, c := range b[2:6] {
		switch {
		case c-'0' <= 9:
			unit = unit<<4 | rune(c-'0')
		case c|0x20-'a' <= 5:
			unit = unit<<4 | rune(c|0x20-'a'+10)
		default:
			return -1
		}
	}
	return unit
}

// AppendString appends text as a JSON string, escaping only what must be.
func AppendString(dst []byte, text string) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			dst = append(dst, '\\', byte(r))
		case r == '\n':
			dst = append(dst, `\n`...)
		case r < ' ':
			dst = append(dst, '\\', 'u', '0', '0', hex[r>>4], hex[r&15])
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return append(dst, '"')
}
