package tree

import (
	"errors"
	"fmt"
)

// File is a parsed configuration file.
type File interface {
	// Top returns the outermost map, which is [Node.Implied] in a file without a value.
	Top() *Node
	// HasComments reports whether there is a comment anywhere in the file.
	HasComments() bool
	// Fragment returns the source of a child of parent in a form that a
	// [Fragment] node can put back.
	Fragment(parent, child *Node) string
	// Apply returns the text with the changes made. No change may lie inside a
	// node that another replaces or removes, and no parent may be sealed.
	Apply(changes []Change) (string, error)
}

// ErrFragment says that a fragment cannot be read in the place it is meant for.
var ErrFragment = errors.New("the saved entry does not fit the file as it is now")

// Error is a fault in a file's text. Reason never quotes that text, which may
// hold secrets.
type Error struct {
	Offset int
	Reason string
}

func (e *Error) Error() string { return e.Reason }

// TooDeep reports a value nested more deeply than [MaxDepth].
func TooDeep(offset int) *Error {
	return &Error{offset, fmt.Sprintf("values are nested more than %d levels deep", MaxDepth)}
}
