// Package printable escapes untrusted text, so that it cannot control the terminal or hide anything from a reader.
package printable

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line returns s with Go escapes for everything that a terminal would obey or hide: control characters, line
// breaks, direction overrides, zero-width characters and invalid UTF-8.
func Line(s string) string {
	var out strings.Builder
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		isInvalidByte := r == utf8.RuneError && size == 1
		if unicode.IsGraphic(r) && !isInvalidByte {
			out.WriteString(s[:size])
		} else {
			quoted := strconv.QuoteToASCII(s[:size])
			out.WriteString(quoted[1 : len(quoted)-1])
		}
		s = s[size:]
	}
	return out.String()
}

// Lines is like [Line], but keeps line feeds.
func Lines(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = Line(line)
	}
	return strings.Join(lines, "\n")
}
