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

// leading keys come before the others, which are sorted, so that a file of definitions reads well.
var leading = []string{`"description"`, `"title"`, `"name"`}

// maxDepth bounds the nesting of a definition, whose bytes are read once for each level.
const maxDepth = 100

// appendCanonical writes a value with no spaces, its keys in one order, and its texts and numbers in one spelling.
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

func appendObject(out []byte, object frame.Value, depth int) (_ []byte, err error) {
	type member struct {
		rank       int
		key, value frame.Value
	}
	var members []member
	for key, value := range object.Members() {
		key = canonicalText(key)
		members = append(members, member{-slices.Index(leading, string(key)), key, value})
	}
	slices.SortFunc(members, func(a, b member) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), bytes.Compare(a.key, b.key))
	})
	out = append(out, '{')
	for i, m := range members {
		if i > 0 && bytes.Equal(m.key, members[i-1].key) {
			return nil, errors.New("two keys differ only in how their letters are composed")
		}
		out, err = appendCanonical(append(append(out, m.key...), ':'), m.value, depth+1)
		if err != nil {
			return nil, err
		}
		out = append(out, ',')
	}
	return append(bytes.TrimSuffix(out, []byte(",")), '}'), nil
}

// canonicalText is in NFC, with whatever a reviewer could not see as an escape.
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
		case r < ' ' || r > '~' && invisible(r):
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		default:
			out = append(out, string(r)...)
		}
	}
	return append(out, '"')
}

func invisible(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co, unicode.Zl, unicode.Zp, unicode.Variation_Selector,
		unicode.Other_Default_Ignorable_Code_Point)
}

// appendNumber drops what a serialiser may add, as in 1.0. Digits that a float
// would lose stay as they are, since a model reads them.
func appendNumber(out []byte, number frame.Value) []byte {
	const exact = 15
	parsed, err := strconv.ParseFloat(string(number), 64)
	if err != nil || len(number) > exact {
		return append(out, number...)
	}
	if plain := strconv.FormatFloat(parsed, 'f', -1, 64); len(plain) <= exact {
		return append(out, plain...)
	}
	return strconv.AppendFloat(out, parsed, 'e', -1, 64)
}
