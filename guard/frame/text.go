package frame

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf16"
	"unicode/utf8"
)

// unescaped maps the character after a backslash to the byte that the escape stands for. It omits \u.
var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// Text returns a string's decoded text, or "" for any other kind of value. Lone surrogates and invalid UTF-8 become
// U+FFFD.
func (v Value) Text() string { return string(v.content()) }

// Is reports whether v is a string with the given text.
func (v Value) Is(text string) bool { return v.Kind() == String && string(v.content()) == text }

// content is like Text, but does not copy a string that needs no decoding.
func (v Value) content() []byte {
	if v.Kind() != String {
		return nil
	}
	if raw := v[1 : len(v)-1]; bytes.IndexByte(raw, '\\') < 0 && utf8.Valid(raw) {
		return raw
	}
	return v.AppendText(nil)
}

// AppendText appends the result of [Value.Text] to dst.
func (v Value) AppendText(dst []byte) []byte {
	if v.Kind() != String {
		return dst
	}
	if !utf8.Valid(v) {
		v = replaceInvalid(v)
	}
	dst = slices.Grow(dst, len(v))
	size, _, _ := decodeString(dst[len(dst):cap(dst)], v, 0)
	return dst[:len(dst)+size]
}

// decodeString checks the JSON string whose opening quote is b[i], and writes its decoded text to out. It returns the
// size of that text, and the offset in b just after the closing quote. out must be at least as long as b[i:], and may
// be overwritten beyond size.
func decodeString(out, b []byte, i int) (size, end int, err error) {
	for i++; ; {
		// Copy eight bytes at a time. Escapes are usually so close together that searching for the next one would be
		// slower.
		for ; i+8 <= len(b); i, size = i+8, size+8 {
			word := binary.LittleEndian.Uint64(b[i : i+8])
			binary.LittleEndian.PutUint64(out[size:size+8], word)
			if marks := specialBytes(word); marks != 0 {
				plain := bits.TrailingZeros64(marks) / 8
				i, size = i+plain, size+plain
				break
			}
		}
		switch c, next := byteAt(b, i), unescaped[byteAt(b, i+1)]; {
		case c == '\\' && next != 0:
			out[size], i, size = next, i+2, size+1
		case c == '"':
			return size, i + 1, nil
		case c == '\\' && codeUnit(b[i:]) >= 0:
			r, escapeSize := escapedRune(b[i:])
			i, size = i+escapeSize, size+utf8.EncodeRune(out[size:], r)
		case c == '\\' || c < ' ':
			return size, i, ErrSyntax
		default:
			out[size], i, size = c, i+1, size+1
		}
	}
}

// replaceInvalid replaces each invalid byte with U+FFFD. bytes.ToValidUTF8 would replace a whole run with only one.
func replaceInvalid(raw []byte) []byte { return bytes.Map(func(r rune) rune { return r }, raw) }

// escapedRune decodes the \uXXXX escape or the surrogate pair at the start of b, and returns its length in bytes.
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

// codeUnit decodes \uXXXX at the start of b, or returns -1.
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

// AppendString appends text as a JSON string, with only the necessary escapes.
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
