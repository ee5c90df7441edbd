package yaml

import (
	"strings"

	"mcpm/providers/clients/tree"
)

// editableDepth is how many levels of containers get offsets: the document, the map of servers, an entry, and two
// levels inside an entry. Deeper containers are sealed, which means that they can be replaced only as a whole.
const editableDepth = 5

// layOut sets the nodes' offsets and detects the file's indentation. It marks a container as [tree.Node.Sealed] if it
// cannot match the text to the children.
func (f *File) layOut(documentEnd int) {
	f.blockEnd = map[*tree.Node]int{}
	f.top.ValueStart, f.top.End = f.top.Start, documentEnd
	if f.top.Bracketed {
		f.top.ValueStart += max(0, strings.IndexAny(string(f.text[f.top.Start:]), "{["))
	}
	f.layOutChildren(f.top, 0)
	f.detectIndentation()
}

// layOutChildren sets the offsets of everything inside n, which is depth levels below the top.
func (f *File) layOutChildren(n *tree.Node, depth int) {
	// An implied container, such as an alias, has no text of its own to locate.
	if !n.IsContainer() || n.Implied {
		return
	}
	// A map with a merge key ("<<") is already sealed, but its own members still get offsets. The members that it
	// inherits come last, and are left out because they have no text here.
	written := n.Children
	for len(written) > 0 && n.Sealed && written[len(written)-1].Implied {
		written = written[:len(written)-1]
	}
	locate := f.locateBlockMembers
	if n.Bracketed {
		locate = f.locateFlowItems
	}
	if depth == editableDepth || !locate(n, written) {
		seal(n)
		return
	}
	for _, child := range written {
		f.layOutChildren(child, depth+1)
	}
}

// seal marks n and everything inside it as sealed. The nodes inside get empty ranges at n's start.
func seal(n *tree.Node) {
	n.Sealed = true
	if !n.Implied {
		for _, child := range n.Children {
			child.Start, child.ValueStart, child.End = n.Start, n.Start, n.Start
			seal(child)
		}
	}
}

// locateBlockMembers sets the offsets of a block container's members, each of which has its own lines. It reports
// false if the text does not match the members.
func (f *File) locateBlockMembers(n *tree.Node, members []*tree.Node) bool {
	for i, member := range members {
		limit := n.End
		if i+1 < len(members) {
			limit = members[i+1].Start
		}
		lineStart := member.Start
		member.Start = f.text.SpacesAfter(lineStart)
		if i == 0 {
			// The first member can share its line with the dash of its container.
			member.Start = max(member.Start, n.ValueStart)
		}
		if member.Start >= limit || limit > n.End || f.text[member.Start] == '?' {
			return false
		}
		member.End = f.lastLineEnd(member.Start, limit, member.Start-lineStart)
		member.ValueStart = f.valueStart(member, n.Kind == tree.Map, n.Kind == tree.List)
		f.blockEnd[member] = member.End // End moves to the closing bracket if the member's value is bracketed.
	}
	return true
}

// lastLineEnd returns the end of the last line of the member that starts at start. The comments that follow belong
// to the member as long as they are indented beyond column.
func (f *File) lastLineEnd(start, limit, column int) int {
	end, attached := f.text.LineEnd(start), true
	offset := start
	for line := range strings.Lines(string(f.text[start:limit])) {
		content := strings.TrimLeft(line, whiteSpace)
		if content != "" {
			attached = content[0] != '#' || attached && len(line)-len(content) > column
			if attached {
				end = f.text.LineEnd(offset)
			}
		}
		offset += len(line)
	}
	return end
}

// valueStart returns the offset after a member's key or dash, and after any anchor and tag.
func (f *File) valueStart(member *tree.Node, hasKey, hasDash bool) int {
	inKey, beforeDash := hasKey, hasDash
	for start, end := range f.tokens(member.Start, member.End) {
		switch {
		case inKey:
			inKey = f.text[start:end] != ":"
		case beforeDash:
			beforeDash = false
		case !startsAnchorOrTag(f.text[start]):
			return start
		}
	}
	return member.End
}

// locateFlowItems sets the offsets of a bracketed container's items, and moves the container's End to its closing
// bracket. It reports false if the text does not match the items.
func (f *File) locateFlowItems(n *tree.Node, items []*tree.Node) bool {
	depth, count, inItem := 0, 0, false
	for start, end := range f.tokens(n.ValueStart, n.End) {
		switch c := f.text[start]; {
		case depth == 0 && c != '{' && c != '[':
			return false
		case depth == 0:
			depth++
		case depth == 1 && (c == '}' || c == ']'):
			n.End = end
			return count == len(items) && f.locateValues(n, items)
		case depth == 1 && c == ',':
			inItem = false
		case !inItem && count == len(items):
			return false
		default:
			if !inItem {
				items[count].Start, inItem = start, true
				count++
			}
			items[count-1].End = end
			depth += strings.Count("{[", string(c)) - strings.Count("}]", string(c))
		}
	}
	return false
}

// locateValues sets the ValueStart of a bracketed container's items. It reports false if an item cannot be edited.
func (f *File) locateValues(n *tree.Node, items []*tree.Node) bool {
	for _, item := range items {
		item.ValueStart = f.valueStart(item, n.Kind == tree.Map, false)
		// A single pair in a flow list, as in [a: b], is a map without braces, which the editor cannot change.
		if item.IsContainer() && !item.Bracketed && !item.Implied {
			return false
		}
	}
	return true
}

// detectIndentation takes the indentation of the first nested map and the first nested list as the file's style.
func (f *File) detectIndentation() {
	steps := map[tree.Kind]int{}
	var visit func(*tree.Node)
	visit = func(n *tree.Node) {
		for _, child := range n.Children {
			if !child.IsContainer() || child.Bracketed || child.Sealed {
				continue
			}
			if _, known := steps[child.Kind]; !known && n.Kind == tree.Map && len(child.Children) > 0 {
				steps[child.Kind] = max(0, f.column(child.Children[0])-f.column(child))
			}
			visit(child)
		}
	}
	f.step = "  "
	if !f.top.Sealed {
		visit(f.top)
	}
	if steps[tree.Map] > 0 {
		f.step = strings.Repeat(" ", steps[tree.Map])
	}
	f.listStep = f.step
	if step, known := steps[tree.List]; known {
		f.listStep = strings.Repeat(" ", step)
	}
}

func (f *File) column(n *tree.Node) int {
	return n.Start - strings.LastIndexByte(string(f.text[:n.Start]), '\n') - 1
}

func (f *File) indentOf(n *tree.Node) string { return strings.Repeat(" ", f.column(n)) }
