package syntax

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Quote returns the HCL string literal for exactly s. It escapes the characters that a reviewer could not see.
func Quote(s string) string { return `"` + escape(s, "") + `"` }

// EscapeBeforeInterpolation returns s as the part of a quoted string that comes before an interpolation.
func EscapeBeforeInterpolation(s string) string { return escape(s, "$") }

// Unquote is the inverse of [Quote]. It rejects a string with an interpolation.
func Unquote(quoted string) (s string, ok bool) {
	for _, opener := range []string{"${", "%{"} {
		// Doubling the sign makes it literal, so an opener without a doubled sign starts an interpolation.
		doubled := opener[:1] + opener
		if strings.Count(quoted, opener) != strings.Count(quoted, doubled) {
			return "", false
		}
		quoted = strings.ReplaceAll(quoted, doubled, opener)
	}
	s, err := strconv.Unquote(quoted)
	return s, err == nil && utf8.ValidString(s)
}

// escape escapes s for a quoted string. next is the text that will follow s, which affects a final $ or %.
func escape(s, next string) string {
	var out strings.Builder
	for i, r := range s {
		switch {
		case r == '"', r == '\\':
			out.WriteString(`\` + string(r))
		case r == '\n':
			out.WriteString(`\n`)
		case r == '\t':
			out.WriteString(`\t`)
		case r == '$', r == '%':
			out.WriteString(escapeSign(r, cmp.Or(s[i+1:], next)))
		case unicode.IsPrint(r):
			out.WriteRune(r)
		default:
			out.WriteString(codePoint(r))
		}
	}
	return out.String()
}

// escapeSign keeps a $ or % from starting a template sequence. HCL escapes a sign by doubling it, which is
// ambiguous before another sign, so in that case the sign is written as a code point.
func escapeSign(sign rune, following string) string {
	switch {
	case strings.HasPrefix(following, "{"):
		return string(sign) + string(sign)
	case strings.HasPrefix(following, "$"), strings.HasPrefix(following, "%"):
		return codePoint(sign)
	}
	return string(sign)
}

func codePoint(r rune) string {
	if r > 0xFFFF {
		return fmt.Sprintf(`\U%08x`, r)
	}
	return fmt.Sprintf(`\u%04x`, r)
}
