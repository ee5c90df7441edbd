package eval

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/guarding"
)

var flowBlock = blockKind{name: "flow", naming: unnamed, attributes: []string{"private", "sends", "untrusted"}}

// flow evaluates a server's flow block, which says which tools return untrusted or private data, or send data out.
func (e *evaluator) flow(server *hclsyntax.Block) (flow guarding.Flow) {
	for _, block := range e.nestedBlocks(server, flowBlock) {
		attrs := block.Body.Attributes
		flow = guarding.Flow{
			Untrusted: e.toolPatterns(attrs["untrusted"]), Private: e.toolPatterns(attrs["private"]),
			Sends: e.toolPatterns(attrs["sends"]),
		}
	}
	return flow
}

// assignFlows gives each guard the flow blocks of its servers. It must run after the guards of stack.local.hcl are
// added. The flow block of a server without a guard has no effect.
func (e *evaluator) assignFlows() {
	for i := range e.stack.Guards {
		guard := &e.stack.Guards[i]
		for _, server := range guard.Servers {
			if e.flows[server].IsZero() {
				continue
			}
			if guard.Flows == nil {
				guard.Flows = map[string]guarding.Flow{}
			}
			guard.Flows[server] = e.flows[server]
		}
	}
}
