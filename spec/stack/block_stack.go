package stack

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/diag"
	"mcpm/spec/syntax"
)

var stackBlock = blockKind{
	name:       "stack",
	attributes: []string{"launch"},
	decode:     (*evaluator).decodeStack,
}

func (e *evaluator) decodeStack(block *hclsyntax.Block) {
	e.checkLabel(block, CheckName)
	e.stack.Name = block.Labels[0]
	e.defaultLaunch = choice(e, block.Body.Attributes["launch"], LaunchManaged, LaunchManaged, LaunchDirect)
}

// checkOneStack wants exactly one stack block in the file.
func (e *evaluator) checkOneStack(body *hclsyntax.Body) {
	var first *hclsyntax.Block
	for _, block := range body.Blocks {
		switch {
		case block.Type != "stack":
		case first == nil:
			first = block
		case e.declared["stack"][labelOf(block)] == block: // a repeated name is reported as that
			e.fail(block.DefRange(), "More than one stack block",
				fmt.Sprintf("The first is on line %d. Remove one of the two.", first.TypeRange.Start.Line))
		}
	}
	if first == nil {
		e.fail(syntax.Start(e.Stack.Name), "No stack block", `Name the stack with a line such as: stack "my-project" {}`)
	}
}

func labelOf(block *hclsyntax.Block) string {
	if len(block.Labels) != 1 {
		return ""
	}
	return block.Labels[0]
}

// NameOf returns the name in a file's stack block, or "" if it finds no valid
// one. It works from the tokens, so errors elsewhere in the file do not matter.
func NameOf(data []byte) string {
	text := diag.File{Data: data[:min(len(data), syntax.MaxFileSize)]}.Text()
	tokens, _ := hclsyntax.LexConfig(text, FileName, hcl.InitialPos)
	tokens = slices.DeleteFunc(tokens, func(token hclsyntax.Token) bool {
		return token.Type == hclsyntax.TokenOQuote || token.Type == hclsyntax.TokenCQuote
	})
	for ; len(tokens) >= 3; tokens = tokens[1:] {
		kind, name, brace := tokens[0], string(tokens[1].Bytes), tokens[2]
		if kind.Type == hclsyntax.TokenIdent && string(kind.Bytes) == "stack" && brace.Type == hclsyntax.TokenOBrace &&
			CheckName(name) == nil {
			return name
		}
	}
	return ""
}
