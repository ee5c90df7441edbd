package tree

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// File is a parsed configuration file.
type File interface {
	// Top returns the outermost map, which is [Node.Implied] in a file without a value.
	Top() *Node
	// HasComments reports whether there is a comment anywhere in the file.
	HasComments() bool
	// Fragment returns the source text of a child of parent, in a form that a [Fragment] node can restore.
	Fragment(parent, child *Node) string
	// Apply returns the text with the changes made. No change may lie inside a node that another change replaces or
	// removes, and no parent may be sealed.
	Apply(changes []Change) (string, error)
}

// ErrFragment is the error for a fragment that is not valid at the position where it should be restored.
var ErrFragment = errors.New("the saved entry does not fit the file as it is now")

// Error is a syntax error at an offset in a file. Reason never quotes the file, which may contain secrets.
type Error struct {
	Offset int
	Reason string
}

func (e *Error) Error() string { return e.Reason }

// In converts the error's offset to a line and column in text.
func (e *Error) In(text string) *SyntaxError {
	before := text[:e.Offset]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return &SyntaxError{Line: strings.Count(before, "\n") + 1, Column: utf8.RuneCountInString(line) + 1, Reason: e.Reason}
}

// SyntaxError is an [Error] with a line and column, for showing to the user.
type SyntaxError struct {
	// Line and Column start at 1; Column counts characters.
	Line, Column int
	Reason       string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Reason)
}

// TooMany returns the error for a file with more than limit values.
func TooMany(offset, limit int) *Error {
	return &Error{offset, fmt.Sprintf("the file has more than %d values", limit)}
}

// TooDeep returns the error for a value nested more deeply than [MaxDepth].
func TooDeep(offset int) *Error {
	return &Error{offset, fmt.Sprintf("values are nested more than %d levels deep", MaxDepth)}
}
