package eval

import (
	"fmt"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/stack"
	"mcpm/spec/stack/attribute"
	"mcpm/spec/syntax"
)

var stackBlock = blockKind{
	name:       "stack",
	attributes: []string{"launch"},
	decode:     (*evaluator).decodeStack,
}

func (e *evaluator) decodeStack(block *hclsyntax.Block) {
	e.checkLabel(block, stack.CheckName)
	e.stack.Name = block.Labels[0]
	e.defaultLaunch = attribute.Choice(e.Reader, block.Body.Attributes["launch"], stack.LaunchManaged,
		stack.LaunchManaged, stack.LaunchDirect)
}

// checkOneStack checks that the file has exactly one stack block.
func (e *evaluator) checkOneStack(body *hclsyntax.Body) {
	var first *hclsyntax.Block
	for _, block := range body.Blocks {
		switch {
		case block.Type != "stack":
		case first == nil:
			first = block
		case e.declared["stack"][labelOf(block)] == block: // If the names are the same, that has been reported already.
			e.Fail(block.DefRange(), "More than one stack block",
				fmt.Sprintf("The first is on line %d. Remove one of the two.", first.TypeRange.Start.Line))
		}
	}
	if first == nil {
		e.Fail(syntax.Start(e.Stack.Name), "No stack block", `Name the stack with a line such as: stack "my-project" {}`)
	}
}

// labelOf returns a block's label, or "" unless it has exactly one.
func labelOf(block *hclsyntax.Block) string {
	if len(block.Labels) != 1 {
		return ""
	}
	return block.Labels[0]
}
