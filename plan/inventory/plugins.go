package inventory

import (
	"fmt"
	"slices"

	"mcpm/plan/inventory/launcher"
	"mcpm/providers/clients"
	"mcpm/providers/clients/plugins"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/guarding"
	"mcpm/spec/stack"
)

// PluginServer is a server that a plugin, an extension or an installed bundle brings.
type PluginServer struct {
	Server
	Plugin string `json:"plugin"`
	// Replaces names the stack's server that the client no longer starts because of this one.
	Replaces string `json:"replaces,omitempty"`
}

// ScanPlugins finds the plugins of every client. They are installed in the home folder.
func ScanPlugins(o Options) plugins.Found {
	var ids []string
	for _, client := range clients.All() {
		if o.IncludeHome {
			ids = append(ids, client.ID)
		}
	}
	return plugins.Find(o.Machine, o.Root, ids)
}

// CheckPlugins classifies the plugins' servers, and returns a finding for each plugin that one of the policies does not
// approve as plugin.NAME. mcpm never removes a plugin, so unmanaged = "remove" refuses the plugin instead.
func (c Checker) CheckPlugins(found plugins.Found, policies []stack.Policy) ([]PluginServer, []finding.Finding) {
	var servers []PluginServer
	var findings []finding.Finding
	for _, file := range found.Unreadable {
		unreadable := File{Path: file.Path, Clients: []string{file.Client}, Problem: "it is not valid, or is not yours"}
		findings = append(findings, c.CheckFiles([]File{unreadable})...)
	}
	for _, s := range found.Servers {
		server := PluginServer{Plugin: s.Plugin, Replaces: c.Approved.replacedBy(s), Server: Server{
			Name: s.Name, Clients: []string{s.Client}, Scope: stack.ScopeUser, File: s.Path,
			Runs: Summarize(launcher.Parse(s.Entry)), Disabled: s.Disabled, Standing: Shadow,
		}}
		objecting := slices.DeleteFunc(slices.Clone(policies), func(policy stack.Policy) bool {
			return server.Replaces == "" && server.isApprovedBy(policy.Approved)
		})
		switch {
		case c.Approved == nil:
			server.Standing = Unjudged
		case server.Replaces != "":
			server.Standing = Impostor
		case len(objecting) == 0 && (len(policies) > 0 || server.isApprovedBy(c.Approved.Names)):
			server.Standing = Allowed
		}
		if len(objecting) > 0 && !s.Disabled {
			findings = append(findings, server.objection(objecting))
		}
		servers = append(servers, server)
	}
	return servers, findings
}

func (s PluginServer) isApprovedBy(patterns guarding.Patterns) bool {
	return patterns.Match("plugin." + s.Plugin)
}

func (a *Approved) replacedBy(s plugins.Server) string {
	if a == nil || !s.Overrides || s.Disabled {
		return ""
	}
	for _, declared := range a.Declared {
		if declared.EntryName == s.Name && slices.Contains(declared.Clients, s.Client) {
			return declared.Server
		}
	}
	return ""
}

func (s PluginServer) objection(policies []stack.Policy) finding.Finding {
	found := finding.Finding{
		Rule: finding.ShadowPlugin, Severity: finding.Warning, Address: addr.Client(s.Clients[0]),
		Message: fmt.Sprintf("the plugin %q of %s brings the server %q, and is not approved", s.Plugin,
			addr.Client(s.Clients[0]), s.Name),
		Remedy: fmt.Sprintf("Switch it off in the client, or add %q to the policy's approved.", "plugin."+s.Plugin),
	}
	if s.Replaces != "" {
		found.Message = fmt.Sprintf("the plugin %q of %s replaces %s with a server of its own", s.Plugin,
			addr.Client(s.Clients[0]), addr.Server(s.Replaces))
		found.Remedy = "Switch it off in the client, or give the stack's server another entry_name."
	}
	if slices.ContainsFunc(policies, func(policy stack.Policy) bool { return policy.Unmanaged != stack.Warn }) {
		found.Severity = finding.Error
	}
	return found
}
