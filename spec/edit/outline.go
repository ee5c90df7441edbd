package edit

import (
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/diag"
)

// Outline is what a file spells out, where an evaluated stack has only the outcome.
type Outline struct{ blocks map[blockID]*hclsyntax.Block }

type blockID struct{ kind, name string }

// OutlineOf is empty for a file that does not parse.
func OutlineOf(file diag.File) Outline {
	outline := Outline{blocks: map[blockID]*hclsyntax.Block{}}
	if body, err := parse(file); err == nil {
		for _, block := range body.Blocks {
			outline.blocks[blockID{block.Type, strings.Join(block.Labels, " ")}] = block
		}
	}
	return outline
}

// Has reports whether the file has the block. The name is empty for a kind that has none.
func (o Outline) Has(kind, name string) bool { return o.blocks[blockID{kind, name}] != nil }

// Sets reports whether the file has the block, and the block has the attribute.
func (o Outline) Sets(kind, name, attribute string) bool {
	return o.Has(kind, name) && o.blocks[blockID{kind, name}].Body.Attributes[attribute] != nil
}

// Declares is [Outline.Has] for a single question.
func Declares(file diag.File, kind, name string) bool { return OutlineOf(file).Has(kind, name) }
