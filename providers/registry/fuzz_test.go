package registry

import (
	"strings"
	"testing"

	"mcpm/spec/stack"
)

func FuzzTemplate(f *testing.F) {
	f.Add("a{b}{}{{c}}${d")
	f.Fuzz(func(t *testing.T, template string) {
		var whole strings.Builder
		for text, name := range templatePieces(template) {
			whole.WriteString(text)
			if name != "" {
				whole.WriteString("{" + name + "}")
			}
		}
		if whole.String() != template || fillTemplate(template, nil) != stack.Literal(template) {
			t.Fatalf("%q became %q and %q", template, &whole, fillTemplate(template, nil))
		}
	})
}
