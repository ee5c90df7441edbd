package stack

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

func (c *compiler) checkLiteral(node *hclsyntax.LiteralValueExpr) {
	switch value := node.Val; value.Type() {
	case cty.String:
		if strings.Contains(value.AsString(), referenceMark) {
			c.fail(node.Range(), "String has a NUL character", "No program can be given one. Remove it.")
		}
	case cty.Number:
		c.stack.budget.spend(numberSteps, node.Range())
		// 1.10 and 0755 would reach a server as 1.1 and 755.
		if !inRange(value) || value.AsBigFloat().Text('f', -1) != string(node.Range().SliceBytes(c.text)) {
			c.fail(node.Range(), "Number would not stay as it is written", "Put it in quotes.")
		}
	}
}

// checkSteps checks the literal indexes of a traversal, which are not nodes.
func (c *compiler) checkSteps(traversal hcl.Traversal) {
	for _, step := range traversal {
		if index, ok := step.(hcl.TraverseIndex); ok && !inRange(index.Key) {
			c.fail(index.SrcRange, "Index is out of range", "Use an index or a key that the value has.")
		}
	}
}
