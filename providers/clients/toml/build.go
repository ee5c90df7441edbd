package toml

import (
	"strings"

	gotoml "github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"mcpm/providers/clients/tree"
)

// builder turns the parser's expressions into a File. It detects duplicate keys itself, because the library's
// decoder takes quadratic time to do so.
type builder struct {
	*File
	parser  unstable.Parser
	members map[memberKey]*tree.Node
	// dotted holds the tables created by a dotted key. TOML forbids a header for such a table.
	dotted map[*tree.Node]bool
	// table is the table that the last header opened.
	table *tree.Node
}

type memberKey struct {
	parent *tree.Node
	key    string
}

func newBuilder(text, rootKey string) *builder {
	top := &tree.Node{Kind: tree.Map, Implied: true}
	return &builder{
		File: &File{
			text: tree.Text(text), top: top, rootKey: rootKey,
			positions: map[*tree.Node]position{}, definition: map[*tree.Node]int{},
		},
		parser:  unstable.Parser{KeepComments: true},
		members: map[memberKey]*tree.Node{},
		dotted:  map[*tree.Node]bool{},
		table:   top,
	}
}

// add adds one top-level expression: a comment, a header or a key/value pair.
func (b *builder) add(expression *unstable.Node) error {
	// The parser links a comment at the end of a line as the expression's next node.
	b.hasComments = b.hasComments || expression.Kind == unstable.Comment || expression.Next() != nil
	if expression.Kind == unstable.Comment {
		return nil
	}
	b.top.Implied = false
	if expression.Kind != unstable.KeyValue {
		return b.addHeader(expression)
	}
	n, err := b.addPair(b.table, expression)
	if err == nil {
		b.define(n, statement{start: n.Start, end: b.text.LineEnd(n.End), table: b.table})
	}
	return err
}

// define records s as the statement that defines n.
func (b *builder) define(n *tree.Node, s statement) {
	b.definition[n] = len(b.statements)
	b.statements = append(b.statements, s)
}

// addHeader opens the table that a [header] or a [[header]] names.
func (b *builder) addHeader(expression *unstable.Node) error {
	n, keyEnd, err := b.followKey(b.top, expression)
	if err != nil {
		return err
	}
	start := strings.LastIndexByte(string(b.text[:keyEnd]), '\n') + 1
	start = b.text.SpacesAfter(start)
	isUndefined := n.Implied && !b.dotted[n]
	if expression.Kind == unstable.ArrayTable {
		isUndefined = isNew(n) || isTableArray(n)
	}
	if !isUndefined {
		return duplicateKeyError(start)
	}
	n.Start, n.ValueStart, n.Implied, n.Sealed = start, start, false, false
	if expression.Kind == unstable.ArrayTable {
		n.Kind = tree.List
		n = b.attach(n, &tree.Node{Kind: tree.Map, Start: start})
	}
	b.table = n
	b.define(n, statement{start: n.Start, end: b.text.LineEnd(keyEnd), isHeader: true, table: n})
	return nil
}

// followKey walks down an expression's dotted key from table, creating tables as needed. It returns the node that the
// key names, and the offset of the key's end.
func (b *builder) followKey(table *tree.Node, expression *unstable.Node) (n *tree.Node, keyEnd int, err error) {
	n = table
	isHeader := expression.Kind != unstable.KeyValue
	for key := expression.Key(); key.Next(); {
		part := key.Node()
		switch {
		case n == table || n.Implied || isHeader && n.Kind == tree.Map && !n.Bracketed:
			// TOML allows the key to continue into n.
		case isHeader && isTableArray(n):
			// A header refers to the latest table of the array.
			n = n.Children[len(n.Children)-1]
		default:
			return nil, 0, duplicateKeyError(int(part.Raw.Offset))
		}
		n = b.child(n, string(part.Data))
		if b.positions[n].depth > tree.MaxDepth {
			return nil, 0, tree.TooDeep(int(part.Raw.Offset))
		}
		if len(b.positions) > maxValues {
			return nil, 0, tree.TooMany(int(part.Raw.Offset), maxValues)
		}
		keyEnd = int(part.Raw.Offset + part.Raw.Length)
	}
	return n, keyEnd, nil
}

