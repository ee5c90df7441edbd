package edit

import (
	"bytes"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"mcpm/spec/diag"
	"mcpm/spec/sorted"
)

func findBlock(file diag.File, kind, name string) *hclwrite.Block {
	if _, err := parse(file); err != nil { // This call enforces the limits on size and nesting, which hclwrite does not.
		return nil
	}
	parsed, problems := hclwrite.ParseConfig(file.Text(), file.Name, hcl.InitialPos)
	if problems.HasErrors() {
		return nil
	}
	return parsed.Body().FirstMatchingBlock(kind, []string{name})
}

// HasAttribute reports whether the file has a block that sets an attribute.
func HasAttribute(file diag.File, kind, name, attribute string) bool {
	block := findBlock(file, kind, name)
	return block != nil && block.Body().GetAttribute(attribute) != nil
}

// Derive returns the text of a copy of the block originalName, under the given name. The attributes in overrides
// replace the block's own. found is false if the file lacks that block or cannot be parsed.
func Derive(
	file diag.File, kind, originalName, name string, overrides map[string]Expression,
) (text string, found bool) {
	original := findBlock(file, kind, originalName)
	if original == nil {
		return "", false
	}
	block := Block{Kind: kind, Name: name}
	for _, attribute := range slices.Backward(sorted.Keys(overrides)) {
		block.Set(attribute, overrides[attribute])
		original.Body().RemoveAttribute(attribute)
	}
	if inherited := bytes.TrimSpace(original.Body().BuildTokens(nil).Bytes()); len(inherited) > 0 {
		block.lines = append(block.lines, string(inherited))
	}
	return block.String() + "\n", true
}
