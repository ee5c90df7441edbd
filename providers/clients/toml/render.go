package toml

import (
	"strings"

	"mcpm/providers/clients/tree"
)

// renderSection writes n, a new member of parent, under a header.
func (e *editor) renderSection(parent, n *tree.Node) string {
	lines := []string{"[" + e.keyPrefix(e.top, parent) + renderKey(n.Key) + "]"}
	for _, member := range n.Children {
		lines = append(lines, renderPair(member))
	}
	return strings.Join(lines, e.Newline)
}

// keyPrefix returns the dotted key of table, relative to the enclosing table outer. The result ends with a dot, or
// is empty if the two tables are the same.
func (f *File) keyPrefix(outer, table *tree.Node) string {
	if table == outer || table == f.top {
		return ""
	}
	return f.keyPrefix(outer, f.positions[table].parent) + renderKey(table.Key) + "."
}

func renderPair(n *tree.Node) string {
	if n.Kind == tree.Fragment {
		return n.Text
	}
	return renderKey(n.Key) + " = " + renderValue(n)
}

func renderKey(name string) string {
	const bare = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	if name != "" && strings.Trim(name, bare) == "" {
		return name
	}
	return tree.Quote(name)
}

func renderValue(n *tree.Node) string {
	switch {
	case n.Kind == tree.String:
		return tree.Quote(n.Text)
	case n.Kind == tree.List:
		return "[" + tree.Join(n.Children, renderValue, ", ") + "]"
	case n.Kind != tree.Map:
		return n.Text
	case len(n.Children) == 0:
		return "{}"
	}
	return "{ " + tree.Join(n.Children, renderPair, ", ") + " }"
}
