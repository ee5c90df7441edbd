// Package toml reads and edits TOML.
//
// A TOML table need not be contiguous: any mix of headers, dotted keys and inline tables can define it. So beside
// the tree of values, a [File] keeps the list of statements and knows which of them make up each value.
package toml

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"mcpm/providers/clients/tree"
)

// These limits apply to a whole file. maxValues alone is not enough, because the parser builds a whole statement
// before its values can be counted.
const (
	maxBytes  = 4 << 20
	maxValues = 200_000
)

// File is a parsed TOML file.
type File struct {
	text        tree.Text
	top         *tree.Node
	rootKey     string
	hasComments bool
	statements  []statement
	positions   map[*tree.Node]position
	// definition maps a node to the index of the statement that defines it, if there is one.
	definition map[*tree.Node]int
}

// statement is a header or a key/value pair, with the rest of its last line.
type statement struct {
	start, end int
	isHeader   bool
	// table is the table that a header opens or, for a pair, the table of the header above it.
	table *tree.Node
}

// position is a node's parent and depth in the tree.
type position struct {
	parent *tree.Node
	depth  int
}

// Parse reads text. If the file has no table rootKey, the tree gets an implied one, because a header can define a
// table's member without defining the table.
func Parse(text, rootKey string) (tree.File, error) {
	f, err := parse(text, rootKey)
	if err != nil {
		return nil, err
	}
	return f, nil
}

func parse(text, rootKey string) (*File, error) {
	if len(text) > maxBytes {
		return nil, &tree.Error{Reason: fmt.Sprintf("the file is larger than %d MiB, the limit for TOML", maxBytes>>20)}
	}
	data := []byte(text)
	b := newBuilder(text, rootKey)
	b.parser.Reset(data)
	for b.parser.NextExpression() {
		if err := b.add(b.parser.Expression()); err != nil {
			return nil, err
		}
	}
	var syntaxErr *unstable.ParserError
	if errors.As(b.parser.Error(), &syntaxErr) {
		// The error's Highlight is a subslice of data, so the difference of their capacities is its offset.
		offset := min(cap(data)-cap(syntaxErr.Highlight), len(data))
		if strings.Contains(syntaxErr.Message, "nested more than") {
			return nil, tree.TooDeep(offset)
		}
		return nil, tree.Invalid(text, offset, "this is not valid TOML")
	}
	b.child(b.top, rootKey)
	return b.File, nil
}

// Top implements [tree.File].
func (f *File) Top() *tree.Node { return f.top }

// HasComments implements [tree.File].
func (f *File) HasComments() bool { return f.hasComments }

// statementsOf returns the indexes of all statements that make up n, in order.
func (f *File) statementsOf(n *tree.Node) []int {
	var indexes []int
	var collect func(*tree.Node)
	collect = func(n *tree.Node) {
		if i, ok := f.definition[n]; ok {
			indexes = append(indexes, i)
		}
		for _, child := range n.Children {
			collect(child)
		}
	}
	collect(n)
	slices.Sort(indexes)
	return indexes
}

// runsOf returns n's statements, with each run of adjacent statements joined into one that includes the comments
// between them.
func (f *File) runsOf(n *tree.Node) []statement {
	var runs []statement
	next := -1
	for _, i := range f.statementsOf(n) {
		if i == next {
			runs[len(runs)-1].end = f.statements[i].end
		} else {
			runs = append(runs, f.statements[i])
		}
		next = i + 1
	}
	return runs
}
