package yaml

import (
	"strings"

	"mcpm/providers/clients/tree"
)

// Apply implements [tree.File].
func (f *File) Apply(changes []tree.Change) (string, error) {
	changes, err := f.fitFragments(changes)
	if err != nil {
		return "", err
	}
	e := editor{File: f, Patch: tree.NewPatch(f.text)}
	for _, batch := range tree.Batches(changes) {
		switch parent := batch.Parent; {
		case parent.Implied:
			e.addFirstMembers(batch)
		case f.isEmptyBlock(parent):
			e.expandEmptyBlock(batch)
		case parent.Bracketed:
			e.changeFlowStyle(batch)
		default:
			e.changeBlock(batch)
		}
	}
	return e.String(), nil
}

type editor struct {
	*File
	*tree.Patch
}

// addFirstMembers writes the first members of a file that has none.
func (e *editor) addFirstMembers(batch *tree.Batch) {
	e.Insert(e.text.BreakBefore(len(e.text)), e.blockLines(batch.Parent.Kind, batch.Added, ""))
	if e.text == "" {
		e.Insert(0, e.Newline)
	}
}

// isEmptyBlock reports whether n is a {} or [] that stands for an empty block, and becomes a block when it gains items.
func (f *File) isEmptyBlock(n *tree.Node) bool {
	_, inBlock := f.blockEnd[n]
	return inBlock && n.Bracketed && n.End-n.ValueStart == len("{}") &&
		f.text[f.text.SpacesBefore(n.ValueStart)-1] == ':'
}

func (e *editor) expandEmptyBlock(batch *tree.Batch) {
	n := batch.Parent
	e.Cut(e.text.SpacesBefore(n.ValueStart), n.End)
	e.Insert(e.blockEnd[n], e.blockLines(n.Kind, batch.Added, e.indentOf(n)+e.stepFor(n.Kind)))
}

// changeFlowStyle edits a collection that is written in braces or brackets.
func (e *editor) changeFlowStyle(batch *tree.Batch) {
	parent := batch.Parent
	render := flowItem(parent.Kind)
	for _, child := range parent.Children {
		if replacement := batch.Replaced[child]; replacement != nil {
			e.Replace(child.Start, child.End, render(replacement))
		}
	}
	e.AddAndRemove(batch, tree.Brackets{
		Render: func(n *tree.Node, _ string, _ bool) string { return render(n) },
		Indent: e.indentOf(parent), Step: e.step, Space: " ",
	})
}

func (e *editor) changeBlock(batch *tree.Batch) {
	parent := batch.Parent
	first, last := parent.Children[0], parent.Children[len(parent.Children)-1]
	indent := e.indentOf(first)
	for _, child := range parent.Children {
		if batch.Removes(child) {
			e.CutLines(child.Start, e.blockEnd[child])
		} else if replacement := batch.Replaced[child]; replacement != nil {
			e.replaceBlock(child, replacement, e.blockItem(parent.Kind, replacement, indent))
		}
	}
	if len(batch.Added) > 0 {
		e.Insert(e.blockEnd[last], e.blockLines(parent.Kind, batch.Added, indent))
	} else if batch.LastKept() == nil && parent != e.top {
		// A key with nothing under it would be null, so it gets {} or [].
		e.Insert(e.lastWordEnd(parent.Start, first.Start), " "+renderFlow(&tree.Node{Kind: parent.Kind}))
	}
}

// replaceBlock replaces a member of a block container. It keeps the comment on the member's first line and, if the
// member has no value, the comments below it.
func (e *editor) replaceBlock(old, replacement *tree.Node, text string) {
	end := e.blockEnd[old]
	if replacement.Kind == tree.Fragment {
		e.Replace(old.Start, end, text)
		return
	}
	lineEnd := e.text.LineEnd(old.Start)
	if old.Kind == tree.Null && old.ValueStart < lineEnd || old.ValueStart == end {
		end = lineEnd
	}
	comment := string(e.text[e.lastWordEnd(old.Start, lineEnd):lineEnd])
	firstLine, _, _ := strings.Cut(text, e.Newline)
	e.Replace(old.Start, end, firstLine+comment+text[len(firstLine):])
}
