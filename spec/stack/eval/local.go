package eval

import (
	"fmt"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// localFile holds one person's settings from stack.local.hcl.
type localFile struct {
	values  hclsyntax.Attributes
	clients map[string]*hclsyntax.Block
}

// localClientBlock describes a client block in the local file.
var localClientBlock = blockKind{name: "local client", attributes: []string{"path"}}

func (e *evaluator) readLocal(body *hclsyntax.Body) {
	e.local = localFile{values: body.Attributes, clients: map[string]*hclsyntax.Block{}}
	for _, name := range sorted.Keys(body.Attributes) {
		if e.declared["variable"][name] == nil {
			e.fail(body.Attributes[name].NameRange, fmt.Sprintf("Unknown variable %q", name),
				e.undeclaredAdvice("variable", name))
		}
	}
	for _, block := range body.Blocks {
		if block.Type != "client" {
			e.fail(block.TypeRange, fmt.Sprintf("A %q block cannot be in %s", block.Type, stack.LocalFileName),
				`This file holds only NAME = VALUE for a variable and client "ID" { path = ... }. Move the block to `+
					stack.FileName+".")
			continue
		}
		e.declareBlock(block, named, e.local.clients)
		e.checkBody(block, localClientBlock)
	}
	for _, id := range sorted.Keys(e.local.clients) {
		if e.declared["client"][id] == nil {
			e.fail(e.local.clients[id].LabelRanges[0], fmt.Sprintf("Unknown client %q", id), e.undeclaredAdvice("client", id))
		}
	}
}