// isNew reports whether n has just been created by [builder.child], and has no definition or members yet.
func isNew(n *tree.Node) bool { return n.Implied && len(n.Children) == 0 }

// isTableArray reports whether n was made by [[headers]]. A list written in brackets is sealed, and a table array
// is not.
func isTableArray(n *tree.Node) bool { return n.Kind == tree.List && !n.Sealed }

func duplicateKeyError(offset int) error {
	return &tree.Error{Offset: offset, Reason: "this key or table is defined twice"}
}

// child returns the member of parent with the given key, and creates it if necessary. A new table is only implied
// by its children and has no line to add a key to, so it is sealed. A top-level table is not sealed, because its
// members get their own headers.
func (b *builder) child(parent *tree.Node, key string) *tree.Node {
	n := b.members[memberKey{parent, key}]
	if n == nil {
		n = b.attach(parent, &tree.Node{Kind: tree.Map, Key: key, Implied: true, Sealed: parent != b.top})
		b.members[memberKey{parent, key}] = n
	}
	return n
}

func (b *builder) attach(parent, child *tree.Node) *tree.Node {
	parent.Children = append(parent.Children, child)
	b.positions[child] = position{parent, b.positions[parent].depth + 1}
	return child
}

// addPair adds a key/value pair to table, and returns the value's node.
func (b *builder) addPair(table *tree.Node, expression *unstable.Node) (*tree.Node, error) {
	n, keyEnd, err := b.followKey(table, expression)
	if err != nil {
		return nil, err
	}
	if !isNew(n) {
		return nil, duplicateKeyError(int(expression.Raw.Offset))
	}
	for dotted := b.positions[n].parent; dotted != table; dotted = b.positions[dotted].parent {
		// Inside braces, a dotted key spreads one child over several items. They cannot be edited separately, so the tables
		// are sealed.
		table.Sealed = table.Sealed || table.Bracketed
		dotted.Sealed, b.dotted[dotted] = table.Bracketed, true
	}
	n.Start = int(expression.Raw.Offset)
	n.ValueStart = b.text.SpacesAfter(b.text.SpacesAfter(keyEnd) + len("="))
	n.End = n.Start + int(expression.Raw.Length)
	return n, b.setValue(n, expression.Value())
}

// setValue gives n the kind and content of a parsed value. An array is sealed, so an edit replaces it as a whole.
func (b *builder) setValue(n *tree.Node, value *unstable.Node) error {
	if len(b.positions) > maxValues {
		return tree.TooMany(n.Start, maxValues)
	}
	n.Implied, n.Sealed = false, false
	switch value.Kind {
	case unstable.String:
		n.Kind, n.Text = tree.String, string(value.Data)
	case unstable.Array:
		n.Kind, n.Sealed = tree.List, true
		return b.addItems(n, value)
	case unstable.InlineTable:
		n.Kind, n.Bracketed = tree.Map, true
		return b.addItems(n, value)
	default:
		n.Kind, n.Text = tree.Literal, string(value.Data)
		// The parser only finds the end of a number or date, so the decoder is used to validate it.
		if gotoml.Unmarshal([]byte("v = "+n.Text), &map[string]any{}) != nil {
			return &tree.Error{Offset: n.Start, Reason: "this key has an invalid number or date"}
		}
	}
	return nil
}

func (b *builder) addItems(n *tree.Node, container *unstable.Node) (err error) {
	if b.positions[n].depth >= tree.MaxDepth {
		return tree.TooDeep(n.Start)
	}
	for items := container.Children(); err == nil && items.Next(); {
		switch item := items.Node(); item.Kind {
		case unstable.Comment:
			b.hasComments = true
		case unstable.KeyValue:
			_, err = b.addPair(n, item)
		default:
			err = b.setValue(b.attach(n, &tree.Node{Start: n.Start}), item)
		}
	}
	return err
}
