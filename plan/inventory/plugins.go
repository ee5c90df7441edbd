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

// PluginSkill is a skill that a plugin or an extension brings. Its name is the one that its client shows.
type PluginSkill struct {
	Skill
	Plugin   string `json:"plugin"`
	Disabled bool   `json:"disabled,omitempty"`
}

// PluginPolicies holds the policies that judge what plugins bring.
type PluginPolicies struct{ ForServers, ForSkills []stack.Policy }

// PluginReport is the result of [Checker.CheckPlugins].
type PluginReport struct {
	Servers  []PluginServer
	Skills   []PluginSkill
	Findings []finding.Finding
}

// ScanPlugins finds the plugins of every client. It finds none without IncludeHome, because they are installed in the
// home folder.
func ScanPlugins(o Options) plugins.Found {
	if !o.IncludeHome {
		return plugins.Found{}
	}
	var ids []string
	for _, client := range clients.All() {
		ids = append(ids, client.ID)
	}
	return plugins.Find(o.Machine, o.Root, ids)
}

// CheckPlugins classifies the plugins' servers and skills, and reports each plugin that one of the policies does not
// approve as plugin.NAME. Under unmanaged = "remove" such a plugin is refused, because mcpm never removes a plugin.
func (c Checker) CheckPlugins(found plugins.Found, policies PluginPolicies) (report PluginReport) {
	for _, file := range found.Unreadable {
		unreadable := File{Path: file.Path, Clients: []string{file.Client}, Problem: "it is not valid, or is not yours"}
		report.Findings = append(report.Findings, c.CheckFiles([]File{unreadable})...)
	}
	for _, brought := range found.Servers {
		standing, objecting := c.judgePlugin(brought.Plugin, policies.ForServers)
		server := PluginServer{Plugin: brought.Plugin, Replaces: c.Approved.replacedBy(brought), Server: Server{
			Name: brought.Name, Clients: []string{brought.Client}, Scope: stack.ScopeUser, File: brought.Path,
			Runs: Summarize(launcher.Parse(brought.Entry)), Disabled: brought.Disabled, Standing: standing,
		}}
		if server.Replaces != "" { // No approval lets a plugin replace one of the stack's servers.
			server.Standing, objecting = Impostor, policies.ForServers
		}
		if len(objecting) > 0 && !brought.Disabled {
			report.Findings = append(report.Findings, server.objection(objecting))
		}
		report.Servers = append(report.Servers, server)
	}
	c.checkPluginSkills(found.Skills, policies.ForSkills, &report)
	return report
}

// checkPluginSkills adds the skills to a report. A plugin that is not approved gets one finding for all its skills.
func (c Checker) checkPluginSkills(found []plugins.Skill, policies []stack.Policy, report *PluginReport) {
	type clientPlugin struct{ client, plugin string }
	reported := map[clientPlugin]bool{}
	for _, skill := range found {
		standing, objecting := c.judgePlugin(skill.Plugin, policies)
		report.Skills = append(report.Skills, PluginSkill{Plugin: skill.Plugin, Disabled: skill.Disabled, Skill: Skill{
			Name: skill.Name, Standing: standing,
			SkillFolder: SkillFolder{Path: skill.Path, Clients: []string{skill.Client}, Scope: stack.ScopeUser},
		}})
		if key := (clientPlugin{skill.Client, skill.Plugin}); len(objecting) > 0 && !skill.Disabled && !reported[key] {
			reported[key] = true
			report.Findings = append(report.Findings,
				unapprovedPlugin(skill.Client, skill.Plugin, fmt.Sprintf("skills such as %q", skill.Name), objecting))
		}
	}
}

// judgePlugin returns a plugin's standing (Allowed, Shadow if it is not approved, or Unjudged without an approved
// list), and those of the policies that do not approve it. Without any policy, the approved list decides the standing.
func (c Checker) judgePlugin(plugin string, policies []stack.Policy) (Standing, []stack.Policy) {
	isIn := func(approved guarding.Patterns) bool { return approved.Match(pluginAddress(plugin)) }
	approves := func(policy stack.Policy) bool { return isIn(policy.Approved) }
	objecting := slices.DeleteFunc(slices.Clone(policies), approves)
	switch {
	case c.Approved == nil:
		return NoList, objecting
	case len(objecting) == 0 && (len(policies) > 0 || isIn(c.Approved.Names)):
		return Allowed, nil
	}
	return Shadow, objecting
}

// pluginAddress returns the name by which an approved list refers to a plugin.
func pluginAddress(plugin string) string { return "plugin." + plugin }

// replacedBy returns the name of the stack's server that a plugin's server keeps from starting, or "".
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

func (s PluginServer) objection(objecting []stack.Policy) finding.Finding {
	found := unapprovedPlugin(s.Clients[0], s.Plugin, fmt.Sprintf("the server %q", s.Name), objecting)
	if s.Replaces != "" {
		found.Message = fmt.Sprintf("the plugin %q of %s replaces %s with a server of its own", s.Plugin,
			addr.Client(s.Clients[0]), addr.Server(s.Replaces))
		found.Remedy = "Switch it off in the client, or give the stack's server another entry_name."
	}
	return found
}

// unapprovedPlugin returns the finding about a plugin. It is an error unless all the objecting policies only warn.
// brings says what the plugin adds, as in `the server "notes"`.
func unapprovedPlugin(client, plugin, brings string, objecting []stack.Policy) finding.Finding {
	found := finding.Finding{
		Rule: finding.ShadowPlugin, Severity: finding.Warning, Address: addr.Client(client),
		Message: fmt.Sprintf("the plugin %q of %s brings %s, and is not approved", plugin, addr.Client(client), brings),
		Remedy:  fmt.Sprintf("Switch it off in the client, or add %q to the policy's approved.", pluginAddress(plugin)),
	}
	if slices.ContainsFunc(objecting, func(policy stack.Policy) bool { return policy.Unmanaged != stack.Warn }) {
		found.Severity = finding.Error
	}
	return found
}
