package stack

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/diag"
	"mcpm/spec/guarding"
)

// InheritedPolicy is a policy from above, which a stack must satisfy as well as its own.
type InheritedPolicy struct {
	// From is a module's address, or the path of a machine's file.
	From    string `json:"from"`
	Machine bool   `json:"machine,omitempty"`
	Policy  Policy `json:"policy"`
}

// ParseBound reads a machine's policy file. An error is a [*diag.Error].
func ParseBound(file diag.File) (InheritedPolicy, error) {
	e := newEvaluator(Options{Stack: file})
	var policy *hclsyntax.Block
	if body := e.parse(file); len(e.problems) == 0 {
		const remedy = "It holds one policy block and nothing else. Ask whoever manages this machine to correct it."
		for _, name := range sortedKeys(body.Attributes) {
			e.fail(body.Attributes[name].NameRange, fmt.Sprintf("Attribute %q is outside any block", name), remedy)
		}
		for _, block := range body.Blocks {
			if block.Type == "policy" {
				policy = e.onlyPolicy(policy, block)
			} else {
				e.fail(block.TypeRange, fmt.Sprintf("A machine's policy file cannot hold a %q block", block.Type), remedy)
			}
		}
	}
	e.bind(file.Name, policy)
	if _, err := e.result(); err != nil || policy == nil {
		return InheritedPolicy{From: file.Name, Machine: true}, err
	}
	return InheritedPolicy{From: file.Name, Machine: true, Policy: e.bounds[0].Policy}, nil
}

// onlyPolicy returns the block that a file's policy is, given the one found so far.
func (e *evaluator) onlyPolicy(first, block *hclsyntax.Block) *hclsyntax.Block {
	if first != nil || len(block.Labels) > 0 {
		e.fail(block.DefRange(), "A file has one policy block, with no name", "Write all of it in one policy { ... }.")
	}
	return block
}

func (e *evaluator) bind(from string, block *hclsyntax.Block) {
	if block != nil {
		e.checkBody(block, boundBlock)
		e.bounds = append(e.bounds, InheritedPolicy{From: from, Policy: e.policy(block)})
	}
}

// Weight orders reactions from the mildest; unset stands in for an empty one.
func (r Reaction) Weight(unset Reaction) int {
	if r == "" {
		r = unset
	}
	if at := slices.Index([]Reaction{Ignore, Warn}, r); at >= 0 {
		return at
	}
	return 2
}

// Under returns the policy as strict about other people's entries as one from above: the
// stricter reaction with the names that it approves, or where they tie the names that both do. It also
// takes over what that one says of advisories.
func (p Policy) Under(upper Policy) Policy {
	ours, theirs, both := p.Unmanaged.Weight(Ignore), upper.Unmanaged.Weight(Ignore), slices.Concat(p.Approved,
		upper.Approved)
	// Whoever runs a network with no OSV can say so once, for every stack.
	if p.Advisories == "" || upper.Advisories == Required {
		p.Advisories = upper.Advisories
	}
	switch {
	case theirs > ours:
		p.Unmanaged, p.Approved = upper.Unmanaged, upper.Approved
	case theirs == ours:
		both = slices.DeleteFunc(both, func(name string) bool {
			return ours > 0 && (!guarding.Patterns(p.Approved).Match(name) || !guarding.Patterns(upper.Approved).Match(name))
		})
		slices.Sort(both)
		if upper.Unmanaged == Remove {
			p.Unmanaged = Remove
		}
		p.Approved = slices.Compact(both)
	}
	return p
}

// Bind puts the stack under policies from above.
func (s *Stack) Bind(bounds ...InheritedPolicy) {
	for _, bound := range bounds {
		s.Bounds, s.Policy = append(s.Bounds, bound), s.Policy.Under(bound.Policy)
	}
}
