package expression

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"mcpm/spec/lazy"
)

// checkLiteral reports a string or a number that would not reach a server as it is written.
func (c *compiler) checkLiteral(node *hclsyntax.LiteralValueExpr) {
	switch value := node.Val; value.Type() {
	case cty.String:
		if strings.Contains(value.AsString(), ReferenceMark) {
			c.fail(node.Range(), "String has a NUL character",
				"Arguments and environment variables cannot contain NUL. Remove it.")
		}
		if windowsPath().MatchString(value.AsString()) {
			c.checkBackslashes(node.Range())
		}
	case cty.Number:
		c.budget.spend(numberSteps, node.Range())
		// Without this check, 1.10 and 0755 would reach a server as 1.1 and 755.
		if !inRange(value) || value.AsBigFloat().Text('f', -1) != string(node.Range().SliceBytes(c.text)) {
			c.fail(node.Range(), "Number would change when converted to text", "Put it in quotes.")
		}
	}
}

// windowsPath matches Windows paths such as D:\new, .\tools, C:\\a\tools or bin\node.exe after HCL has turned their
// \n, \t and \r into control characters.
var windowsPath = lazy.Regexp(`(^|=)([A-Za-z]:(\\[^\t\n\r]*)?|\.\.?|~|%\w+%[\w .\\-]*|\\[\w.\\-]+)[\t\n\r]\w|` +
	`^[\w\\-]+[\t\n\r][\w\t\n\r\\-]*\.[a-z]{1,4}$`)

// checkPathSuffix reports an accidental escape after a path reference, as in "${path.root}\tools".
func (c *compiler) checkPathSuffix(parts []hclsyntax.Expression) {
	for i := 1; i < len(parts); i++ {
		reference, isReference := parts[i-1].(*hclsyntax.ScopeTraversalExpr)
		literal, isLiteral := parts[i].(*hclsyntax.LiteralValueExpr)
		if isReference && isLiteral && reference.Traversal.RootName() == "path" && literal.Val.Type() == cty.String &&
			windowsPath().MatchString("C:"+literal.Val.AsString()) {
			c.checkBackslashes(literal.Range())
		}
	}
}

// checkBackslashes reports a \n, \t or \r in the source at rng. A heredoc has real line breaks, so it is not
// reported.
func (c *compiler) checkBackslashes(rng hcl.Range) {
	source := string(rng.SliceBytes(c.text))
	if strings.Contains(source, `\n`) || strings.Contains(source, `\t`) || strings.Contains(source, `\r`) {
		c.fail(rng, "A backslash in this path starts an escape",
			`In quotes, \n, \t and \r are a line break, a tab and a return. `+
				`Write each backslash as / or \\. For a real line break, write \u000A.`)
	}
}

// checkIndexes checks the literal indexes in a traversal. They are not syntax nodes, so the evaluation budget does
// not cover them.
func (c *compiler) checkIndexes(traversal hcl.Traversal) {
	for _, step := range traversal {
		if index, ok := step.(hcl.TraverseIndex); ok && !inRange(index.Key) {
			c.fail(index.SrcRange, "Index is out of range", "Use an index or a key that the value has.")
		}
	}
}
