package eval

import (
	"fmt"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/diag"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// ParseMachinePolicy reads a machine's policy file. Any error is a [*diag.Error].
func ParseMachinePolicy(file diag.File) (stack.InheritedPolicy, error) {
	e := newEvaluator(Options{Stack: file})
	var policy *hclsyntax.Block
	if body := e.parse(file); len(e.Problems) == 0 {
		const remedy = "It holds one policy block and nothing else. Ask whoever manages this machine to correct it."
		for _, name := range sorted.Keys(body.Attributes) {
			e.Fail(body.Attributes[name].NameRange, fmt.Sprintf("Attribute %q is outside any block", name), remedy)
		}
		for _, block := range body.Blocks {
			if block.Type == "policy" {
				policy = e.onlyPolicy(policy, block)
			} else {
				e.Fail(block.TypeRange, fmt.Sprintf("A machine's policy file cannot hold a %q block", block.Type), remedy)
			}
		}
	}
	e.decodeInheritedPolicy(file.Name, policy)
	if _, err := e.result(); err != nil || policy == nil {
		return stack.InheritedPolicy{From: file.Name, Machine: true}, err
	}
	return stack.InheritedPolicy{From: file.Name, Machine: true, Policy: e.inherited[0].Policy}, nil
}

// onlyPolicy returns block, after checking that it is the file's only policy block. first is the policy block that
// came earlier in the file, or nil.
func (e *evaluator) onlyPolicy(first, block *hclsyntax.Block) *hclsyntax.Block {
	if first != nil || len(block.Labels) > 0 {
		e.Fail(block.DefRange(), "A file has one policy block, with no name", "Write all of it in one policy { ... }.")
	}
	return block
}

// decodeInheritedPolicy adds the policy of a module or a machine to e.inherited. block may be nil.
func (e *evaluator) decodeInheritedPolicy(from string, block *hclsyntax.Block) {
	if block != nil {
		e.checkBody(block, inheritedPolicyBlock)
		e.inherited = append(e.inherited, stack.InheritedPolicy{From: from, Policy: e.policy(block)})
	}
}
