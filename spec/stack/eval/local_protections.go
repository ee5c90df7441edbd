package eval

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// A guard or confine block in stack.local.hcl tightens the team's block of the same name. A block with a new name
// protects servers that the team leaves without such a block.

func (e *evaluator) decodeLocalGuards() {
	for _, name := range sorted.Keys(e.local.blocks["guard"]) {
		block, teamCount := e.local.blocks["guard"][name], len(e.stack.Guards)
		e.checkBody(block, guardBlock)
		// This appends the local guard to the team's. It is taken off again if it only tightens one of those.
		e.decodeGuard(block)
		team, local := e.stack.Guards[:teamCount], &e.stack.Guards[teamCount]
		if at := slices.IndexFunc(team, func(guard stack.Guard) bool { return guard.Name == name }); at >= 0 {
			e.checkTightening(block, team[at].Tighten(*local, hasAttribute(block), e.GuardRules()))
			e.stack.Guards = team
			continue
		}
		owners := map[string]string{}
		for _, guard := range team {
			addOwner(owners, guard.Name, guard.Servers)
		}
		local.Servers, local.CoversUnlisted = e.serversToProtect(block, local.Servers, owners), false
	}
	slices.SortFunc(e.stack.Guards, func(a, b stack.Guard) int { return strings.Compare(a.Name, b.Name) })
}

func (e *evaluator) decodeLocalConfines() {
	for _, name := range sorted.Keys(e.local.blocks["confine"]) {
		block, teamCount := e.local.blocks["confine"][name], len(e.stack.Confines)
		e.checkBody(block, confineBlock)
		// This appends the local sandbox to the team's. It is taken off again if it only tightens one of those.
		e.decodeConfine(block)
		team, local := e.stack.Confines[:teamCount], &e.stack.Confines[teamCount]
		if at := slices.IndexFunc(team, func(confine stack.Confine) bool { return confine.Name == name }); at >= 0 {
			e.checkTightening(block, team[at].Tighten(*local, hasAttribute(block)))
			e.stack.Confines = team
			continue
		}
		owners := map[string]string{}
		for _, confine := range team {
			addOwner(owners, confine.Name, confine.Servers)
		}
		local.Servers = e.serversToProtect(block, local.Servers, owners)
	}
	slices.SortFunc(e.stack.Confines, func(a, b stack.Confine) int { return strings.Compare(a.Name, b.Name) })
}

// hasAttribute returns a function that reports whether the block sets an attribute.
func hasAttribute(block *hclsyntax.Block) func(string) bool {
	return func(name string) bool { return block.Body.Attributes[name] != nil }
}

// addOwner records in owners that the named block covers the servers.
func addOwner(owners map[string]string, block string, servers []string) {
	for _, server := range servers {
		owners[server] = block
	}
}

// checkTightening reports a local block that does more than tighten the team's block. looser has a phrase, such as
// "only observe", for each setting that the local block would loosen.
func (e *evaluator) checkTightening(block *hclsyntax.Block, looser []string) {
	for _, name := range []string{"servers", "judge", "judge_timeout"} {
		if attr := block.Body.Attributes[name]; attr != nil {
			e.Fail(attr.NameRange, fmt.Sprintf("Only the team's %s block can set %s", block.Type, name), "Remove this line.")
		}
	}
	if len(looser) > 0 {
		e.Fail(block.DefRange(), fmt.Sprintf("%s can only tighten a %s block", stack.LocalFileName, block.Type),
			fmt.Sprintf("This would make it %s. Remove that, or change it for everyone in %s.",
				strings.Join(looser, ", and "), stack.FileName))
	}
}

// serversToProtect returns the servers of a new local block: those that it lists, or else all that mcpm starts and no
// such block covers. coveredBy maps a server to the block of the same kind that already covers it.
func (e *evaluator) serversToProtect(block *hclsyntax.Block, listed []string, coveredBy map[string]string) []string {
	var names []string
	for _, server := range e.stack.Servers {
		// A client may reach a remote server, or one with launch = "direct", without mcpm. Protecting it would change its
		// entry, which the team may have committed.
		startedByMcpm := server.Remote == nil && server.Launch != stack.LaunchDirect
		switch isListed := slices.Contains(listed, server.Name); {
		case isListed && coveredBy[server.Name] != "":
			e.Fail(block.DefRange(), fmt.Sprintf("Server %q has a %s block already", server.Name, block.Type),
				fmt.Sprintf("To tighten it, write %s %q here, without servers.", block.Type, coveredBy[server.Name]))
		case isListed && !startedByMcpm:
			e.Fail(block.DefRange(), fmt.Sprintf("mcpm does not start server %q", server.Name),
				"Take it out of servers, or protect it for everyone in "+stack.FileName+".")
		case isListed, !hasAttribute(block)("servers") && startedByMcpm && coveredBy[server.Name] == "":
			names = append(names, server.Name)
		}
	}
	if len(names) == 0 && !hasAttribute(block)("servers") {
		e.Fail(block.DefRange(), fmt.Sprintf("This %s block would protect no server", block.Type),
			"To tighten one of the team's blocks, give this one its name: "+strings.Join(e.names(block.Type), ", ")+".")
	}
	return names
}
