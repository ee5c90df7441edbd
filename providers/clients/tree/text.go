package tree

import (
	"fmt"
	"strings"
	"unicode"
)

// Text is the source of a file. Its methods take and return byte offsets.
type Text string

// Newline returns the line end that the text uses.
func (t Text) Newline() string {
	if i := strings.IndexByte(string(t), '\n'); i > 0 && t[i-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

// IsBlank reports whether the text is only white space.
func (t Text) IsBlank() bool { return strings.TrimSpace(string(t)) == "" }

// SpacesBefore returns the start of the spaces and tabs that end at offset.
func (t Text) SpacesBefore(offset int) int {
	return len(strings.TrimRight(string(t[:offset]), " \t"))
}

// SpacesAfter returns the end of the spaces and tabs that start at offset.
func (t Text) SpacesAfter(offset int) int {
	return len(t) - len(strings.TrimLeft(string(t[offset:]), " \t"))
}

// Indent returns the white space before offset, and whether there is nothing else before it on its line.
func (t Text) Indent(offset int) (indent string, beginsLine bool) {
	start := t.SpacesBefore(offset)
	return string(t[start:offset]), start == 0 || t[start-1] == '\n'
}

// EndsLine reports whether only white space follows offset on its line.
func (t Text) EndsLine(offset int) bool {
	end := t.SpacesAfter(offset)
	return end == len(t) || t[end] == '\n' || t[end] == '\r'
}

// LineEnd returns the end of the line that offset is on, before its line break.
func (t Text) LineEnd(offset int) int {
	length := strings.IndexByte(string(t[offset:]), '\n')
	if length < 0 {
		return len(t)
	}
	return max(offset, t.BreakBefore(offset+length+1))
}

// LineStarts returns the offset of each line.
func (t Text) LineStarts() []int {
	starts := []int{0}
	for i := range len(t) {
		if t[i] == '\n' {
			starts = append(starts, i+1)
		}
	}
	return starts
}

// BreakBefore returns the start of the line break that ends at offset, or offset if none does.
func (t Text) BreakBefore(offset int) int {
	if before, ok := strings.CutSuffix(string(t[:offset]), "\n"); ok {
		return len(strings.TrimSuffix(before, "\r"))
	}
	return offset
}

// Quote returns s as a double-quoted string that JSON, TOML and YAML all read alike. s must be valid UTF-8.
func Quote(s string) string {
	var out strings.Builder
	out.WriteByte('"')
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			out.WriteByte('\\')
			out.WriteRune(r)
		case r == '\n':
			out.WriteString(`\n`)
		case r <= 0xFFFF && !unicode.IsPrint(r):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	out.WriteByte('"')
	return out.String()
}

// Join renders each node and puts separator between the results.
func Join(nodes []*Node, render func(*Node) string, separator string) string {
	texts := make([]string, len(nodes))
	for i, n := range nodes {
		texts[i] = render(n)
	}
	return strings.Join(texts, separator)
}
