package registry

import (
	"iter"
	"strings"

	"mcpm/spec/stack"
)

// templatePieces yields each run of text in a template, with the name in the {braces} after it. The name is empty
// if no braces follow.
func templatePieces(template string) iter.Seq2[string, string] {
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

// fillTemplate puts values into a template, and leaves other braces unchanged. The template is untrusted, so its
// text is escaped and cannot become a reference such as ${secret.token}.
func fillTemplate(template string, values map[string]stack.Text) stack.Text {
	var filled strings.Builder
	for text, name := range templatePieces(template) {
		value, known := values[name]
		if !known && name != "" {
			value = stack.Literal("{" + name + "}")
		}
		filled.WriteString(string(stack.Literal(text) + value))
	}
	return stack.Text(filled.String())
}
