package registry

import (
	"iter"
	"strings"

	"mcpm/spec/stack"
)

// pieces cuts a template into runs of text, each with the name in the {braces}
// that follow it. The name is empty where none do.
func pieces(template string) iter.Seq2[string, string] {
	return func(yield func(text, name string) bool) {
		for piece := range strings.SplitAfterSeq(template, "}") {
			text, name := piece, ""
			open := strings.LastIndexByte(piece, '{')
			if open >= 0 && strings.HasSuffix(piece[open+1:], "}") && open+2 < len(piece) {
				text, name = piece[:open], piece[open+1:len(piece)-1]
			}
			if !yield(text, name) {
				return
			}
		}
	}
}

// fill puts values into a template, and leaves other braces as they are. The
// template is the registry's, so none of it can become a reference.
func fill(template string, values map[string]stack.Text) stack.Text {
	var filled strings.Builder
	for text, name := range pieces(template) {
		value, known := values[name]
		if !known && name != "" {
			value = stack.Literal("{" + name + "}")
		}
		filled.WriteString(string(stack.Literal(text) + value))
	}
	return stack.Text(filled.String())
}
