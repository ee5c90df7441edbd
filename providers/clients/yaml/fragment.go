package yaml

import (
	"slices"
	"strings"

	"mcpm/providers/clients/tree"
)

// Fragment implements [tree.File]. A fragment is a YAML document that holds the
// child alone: its lines with their indentation, or its text between brackets.
func (f *File) Fragment(parent, child *tree.Node) string {
	brackets := renderFlow(&tree.Node{Kind: parent.Kind})
	switch {
	case parent.Sealed:
		return brackets[:1] + flowItem(parent.Kind)(child) + brackets[1:]
	case parent.Bracketed:
		return brackets[:1] + string(f.text[child.Start:child.End]) + brackets[1:]
	}
	return f.indentOf(child) + string(f.text[child.Start:f.blockEnd[child]])
}

// fitFragments keeps each fragment as source text if its new container has the same style, flow or block, as its
// original container. Otherwise it converts the fragment to a parsed value.
func (f *File) fitFragments(changes []tree.Change) ([]tree.Change, error) {
	changes = slices.Clone(changes)
	for i, change := range changes {
		if change.New == nil || change.New.Kind != tree.Fragment {
			continue
		}
		source := change.New.Text
		wasFlow := len(source) > len("{}") && (source[0] == '{' || source[0] == '[')
		isFlow := change.Parent.Bracketed && !f.isEmptyBlock(change.Parent)
		if wasFlow != isFlow {
			parsed, err := (&File{text: tree.Text(source + "\n")}).read()
			if err != nil || len(parsed.Children) != 1 {
				return nil, tree.ErrFragment
			}
			changes[i].New = parsed.Children[0]
		} else if isFlow {
			changes[i].New = &tree.Node{Kind: tree.Fragment, Text: source[1 : len(source)-1]}
		}
	}
	return changes, nil
}

// reindent changes a block fragment's indentation to indent. The first line is returned without indentation.
func reindent(source, indent string) string {
	text := strings.TrimLeft(source, " ")
	return strings.ReplaceAll(text, "\n"+source[:len(source)-len(text)], "\n"+indent)
}
