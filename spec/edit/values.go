package edit

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"mcpm/spec/sorted"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/syntax"
)

var referencePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\{(path\.root|path\.home|path\.project|var\.[a-z][a-z0-9_-]*)\}`)
})

// templateExpression returns the expression for a string in which ${path.NAME} and ${var.NAME} are references.
func templateExpression(s string) string {
	var out strings.Builder
	copied := 0
	for _, match := range referencePattern().FindAllStringSubmatchIndex(s, -1) {
		start, end := match[0], match[1]
		if end-start == len(s) {
			return s[match[2]:match[3]]
		}
		out.WriteString(syntax.EscapeBeforeInterpolation(s[copied:start]) + s[start:end])
		copied = end
	}
	return `"` + out.String() + strings.TrimPrefix(syntax.Quote(s[copied:]), `"`)
}

func listExpression(items []string, expression func(string) string) string {
	expressions := make([]string, len(items))
	for i, item := range items {
		expressions[i] = expression(item)
	}
	return "[" + strings.Join(expressions, ", ") + "]"
}

// objectExpression returns a map of expressions, with one item per line.
func objectExpression(values map[string]string) string {
	var out strings.Builder
	for _, name := range sorted.Keys(values) {
		key := name
		if !hclsyntax.ValidIdentifier(name) || name == "for" { // A bare "for" would start a loop.
			key = syntax.Quote(name)
		}
		fmt.Fprintf(&out, "%s = %s\n", key, values[name])
	}
	return "{\n" + out.String() + "}"
}
