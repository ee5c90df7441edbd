package eval

import (
	"cmp"
	"fmt"

	"github.com/hashicorp/hcl/v2"

	"mcpm/spec/stack"
)

// group is a guard or confine block, which covers a group of servers. A server belongs to at most one group of each
// kind.
type group struct {
	name string
	// servers points to the block's list, so that the unlisted servers can be added to it.
	servers *[]string
	header  hcl.Range
}

// assignGroups returns each server's group, by server name. An eligible server that no group lists goes to the
// catch-all group, which is the group without a servers attribute. A module's catch-all group takes only that
// module's servers. kind and participle, such as "guard" and "guarded", are used in messages.
func (e *evaluator) assignGroups(
	kind, participle string, groups []group, eligible func(stack.Server) bool,
) map[string]group {
	// catchAlls is keyed by module. The key nil stands for the stack itself.
	owners, catchAlls := map[string]group{}, map[*includedModule]*group{}
	for _, current := range groups {
		module := e.moduleAt(current.header)
		switch listed := e.declared[kind][current.name].Body.Attributes["servers"] != nil; {
		case !listed && catchAlls[module] != nil:
			e.Fail(current.header, fmt.Sprintf("Two %s blocks have no servers", kind),
				fmt.Sprintf("Only one can cover the unlisted servers, and %q does. List this one's servers.",
					catchAlls[module].name))
		case !listed:
			catchAlls[module] = &current
		}
		for _, name := range *current.servers {
			if first, taken := owners[name]; taken {
				e.Fail(current.header, fmt.Sprintf("Server %q is %s twice", name, participle),
					fmt.Sprintf("The block %q has it too. Keep it in one.", first.name))
			}
			owners[name] = current
		}
	}
	for _, server := range e.stack.Servers {
		module := e.moduleAt(server.Range)
		catchAll := cmp.Or(catchAlls[module], catchAlls[nil])
		switch owner, taken := owners[server.Name]; {
		case catchAll == nil || !eligible(server):
		case !taken:
			owners[server.Name], *catchAll.servers = *catchAll, append(*catchAll.servers, server.Name)
		case module != nil && catchAlls[module] != nil && e.moduleAt(owner.header) != module:
			e.Fail(owner.header, fmt.Sprintf("Server %q is %s by its module", server.Name, participle),
				"A stack cannot replace that. Take it out of servers.")
		}
	}
	return owners
}
