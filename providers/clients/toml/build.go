package toml

import (
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"mcpm/providers/clients/tree"
)

// builder turns the parser's expressions into a File. It leaves it to
// checkMeaning to refuse keys that collide.
type builder struct {
	*File
	parser  unstable.Parser
	members map[member]*tree.Node
	// table is the one opened by the last header.
	table *tree.Node
}

type member struct {
	parent *tree.Node
	key    string
}

func newBuilder(text, rootKey string) *builder {
	top := &tree.Node{Kind: tree.Map, Implied: true}
	return &builder{
		File: &File{
			text: tree.Text(text), top: top, rootKey: rootKey,
			places: map[*tree.Node]place{}, definition: map[*tree.Node]int{},
		},
		parser:  unstable.Parser{KeepComments: true},
		members: map[member]*tree.Node{},
		table:   top,
	}
}

func (b *builder) add(expression *unstable.Node) error {
	b.comments = b.comments || expression.Kind == unstable.Comment || expression.Next() != nil
	if expression.Kind == unstable.Comment {
		return nil
	}
	b.top.Implied = false
	if expression.Kind != unstable.KeyValue {
		return b.header(expression)
	}
	n, err := b.pair(b.table, expression)
	if err == nil {
		b.define(n, statement{start: n.Start, end: b.text.LineEnd(n.End), table: b.table})
	}
	return err
}

func (b *builder) define(n *tree.Node, s statement) {
	b.definition[n] = len(b.statements)
	b.statements = append(b.statements, s)
}

func (b *builder) header(expression *unstable.Node) error {
	n, keyEnd, err := b.follow(b.top, expression.Key())
	if err != nil {
		return err
	}
	start := strings.LastIndexByte(string(b.text[:keyEnd]), '\n') + 1
	n.Start, n.Implied = b.text.SpacesAfter(start), false
	n.ValueStart = n.Start
	if expression.Kind == unstable.ArrayTable {
		n.Kind = tree.List
		n = b.attach(n, &tree.Node{Kind: tree.Map, Start: n.Start})
	}
	n.Sealed = false
	b.table = n
	b.define(n, statement{start: n.Start, end: b.text.LineEnd(keyEnd), isHeader: true, table: n})
	return nil
}

// follow walks down a dotted key, making the tables on the way.
func (b *builder) follow(n *tree.Node, key unstable.Iterator) (_ *tree.Node, keyEnd int, _ error) {
	for key.Next() {
		part := key.Node()
		if n.Kind == tree.List && len(n.Children) > 0 {
			n = n.Children[len(n.Children)-1]
		}
		if n = b.child(n, string(part.Data)); b.places[n].depth > tree.MaxDepth {
			return nil, 0, tree.TooDeep(int(part.Raw.Offset))
		}
		keyEnd = int(part.Raw.Offset + part.Raw.Length)
	}
	return n, keyEnd, nil
}

// child returns the member of parent with the given key, new if need be. A
// table that only its children imply has no line to which a key could be added,
// so it is sealed. The root is not: its members bring their own headers.
func (b *builder) child(parent *tree.Node, key string) *tree.Node {
	n := b.members[member{parent, key}]
	if n == nil {
		n = b.attach(parent, &tree.Node{Kind: tree.Map, Key: key, Implied: true, Sealed: parent != b.top})
		b.members[member{parent, key}] = n
	}
	return n
}

func (b *builder) attach(parent, child *tree.Node) *tree.Node {
	parent.Children = append(parent.Children, child)
	b.places[child] = place{parent, b.places[parent].depth + 1}
	return child
}

func (b *builder) pair(table *tree.Node, expression *unstable.Node) (*tree.Node, error) {
	n, keyEnd, err := b.follow(table, expression.Key())
	if err != nil {
		return nil, err
	}
	for dotted := b.places[n].parent; dotted != table; dotted = b.places[dotted].parent {
		// Between braces, a dotted key spreads one child over several items.
		table.Sealed = table.Sealed || table.Bracketed
		dotted.Sealed = table.Bracketed
	}
	n.Start = int(expression.Raw.Offset)
	n.ValueStart = b.text.SpacesAfter(b.text.SpacesAfter(keyEnd) + len("="))
	n.End = n.Start + int(expression.Raw.Length)
	return n, b.value(n, expression.Value())
}

func (b *builder) value(n *tree.Node, value *unstable.Node) error {
	n.Implied, n.Sealed = false, false
	switch value.Kind {
	case unstable.String:
		n.Kind, n.Text = tree.String, string(value.Data)
	case unstable.Array:
		n.Kind, n.Sealed = tree.List, true
		return b.items(n, value)
	case unstable.InlineTable:
		n.Kind, n.Bracketed = tree.Map, true
		return b.items(n, value)
	default:
		n.Kind, n.Text = tree.Literal, string(value.Data)
	}
	return nil
}

func (b *builder) items(n *tree.Node, container *unstable.Node) (err error) {
	if b.places[n].depth >= tree.MaxDepth {
		return tree.TooDeep(n.Start)
	}
	for items := container.Children(); err == nil && items.Next(); {
		switch item := items.Node(); item.Kind {
		case unstable.Comment:
			b.comments = true
		case unstable.KeyValue:
			_, err = b.pair(n, item)
		default:
			err = b.value(b.attach(n, &tree.Node{Start: n.Start}), item)
		}
	}
	return err
}
