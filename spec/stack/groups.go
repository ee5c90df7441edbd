package stack

import (
	"cmp"
	"fmt"

	"github.com/hashicorp/hcl/v2"
)

// group is a block that takes in servers, each of which is in at most one of its kind.
type group struct {
	name    string
	servers *[]string
	header  hcl.Range
}

// assign gives a group without a list each eligible server that no other names, and returns every
// server's group. That of a module comes first, and takes only the module's own servers.
func (e *evaluator) assign(kind, participle string, groups []group, eligible func(Server) bool) map[string]group {
	owners, rests := map[string]group{}, map[*included]*group{}
	for _, one := range groups {
		module := e.moduleAt(one.header)
		switch listed := e.declared[kind][one.name].Body.Attributes["servers"] != nil; {
		case !listed && rests[module] != nil:
			e.fail(one.header, fmt.Sprintf("Two %s blocks have no servers", kind),
				fmt.Sprintf("Only one can take the rest, and %q does. List this one's servers.", rests[module].name))
		case !listed:
			rests[module] = &one
		}
		for _, name := range *one.servers {
			if first, taken := owners[name]; taken {
				e.fail(one.header, fmt.Sprintf("Server %q is %s twice", name, participle),
					fmt.Sprintf("The block %q has it too. Keep it in one.", first.name))
			}
			owners[name] = one
		}
	}
	for _, server := range e.stack.Servers {
		module := e.moduleAt(server.Range)
		rest := cmp.Or(rests[module], rests[nil])
		switch owner, taken := owners[server.Name]; {
		case rest == nil || !eligible(server):
		case !taken:
			owners[server.Name], *rest.servers = *rest, append(*rest.servers, server.Name)
		case module != nil && rests[module] != nil && e.moduleAt(owner.header) != module:
			e.fail(owner.header, fmt.Sprintf("Server %q is %s by its module", server.Name, participle),
				"A stack cannot replace that. Take it out of servers.")
		}
	}
	return owners
}
