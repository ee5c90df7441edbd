package tree

import "strings"

// Brackets says how to write into a container of comma-separated items: a
// JSON object, a TOML inline table or a YAML flow collection.
type Brackets struct {
	// Render returns the text of an item. If ownLine is true, the item starts its own line after indent, and may span
	// several lines.
	Render func(item *Node, indent string, ownLine bool) string
	// Indent is the indentation of the container's own line, and Step is one more level of indentation.
	Indent, Step string
	// Expand spreads an empty container over several lines when it gains items.
	Expand bool
	// Space follows a comma within a line. Pad goes just inside the brackets of a container that was empty.
	Space, Pad string
}

// AddAndRemove appends and removes the items of a bracketed container. Removing an item that it appended restores
// the original text, except for white space in an empty container.
func (p *Patch) AddAndRemove(batch *Batch, style Brackets) {
	parent, lastKept := batch.Parent, batch.LastKept()
	if len(parent.Children) == 0 {
		p.fillEmpty(batch, style)
		return
	}
	if lastKept == nil && len(batch.Added) == 0 && !p.hasComments(parent) {
		p.Cut(parent.ValueStart+1, parent.End-1)
		return
	}
	isFirst := true
	for _, child := range parent.Children {
		if batch.Removes(child) {
			p.cutItem(child, isFirst)
		} else {
			isFirst = false
		}
	}
	last := parent.Children[len(parent.Children)-1]
	_, trailingComma := p.commaAfter(last)
	if lastKept != nil {
		p.setComma(lastKept, trailingComma || len(batch.Added) > 0)
	}
	if len(batch.Added) > 0 {
		p.appendItems(batch, style, last)
	}
}

// fillEmpty adds the first items to an empty container.
func (p *Patch) fillEmpty(batch *Batch, style Brackets) {
	start, end := batch.Parent.ValueStart+1, batch.Parent.End-1
	_, closerBeginsLine := p.Text.Indent(end)
	switch blank := p.Text[start:end].IsBlank(); {
	case closerBeginsLine:
		p.Insert(p.lastLineEnd(batch.Parent), p.renderLines(batch.Added, style, style.Indent+style.Step))
	case !blank:
		p.Insert(start, renderInline(batch.Added, style))
	case style.Expand:
		p.Replace(start, end, p.renderLines(batch.Added, style, style.Indent+style.Step)+p.Newline+style.Indent)
	default:
		p.Replace(start, end, style.Pad+renderInline(batch.Added, style)+style.Pad)
	}
}

// appendItems adds the batch's new items after last, the container's last item. They end in a comma if last did.
func (p *Patch) appendItems(batch *Batch, style Brackets, last *Node) {
	offset, comma := last.End, ""
	if commaOffset, ok := p.commaAfter(last); ok {
		offset, comma = commaOffset+1, ","
	}
	indent, lastBeginsLine := p.Text.Indent(last.Start)
	if !lastBeginsLine {
		indent = style.Indent + style.Step
	}
	if _, closerBeginsLine := p.Text.Indent(batch.Parent.End - 1); closerBeginsLine {
		p.Insert(p.lastLineEnd(batch.Parent), p.renderLines(batch.Added, style, indent)+comma)
		return
	}
	if batch.LastKept() != nil {
		p.Insert(offset, style.Space)
	}
	p.Insert(offset, renderInline(batch.Added, style)+comma)
}

// lastLineEnd returns the end of the last line with text before the closing bracket.
func (p *Patch) lastLineEnd(container *Node) int {
	return p.Text.LineEnd(len(strings.TrimRight(string(p.Text[:container.End-1]), " \t\r\n")))
}

func (p *Patch) renderLines(items []*Node, style Brackets, indent string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = p.Newline + indent + style.Render(item, indent, true)
	}
	return strings.Join(texts, ",")
}

func renderInline(items []*Node, style Brackets) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = style.Render(item, "", false)
	}
	return strings.Join(texts, ","+style.Space)
}

// cutItem removes an item, its comma and the white space before or after it. Adjacent comments stay. isFirst is true if
// no item before it is kept.
func (p *Patch) cutItem(item *Node, isFirst bool) {
	end := item.End
	comma, hasComma := p.commaAfter(item)
	if hasComma {
		p.Cut(comma, comma+1)
		if comma == p.Text.SpacesAfter(end) {
			end = comma + 1
		}
	}
	switch _, beginsLine := p.Text.Indent(item.Start); {
	case beginsLine && p.Text.EndsLine(end):
		p.CutLines(item.Start, p.Text.SpacesAfter(end))
	case beginsLine || isFirst && hasComma:
		p.Cut(item.Start, p.Text.SpacesAfter(end))
	case isFirst:
		p.Cut(item.Start, end)
	default:
		p.Cut(p.Text.SpacesBefore(item.Start), end)
	}
}

// setComma adds or removes the comma after an item, so that there is one only if wanted is true.
func (p *Patch) setComma(item *Node, wanted bool) {
	switch commaOffset, hasComma := p.commaAfter(item); {
	case wanted && !hasComma:
		p.Insert(item.End, ",")
	case hasComma && !wanted:
		p.Cut(commaOffset, commaOffset+1)
	}
}

// commaAfter finds the comma that follows an item. Only white space and comments can come between the two, so one
// function works for JSON, TOML and YAML.
func (p *Patch) commaAfter(item *Node) (offset int, found bool) {
	for i := item.End; i < len(p.Text); i++ {
		switch rest := string(p.Text[i:]); {
		case strings.HasPrefix(rest, "/*"):
			i += len("/*") + strings.Index(rest[len("/*"):], "*/") + 1
		case rest[0] == '#' || rest[0] == '/':
			i = p.Text.LineEnd(i)
		case rest[0] > ' ':
			return i, rest[0] == ','
		}
	}
	return 0, false
}

// hasComments reports whether a comment stands between a container's items.
func (p *Patch) hasComments(container *Node) bool {
	start := container.ValueStart
	for _, child := range container.Children {
		if strings.ContainsAny(string(p.Text[start:child.Start]), "#/") {
			return true
		}
		start = child.End
	}
	return strings.ContainsAny(string(p.Text[start:container.End]), "#/")
}
