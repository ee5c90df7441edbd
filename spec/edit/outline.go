package edit

import (
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/diag"
)

// Outline lists the blocks and attributes that a file actually contains. An evaluated stack does not show whether a
// value was written or is a default.
type Outline struct{ blocks map[blockID]*hclsyntax.Block }

type blockID struct{ kind, name string }

// OutlineOf returns a file's outline, which is empty if the file does not parse.
func OutlineOf(file diag.File) Outline {
	outline := Outline{blocks: map[blockID]*hclsyntax.Block{}}
	if body, err := parse(file); err == nil {
		for _, block := range body.Blocks {
			outline.blocks[blockID{block.Type, strings.Join(block.Labels, " ")}] = block
		}
	}
	return outline
}

// Has reports whether the file has the block. Pass an empty name for a kind of block that has no name.
func (o Outline) Has(kind, name string) bool { return o.blocks[blockID{kind, name}] != nil }

// Sets reports whether the file has the block, and the block has the attribute.
func (o Outline) Sets(kind, name, attribute string) bool {
	return o.Has(kind, name) && o.blocks[blockID{kind, name}].Body.Attributes[attribute] != nil
}

// Declares parses a file and reports whether it has the block.
func Declares(file diag.File, kind, name string) bool { return OutlineOf(file).Has(kind, name) }
