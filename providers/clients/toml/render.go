package toml

import (
	"strings"

	"mcpm/providers/clients/tree"
)

// section writes n, a new member of parent, under a header.
func (e *editor) section(parent, n *tree.Node) string {
	lines := []string{"[" + e.keyPrefix(e.top, parent) + key(n.Key) + "]"}
	for _, member := range n.Children {
		lines = append(lines, pair(member))
	}
	return strings.Join(lines, e.Newline)
}

// keyPrefix returns the dotted key that leads from a table to one inside it,
// with a final dot.
func (f *File) keyPrefix(from, to *tree.Node) string {
	if to == from || to == f.top {
		return ""
	}
	return f.keyPrefix(from, f.places[to].parent) + key(to.Key) + "."
}

func pair(n *tree.Node) string {
	if n.Kind == tree.Fragment {
		return n.Text
	}
	return key(n.Key) + " = " + value(n)
}

func key(name string) string {
	const bare = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	if name != "" && strings.Trim(name, bare) == "" {
		return name
	}
	return tree.Quote(name)
}

func value(n *tree.Node) string {
	switch {
	case n.Kind == tree.String:
		return tree.Quote(n.Text)
	case n.Kind == tree.List:
		return "[" + tree.Join(n.Children, value, ", ") + "]"
	case n.Kind != tree.Map:
		return n.Text
	case len(n.Children) == 0:
		return "{}"
	}
	return "{ " + tree.Join(n.Children, pair, ", ") + " }"
}
