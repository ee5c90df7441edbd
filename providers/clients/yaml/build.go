package yaml

import (
	"fmt"

	"github.com/goccy/go-yaml/ast"

	"mcpm/providers/clients/tree"
)

// builder turns the parser's syntax tree into nodes. It sets each member's
// Start to the start of its line, for layOut to refine.
type builder struct {
	*File
	anchors map[string]anchor
	// extent is the size of everything built so far, with aliases expanded.
	extent
}

// extent measures a value by its number of nodes and bytes of text.
type extent struct{ values, bytes int }

// anchor is a value marked with &name, and the size that each alias of it adds to the document.
type anchor struct {
	node *tree.Node
	extent
}

// node converts one value of the parser's syntax tree, with everything inside it.
func (b *builder) node(source ast.Node) (*tree.Node, error) {
	b.values++
	switch source := source.(type) {
	case *ast.MappingNode:
		return b.mapping(source.Values, source.IsFlowStyle)
	case *ast.MappingValueNode:
		return b.mapping([]*ast.MappingValueNode{source}, false)
	case *ast.SequenceNode:
		return b.sequence(source)
	case *ast.AnchorNode:
		return b.anchor(source)
	case *ast.AliasNode:
		return b.alias(source)
	case *ast.TagNode:
		return b.tagged(source)
	case *ast.MappingKeyNode:
		return b.node(source.Value)
	case *ast.LiteralNode:
		return b.scalar(tree.String, source.Value.Value), nil
	case *ast.StringNode:
		return b.scalar(tree.String, source.Value), nil
	case *ast.NullNode, nil:
		return &tree.Node{Kind: tree.Null}, nil
	}
	return b.scalar(tree.Literal, source.GetToken().Value), nil
}

func (b *builder) scalar(kind tree.Kind, text string) *tree.Node {
	b.bytes += len(text)
	return &tree.Node{Kind: kind, Text: text}
}

func (b *builder) tagged(source *ast.TagNode) (*tree.Node, error) {
	n, err := b.node(source.Value)
	if err == nil && n.Kind == tree.Literal && source.Start.Value == "!!str" {
		n.Kind = tree.String
	}
	return n, err
}

func (b *builder) anchor(source *ast.AnchorNode) (*tree.Node, error) {
	before := b.extent
	n, err := b.node(source.Value)
	b.anchors[source.Name.GetToken().Value] = anchor{n, extent{b.values - before.values, b.bytes - before.bytes}}
	return n, err
}

func (b *builder) alias(source *ast.AliasNode) (*tree.Node, error) {
	target, ok := b.anchors[source.Value.GetToken().Value]
	if !ok {
		return nil, b.errorAt(source.Start, "this alias has no anchor before it")
	}
	b.values, b.bytes = b.values+target.values, b.bytes+target.bytes
	if b.values > maxValues || b.bytes > maxExpanded {
		return nil, b.errorAt(source.Start,
			fmt.Sprintf("aliases expand to more than %d MiB or %d values", maxExpanded>>20, maxValues))
	}
	return aliasOf(target.node), nil
}

// aliasOf returns a node with the same value as n but no text to edit.
func aliasOf(n *tree.Node) *tree.Node {
	return &tree.Node{Kind: n.Kind, Key: n.Key, Text: n.Text, Children: n.Children, Sealed: true, Implied: true}
}

func (b *builder) sequence(source *ast.SequenceNode) (*tree.Node, error) {
	list := &tree.Node{Kind: tree.List, Bracketed: source.IsFlowStyle}
	for i, value := range source.Values {
		item, err := b.node(value)
		if err != nil {
			return nil, err
		}
		item.Key = ""
		if i < len(source.Entries) {
			item.Start = b.lineOf(source.Entries[i].Start)
		}
		list.Children = append(list.Children, item)
	}
	return list, nil
}

// mapping builds a map from its pairs. flow is true if the map is written in braces. A map with a merge key (<<)
// inherits members, and is sealed.
func (b *builder) mapping(pairs []*ast.MappingValueNode, flow bool) (*tree.Node, error) {
	n := &tree.Node{Kind: tree.Map, Bracketed: flow}
	var merged []*tree.Node
	for _, pair := range pairs {
		key, err := b.node(pair.Key)
		if err != nil {
			return nil, err
		}
		value, err := b.node(pair.Value)
		if err != nil {
			return nil, err
		}
		switch {
		case !pair.Key.IsMergeKey():
			value.Key, value.Start = key.Text, b.lineOf(pair.Key.GetToken())
			n.Children = append(n.Children, value)
		case value.Kind == tree.List:
			n.Sealed, merged = true, append(merged, value.Children...)
		default:
			n.Sealed, merged = true, append(merged, value)
		}
	}
	if n.Sealed {
		inherit(n, merged)
	}
	return n, nil
}

// inherit gives n the members of the merged maps that it lacks. If several maps have a key, the first wins.
func inherit(n *tree.Node, merged []*tree.Node) {
	has := map[string]bool{}
	for _, member := range n.Children {
		has[member.Key] = true
	}
	for _, source := range merged {
		for _, member := range source.Children {
			if !has[member.Key] {
				has[member.Key] = true
				n.Children = append(n.Children, aliasOf(member))
			}
		}
	}
}
