package client

import (
	"mcpm/plan/inventory"
	"mcpm/plan/policy"
	"mcpm/plan/resource"
	"mcpm/providers/clients/plugins"
	"mcpm/spec/finding"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// PluginPolicies returns the policies that cover what plugins bring. A plan and the inventory both use them.
func PluginPolicies(rules policy.Rules) inventory.PluginPolicies {
	return inventory.PluginPolicies{
		ForServers: rules.Covering(stack.CoverPlugins), ForSkills: rules.Covering(stack.CoverPluginSkills),
	}
}

// checkPlugins returns the policy's objections to the plugins of the stack's clients. A client loads its plugins in
// every project, so its scope plays no part.
func checkPlugins(o *resource.Observation) []finding.Finding {
	if o.Desired.Rules == nil {
		return nil
	}
	policies := PluginPolicies(*o.Desired.Rules)
	if len(policies.ForServers)+len(policies.ForSkills) == 0 {
		return nil
	}
	var ids []string
	for _, file := range o.Desired.Record.Files {
		ids = append(ids, file.Client)
		for _, entry := range file.Entries {
			ids = append(ids, entry.Clients...)
		}
	}
	ws := o.Workspace
	checker := inventory.Checker{Approved: approvedServers(o.Desired), Root: ws.Root()}
	return checker.CheckPlugins(plugins.Find(ws.Machine, ws.Root(), sorted.Union(ids)), policies).Findings
}
