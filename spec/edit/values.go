package edit

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/lazy"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
	"mcpm/spec/syntax"
)

var referencePattern = lazy.Regexp(`\$\{(path\.root|path\.home|path\.project|var\.[a-z][a-z0-9_-]*)\}`)

// templateExpression returns the expression for a string in which ${path.NAME} and ${var.NAME} are references.
func templateExpression(s string) string {
	var out strings.Builder
	copied := 0
	for _, match := range referencePattern().FindAllStringSubmatchIndex(s, -1) {
		start, end := match[0], match[1]
		if end-start == len(s) {
			return s[match[2]:match[3]] // A lone reference needs neither quotes nor braces.
		}
		out.WriteString(syntax.EscapeBeforeInterpolation(s[copied:start]) + s[start:end])
		copied = end
	}
	return `"` + out.String() + strings.TrimPrefix(syntax.Quote(s[copied:]), `"`)
}

// ParseText returns the text for a string in which ${path.NAME} and ${var.NAME} are references.
func ParseText(s string) stack.Text {
	var text stack.Text
	copied := 0
	for _, match := range referencePattern().FindAllStringIndex(s, -1) {
		text, copied = text+stack.Literal(s[copied:match[0]])+stack.Text(s[match[0]:match[1]]), match[1]
	}
	return text + stack.Literal(s[copied:])
}

// TextsOf merges two maps with the same kind of key, such as a variable's name. The values of plain are read with
// [ParseText], and those of secrets are names of secrets, which become references.
func TextsOf(plain, secrets map[string]string) map[string]stack.Text {
	texts := map[string]stack.Text{}
	for name, value := range plain {
		texts[name] = ParseText(value)
	}
	for name, secret := range secrets {
		texts[name] = stack.SecretRef(secret).Text()
	}
	return texts
}

// listExpression returns a list of the items, followed by references to the secrets.
func listExpression(items []string, expression func(string) string, secrets ...string) string {
	expressions := make([]string, len(items))
	for i, item := range items {
		expressions[i] = expression(item)
	}
	for _, secret := range secrets {
		expressions = append(expressions, "secret."+secret)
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
