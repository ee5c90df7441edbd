package yaml

import (
	"strings"

	"mcpm/providers/clients/tree"
)

// stepFor returns how much further than its key the file indents a container of the given kind.
func (f *File) stepFor(kind tree.Kind) string {
	if kind == tree.List {
		return f.listStep
	}
	return f.step
}

// blockLines writes the children of a block container, each after a line break.
func (e *editor) blockLines(container tree.Kind, children []*tree.Node, indent string) string {
	return tree.Join(children, func(n *tree.Node) string {
		return e.Newline + indent + e.blockItem(container, n, indent)
	}, "")
}

// blockItem returns the text of one child of a block container. The caller writes indent before the first line.
func (e *editor) blockItem(container tree.Kind, n *tree.Node, indent string) string {
	switch {
	case n.Kind == tree.Fragment:
		return reindent(n.Text, indent)
	case container == tree.List && len(n.Children) > 0:
		return "- " + strings.TrimLeft(e.blockLines(n.Kind, n.Children, indent+"  "), whiteSpace)
	case container == tree.List:
		return "- " + renderFlow(n)
	case len(n.Children) > 0:
		return renderScalar(n.Key) + ":" + e.blockLines(n.Kind, n.Children, indent+e.stepFor(n.Kind))
	}
	return renderScalar(n.Key) + ": " + renderFlow(n)
}

// flowItem returns the function that writes a child of a bracketed container.
func flowItem(container tree.Kind) func(*tree.Node) string {
	return func(n *tree.Node) string {
		if container == tree.List || n.Kind == tree.Fragment {
			return renderFlow(n)
		}
		return renderScalar(n.Key) + ": " + renderFlow(n)
	}
}

// renderFlow returns a value on one line, in YAML's flow style, which uses braces and brackets.
func renderFlow(n *tree.Node) string {
	switch n.Kind {
	case tree.Map:
		return "{" + tree.Join(n.Children, flowItem(tree.Map), ", ") + "}"
	case tree.List:
		return "[" + tree.Join(n.Children, renderFlow, ", ") + "]"
	case tree.String:
		return renderScalar(n.Text)
	case tree.Null:
		return "null"
	default:
		return n.Text
	}
}

// renderScalar returns a string as YAML. It omits the quotes only if every version of YAML would read the result as a
// string.
func renderScalar(text string) string {
	const safeAtStart = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ/"
	switch strings.ToLower(text) {
	case "", "y", "n", "yes", "no", "on", "off", "true", "false", "null":
		return tree.Quote(text)
	}
	if strings.IndexByte(safeAtStart, text[0]) < 0 || strings.Trim(text, safeAtStart+"0123456789_-.") != "" {
		return tree.Quote(text)
	}
	return text
}
