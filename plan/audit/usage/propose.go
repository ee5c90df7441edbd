package usage

import (
	"fmt"
	"slices"
	"strings"

	"mcpm/guard/pins"
	"mcpm/guard/report"
	"mcpm/plan/workspace"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/diag"
	"mcpm/spec/edit"
	"mcpm/spec/printable"
)

// proposer writes guard and confine blocks that limit each server to its observed use.
type proposer struct {
	ws      *workspace.Workspace
	applied state.Record
	file    diag.File
	// guarded holds the applied servers that have a guard, and whose calls are therefore recorded.
	guarded map[string]report.Server
	// requiresConfine is true if a policy refuses a server that can start without a sandbox.
	requiresConfine bool
}

// propose returns the text of the blocks for all the servers.
func (p proposer) propose(uses []report.ServerUse) string {
	var blocks []string
	for _, use := range uses {
		// A server that was never used gives no evidence of what it needs.
		if _, isGuarded := p.guarded[use.Name]; !isGuarded || use.Calls == use.Refused {
			continue
		}
		if len(use.Unused) > 0 {
			blocks = append(blocks, p.guardBlock(use))
		}
		if server := p.applied.Servers[use.Name]; server.Remote == nil {
			blocks = append(blocks, p.confineBlock(use, server))
		}
	}
	return strings.Join(slices.DeleteFunc(blocks, func(block string) bool { return block == "" }), "\n")
}

// guardBlock returns a guard that allows only the tools that were used. It starts from a copy of the server's
// current guard, so that no other setting is lost.
func (p proposer) guardBlock(use report.ServerUse) string {
	server := p.guarded[use.Name]
	var used []string
	for _, tool := range use.Tools {
		// Keep only real tools, because a model can call any name, and a * in a name would allow other tools.
		if slices.Contains(server.Catalog.Names(pins.Tool), tool.Name) && server.Settings.AllowsTool(tool.Name) &&
			!strings.Contains(tool.Name, "*") {
			used = append(used, tool.Name)
		}
	}
	slices.Sort(used)
	currentName, guard := p.applied.GuardOf(use.Name)
	name, advice := p.nameBlock("guard", currentName, guard.Servers, use.Name)
	block, found := edit.Derive(p.file, "guard", currentName, name, map[string]edit.Expression{
		"servers": edit.References("server", []string{use.Name}), "allow_tools": edit.List(used, edit.String),
	})
	if !found || len(used) == 0 {
		return ""
	}
	return commentLine(fmt.Sprintf("Hides %d of the tools of %s, about %d tokens. %s", len(use.Unused),
		addr.Server(use.Name), use.UnusedTokens, advice)) + block
}

// nameBlock chooses the name of a block that covers only the given server, and advises what to do with the block
// that covers the server now. That block is called currentName, and covers the servers in members.
func (p proposer) nameBlock(kind, currentName string, members []string, server string) (name, advice string) {
	switch hasServerList := edit.HasAttribute(p.file, kind, currentName, "servers"); {
	case hasServerList && len(members) == 1:
		return currentName, fmt.Sprintf("It replaces %s %q.", kind, currentName)
	case hasServerList:
		advice = fmt.Sprintf("Take %s out of %s %q.", addr.Server(server), kind, currentName)
	}
	for name = server; edit.Declares(p.file, kind, name); {
		name += "_used"
	}
	return name, advice
}

func commentLine(text string) string { return "# " + printable.Line(strings.TrimSpace(text)) + "\n" }
