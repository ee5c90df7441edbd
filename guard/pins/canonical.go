package pins

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"unicode"
	"unicode/utf16"

	"golang.org/x/text/unicode/norm"

	"mcpm/guard/frame"
)

// leadingKeys are sorted before all other keys, so that a file of definitions is easy to read. The last key here comes
// first.
var leadingKeys = []string{`"description"`, `"title"`, `"name"`}

// maxDepth limits the nesting of a definition, because its bytes are scanned once for each level.
const maxDepth = 100

// appendCanonical appends a value in canonical form: no white space, sorted keys, and one spelling for each string
// and number.
func appendCanonical(out []byte, value frame.Value, depth int) (_ []byte, err error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("a definition nests more than %d levels deep", maxDepth)
	}
	switch value.Kind() {
	case frame.String:
		return append(out, canonicalText(value)...), nil
	case frame.Number:
		return appendNumber(out, value), nil
	case frame.Object:
		return appendObject(out, value, depth)
	case frame.Array:
		out = append(out, '[')
		for element := range value.Elements() {
			out, err = appendCanonical(out, element, depth+1)
			if err != nil {
				return nil, err
			}
			out = append(out, ',')
		}
		return append(bytes.TrimSuffix(out, []byte(",")), ']'), nil
	default:
		return append(out, value...), nil
	}
}

// appendObject appends an object in canonical form, with leadingKeys first and the other keys in order.
func appendObject(out []byte, object frame.Value, depth int) (_ []byte, err error) {
	type member struct {
		rank       int
		key, value frame.Value
	}
	var members []member
	for key, value := range object.Members() {
		key = canonicalText(key)
		members = append(members, member{-slices.Index(leadingKeys, string(key)), key, value})
	}
	slices.SortFunc(members, func(a, b member) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), bytes.Compare(a.key, b.key))
	})
	out = append(out, '{')
	for i, m := range members {
		if i > 0 && bytes.Equal(m.key, members[i-1].key) {
			return nil, errors.New("two keys are the same after Unicode normalisation")
		}
		out, err = appendCanonical(append(append(out, m.key...), ':'), m.value, depth+1)
		if err != nil {
			return nil, err
		}
		out = append(out, ',')
	}
	return append(bytes.TrimSuffix(out, []byte(",")), '}'), nil
}

// canonicalText normalises a JSON string to NFC, and escapes the characters that a reviewer could not see.
func canonicalText(text frame.Value) frame.Value {
	if !slices.ContainsFunc(text, func(b byte) bool { return b == '\\' || b > '~' }) {
		return text
	}
	out := append(make([]byte, 0, len(text)), '"')
	for _, r := range norm.NFC.String(text.Text()) {
		switch {
		case r == '"' || r == '\\':
			out = append(out, '\\', byte(r))
		case r == '\n':
			out = append(out, `\n`...)
		case r == '\t':
			out = append(out, `\t`...)
		case r < ' ' || r > '~' && isInvisible(r):
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		default:
			out = append(out, string(r)...)
		}
	}
	return append(out, '"')
}

func isInvisible(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co, unicode.Zl, unicode.Zp, unicode.Variation_Selector,
		unicode.Other_Default_Ignorable_Code_Point)
}

// appendNumber normalises a number, so that 1.0 becomes 1. A number too long for a float64 is kept as written,
// because a model reads all its digits.
func appendNumber(out []byte, number frame.Value) []byte {
	const maxExactDigits = 15
	parsed, err := strconv.ParseFloat(string(number), 64)
	if err != nil || len(number) > maxExactDigits {
		return append(out, number...)
	}
	if plain := strconv.FormatFloat(parsed, 'f', -1, 64); len(plain) <= maxExactDigits {
		return append(out, plain...)
	}
	return strconv.AppendFloat(out, parsed, 'e', -1, 64)
}
