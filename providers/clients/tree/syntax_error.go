package tree

import (
	"strings"

	"mcpm/spec/syntax"
)

// Invalid returns the [Error] for a syntax error. If the line shows a common mistake, such as curly quotes, the
// reason names it.
func Invalid(text string, offset int, reason string) *Error {
	line, _, _ := strings.Cut(text[strings.LastIndexByte(text[:offset], '\n')+1:], "\n")
	_, conflicted := syntax.FindConflict("", []byte(text))
	switch {
	case conflicted:
		reason += "; git has left merge conflict markers in the file"
	case strings.HasPrefix(line, "```"):
		reason += "; a Markdown fence was pasted with the text"
	case strings.Contains(strings.TrimSuffix(line, "\r"), "\r"):
		reason += "; a line ends in CR alone, not in LF or CRLF"
	case strings.Contains(line, "\u00a0"):
		reason += "; the line has a no-break space"
	case strings.ContainsAny(line, "“”‘’"):
		reason += "; the line has curly quotes"
	case strings.HasPrefix(text[offset:], "\t"):
		reason += "; the line is indented with a tab"
	}
	return &Error{offset, reason}
}
