package jsonc

import (
	"strings"

	"mcpm/providers/clients/tree"
)

// Apply implements [tree.File].
func (f *File) Apply(changes []tree.Change) (string, error) {
	e := editor{Patch: tree.NewPatch(f.text), step: "  ", space: " "}
	if len(f.top.Children) > 0 {
		e.followStyleOf(f.top.Children[0])
	}
	for _, batch := range tree.Batches(changes) {
		if batch.Parent.Implied {
			e.addTop(batch.Added)
		} else {
			e.change(batch, batch.Parent == f.top)
		}
	}
	return e.String(), nil
}

type editor struct {
	*tree.Patch
	// step is one level of indentation, and space is the text after a colon or comma.
	step, space string
}

// followStyleOf makes new text use the same indentation and spacing as an existing top-level member.
func (e *editor) followStyleOf(member *tree.Node) {
	if indent, beginsLine := e.Text.Indent(member.Start); beginsLine {
		e.step = indent
	}
	if e.Text[member.ValueStart-1] == ':' {
		e.space = ""
	}
}

// addTop writes the outermost object, after any comments in the file.
func (e *editor) addTop(members []*tree.Node) {
	if _, beginsLine := e.Text.Indent(len(e.Text)); !beginsLine {
		e.Insert(len(e.Text), e.Newline)
	}
	const expand = true
	e.Insert(len(e.Text), e.renderValue(tree.NewMap("", members...), "", expand)+e.Newline)
}

// change makes the changes to one container. isTop is true for the file's outermost object.
func (e *editor) change(batch *tree.Batch, isTop bool) {
	for _, child := range batch.Parent.Children {
		if replacement := batch.Replaced[child]; replacement != nil {
			e.replace(child, replacement)
		}
	}
	indent, beginsLine := e.Text.Indent(batch.Parent.Start)
	render := e.renderMember
	if batch.Parent.Kind == tree.List {
		render = e.renderValue
	}
	e.AddAndRemove(batch, tree.Brackets{
		Render: render, Indent: indent, Step: e.step, Expand: beginsLine || isTop, Space: e.space,
	})
}

func (e *editor) replace(old, replacement *tree.Node) {
	if replacement.Kind == tree.Fragment {
		e.Replace(old.Start, old.End, replacement.Text)
		return
	}
	indent, beginsLine := e.Text.Indent(old.Start)
	wasOneLine := len(old.Children) > 0 && !strings.Contains(string(e.Text[old.ValueStart:old.End]), "\n")
	e.Replace(old.ValueStart, old.End, e.renderValue(replacement, indent, beginsLine && !wasOneLine))
}

// renderMember returns the text of a key and its value. If expand is true, a container gets one item to a line,
// indented one step beyond indent. renderValue and renderItems take the same parameters.
func (e *editor) renderMember(n *tree.Node, indent string, expand bool) string {
	if n.Kind == tree.Fragment {
		return n.Text
	}
	return tree.Quote(n.Key) + ":" + e.space + e.renderValue(n, indent, expand)
}

func (e *editor) renderValue(n *tree.Node, indent string, expand bool) string {
	switch n.Kind {
	case tree.Map:
		return "{" + e.renderItems(n, e.renderMember, indent, expand) + "}"
	case tree.List:
		return "[" + e.renderItems(n, e.renderValue, indent, expand) + "]"
	case tree.String:
		return tree.Quote(n.Text)
	case tree.Null:
		return "null"
	default:
		return n.Text
	}
}

func (e *editor) renderItems(
	n *tree.Node, render func(*tree.Node, string, bool) string, indent string, expand bool,
) string {
	inner := indent + e.step
	texts := make([]string, len(n.Children))
	for i, child := range n.Children {
		texts[i] = render(child, inner, expand)
	}
	if !expand || len(texts) == 0 {
		return strings.Join(texts, ","+e.space)
	}
	return e.Newline + inner + strings.Join(texts, ","+e.Newline+inner) + e.Newline + indent
}
