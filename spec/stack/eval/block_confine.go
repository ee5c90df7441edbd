package eval

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/host"
	"mcpm/spec/stack"
	"mcpm/spec/stack/attribute"
)

var confineBlock = blockKind{
	name:       "confine",
	attributes: []string{"network", "read", "required", "servers", "sockets", "tier", "write"},
	decode:     (*evaluator).decodeConfine,
	finish:     (*evaluator).assignConfines,
}

func (e *evaluator) decodeConfine(block *hclsyntax.Block) {
	e.checkLabel(block, stack.CheckReferenceName)
	attrs := block.Body.Attributes
	confine := stack.Confine{
		Name:     block.Labels[0],
		Tier:     attribute.Choice(e.Reader, attrs["tier"], stack.Project, stack.Project, stack.Standard, stack.Strict),
		Read:     e.grants(attrs["read"]),
		Write:    e.grants(attrs["write"]),
		Sockets:  e.grants(attrs["sockets"]),
		Network:  e.hosts(attrs["network"]),
		Optional: attrs["required"] != nil && !e.Bool(attrs["required"]),
		Range:    block.DefRange(),
	}
	if attrs["servers"] != nil {
		confine.Servers = e.blockList(attrs["servers"], "server", e.names("server"))
	}
	e.stack.Confines = append(e.stack.Confines, confine)
}

// grants evaluates the list of paths in a read, write or sockets attribute.
func (e *evaluator) grants(attr *hclsyntax.Attribute) []stack.Text {
	paths, _ := e.TextList(attr, attribute.Allow(attribute.Path, attribute.Project, attribute.Variable))
	for _, path := range paths {
		e.CheckTilde(attr, path)
		if path == "" || strings.Contains(string(path), "*") {
			e.Fail(attr.Expr.Range(), "A grant is one file or folder",
				"Name it in full, with no wildcard. A folder's grant covers all below it.")
		}
	}
	return paths
}

// hosts evaluates a list of host patterns, and returns them sorted and without duplicates.
func (e *evaluator) hosts(attr *hclsyntax.Attribute) []host.Pattern {
	texts, _ := e.TextList(attr, attribute.Allow())
	var patterns []host.Pattern
	for _, text := range texts {
		pattern, err := host.Parse(text.String())
		if err != nil {
			e.Fail(attr.Expr.Range(), fmt.Sprintf("Item %d of %s is not a host", len(patterns)+1, attr.Name),
				capitalise(asSentence(err)))
		}
		patterns = append(patterns, pattern)
	}
	slices.SortFunc(patterns, func(a, b host.Pattern) int { return strings.Compare(a.String(), b.String()) })
	return slices.Compact(patterns)
}

// assignConfines finds the confine block of each server, and reports the servers that cannot be confined. A local
// server that no block lists goes to the block without a servers attribute.
func (e *evaluator) assignConfines() {
	var groups []group
	for i := range e.stack.Confines {
		confine := &e.stack.Confines[i]
		groups = append(groups, group{confine.Name, &confine.Servers, confine.Range})
	}
	owners := e.assignGroups("confine", "confined", groups, func(server stack.Server) bool {
		return server.Remote == nil
	})
	for _, server := range e.stack.Servers {
		switch owner, confined := owners[server.Name]; {
		case !confined:
		case server.Remote != nil:
			e.Fail(owner.header, fmt.Sprintf("Server %q is a URL", server.Name),
				"It runs elsewhere, so there is nothing to confine. Take it out of servers.")
		case server.Launch == stack.LaunchDirect:
			e.Fail(owner.header, fmt.Sprintf(`Server %q has launch = "direct"`, server.Name),
				"Clients would start it without a sandbox. "+useManagedLaunch+", or list the block's servers without it.")
		}
	}
}
