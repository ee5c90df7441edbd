package eval

import (
	"fmt"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// localFile holds one person's settings from stack.local.hcl.
type localFile struct {
	values           hclsyntax.Attributes
	clients, secrets map[string]*hclsyntax.Block
}

// These describe the blocks of the local file.
var (
	localClientBlock = blockKind{name: "local client", attributes: []string{"path"}}
	localSecretBlock = blockKind{name: "local secret", attributes: []string{"brokered"}}
)

func (e *evaluator) readLocal(body *hclsyntax.Body) {
	e.local = localFile{
		values: body.Attributes, clients: map[string]*hclsyntax.Block{}, secrets: map[string]*hclsyntax.Block{},
	}
	for _, name := range sorted.Keys(body.Attributes) {
		if e.declared["variable"][name] == nil {
			e.fail(body.Attributes[name].NameRange, fmt.Sprintf("Unknown variable %q", name),
				e.undeclaredAdvice("variable", name))
		}
	}
	for _, block := range body.Blocks {
		switch block.Type {
		case "client":
			e.declareBlock(block, named, e.local.clients)
			e.checkBody(block, localClientBlock)
		case "secret":
			e.declareBlock(block, named, e.local.secrets)
			e.checkBody(block, localSecretBlock)
		default:
			e.fail(block.TypeRange, fmt.Sprintf("A %q block cannot be in %s", block.Type, stack.LocalFileName),
				`This file holds only NAME = VALUE for a variable, client "ID" { path = ... } and `+
					`secret "NAME" { brokered = false }. Move the block to `+stack.FileName+".")
		}
	}
	e.checkDeclared("client", e.local.clients)
	e.checkDeclared("secret", e.local.secrets)
}

// checkDeclared reports the local file's blocks of a kind that the stack does not have.
func (e *evaluator) checkDeclared(kind string, blocks map[string]*hclsyntax.Block) {
	for _, name := range sorted.Keys(blocks) {
		if e.declared[kind][name] == nil {
			e.fail(blocks[name].LabelRanges[0], fmt.Sprintf("Unknown %s %q", kind, name), e.undeclaredAdvice(kind, name))
		}
	}
}
