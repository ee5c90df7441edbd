package toml

import (
	"slices"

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
		if batch.Parent.Bracketed {
			e.changeInline(batch)
		} else {
			e.changeTable(batch)
		}
	}
	// New headers are inserted last, because a pair inserted at the same offset must come before them.
	for _, s := range e.sections {
		e.Insert(s.offset, e.Newline+e.Newline+s.text)
	}
	result := e.String()
	switch {
	case tree.Text(result).IsBlank(): // An empty root table has no statements, so its header is written here.
		return "[" + renderKey(f.rootKey) + "]" + e.Newline, nil
	case f.text == "":
		return result + e.Newline, nil
	}
	return result, nil
}

type editor struct {
	*File
	*tree.Patch
	// sections holds the new headers, which are inserted after all other changes.
	sections []section
}

// section is a new header with its pairs, and the offset where it will be inserted.
type section struct {
	offset int
	text   string
}

// changeInline edits a table that is written in braces.
func (e *editor) changeInline(batch *tree.Batch) {
	for _, child := range batch.Parent.Children {
		switch replacement := batch.Replaced[child]; {
		case replacement == nil:
		case replacement.Kind == tree.Fragment:
			e.Replace(child.Start, child.End, replacement.Text)
		default:
			e.Replace(child.ValueStart, child.End, renderValue(replacement))
		}
	}
	indent, _ := e.text.Indent(batch.Parent.Start)
	e.AddAndRemove(batch, tree.Brackets{
		Render: func(n *tree.Node, _ string, _ bool) string { return renderPair(n) },
		Indent: indent, Step: "  ", Space: " ", Pad: " ",
	})
}

// changeTable edits a table that is defined by headers or dotted keys.
func (e *editor) changeTable(batch *tree.Batch) {
	added := batch.Added
	for _, child := range batch.Parent.Children {
		replacement, changed := batch.Replaced[child]
		if !changed {
			continue
		}
		runs := e.runsOf(child)
		if replacement != nil && e.replace(child, replacement, runs[0]) {
			runs = runs[1:]
		} else if replacement != nil {
			added = append(slices.Clip(added), replacement)
		}
		for _, run := range runs {
			e.cut(run)
		}
	}
	if len(added) > 0 {
		e.append(batch.Parent, added)
	}
}

// replace writes replacement over run, which is the first group of adjacent statements that define old. It reports
// false if the replacement is not valid there.
func (e *editor) replace(old, replacement *tree.Node, run statement) bool {
	parent := e.positions[old].parent
	switch {
	case replacement.Kind == tree.Fragment:
		e.Replace(run.start, run.end, replacement.Text)
	case run.isHeader && replacement.Kind == tree.Map:
		e.Replace(run.start, run.end, e.renderSection(parent, replacement))
	case run.isHeader:
		return false
	case old.Implied:
		e.Replace(run.start, run.end, e.keyPrefix(run.table, parent)+renderPair(replacement))
	default:
		e.Replace(old.ValueStart, old.End, renderValue(replacement))
	}
	return true
}

// cut removes the lines of a run of statements.
func (e *editor) cut(run statement) {
	e.CutLines(run.start, run.end)
	if !run.isHeader {
		return
	}
	// The blank line above a header is removed with the header.
	lineAbove := e.text.BreakBefore(e.text.SpacesBefore(run.start))
	e.Cut(e.text.BreakBefore(lineAbove), lineAbove)
}

// append adds members to a table. A server gets its own header, unless the file writes its servers as pairs.
// Everything else is written as a pair.
func (e *editor) append(table *tree.Node, members []*tree.Node) {
	lastLine, hasLastLine := e.lastLineOf(table)
	holdsServers := e.positions[table].depth == 1
	wantsHeaders := holdsServers && (!hasLastLine || lastLine.isHeader || table.Implied)
	indent, _ := e.text.Indent(lastLine.start)
	sectionEnd := e.sectionEnd(table)
	for _, n := range members {
		switch {
		case n.Kind == tree.Fragment:
			e.sections = append(e.sections, section{sectionEnd, n.Text})
		case wantsHeaders && n.Kind == tree.Map:
			e.sections = append(e.sections, section{sectionEnd, e.renderSection(table, n)})
		case hasLastLine:
			e.Insert(lastLine.end, e.Newline+indent+e.keyPrefix(lastLine.table, table)+renderPair(n))
		default:
			e.Insert(0, e.keyPrefix(e.top, table)+renderPair(n)+e.Newline)
		}
	}
}

// lastLineOf returns the last statement after which a new pair would belong to table.
func (e *editor) lastLineOf(table *tree.Node) (statement, bool) {
	for _, i := range slices.Backward(e.statementsOf(table)) {
		if s := e.statements[i]; e.positions[s.table].depth <= e.positions[table].depth {
			return s, true
		}
	}
	return statement{}, false
}

// sectionEnd returns the offset after table's last statement at which a new header can go.
func (e *editor) sectionEnd(table *tree.Node) int {
	indexes := e.statementsOf(table)
	if len(indexes) == 0 {
		return e.text.BreakBefore(len(e.text))
	}
	last := indexes[len(indexes)-1]
	for last+1 < len(e.statements) && !e.statements[last+1].isHeader {
		last++
	}
	return e.statements[last].end
}
