package policy

import (
	"fmt"
	"slices"
	"time"

	"mcpm/guard/inspect"
	"mcpm/guard/permit"
	"mcpm/guard/pins"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/sorted"
)

// lowTrust is the score below which a server should not share a client with a privileged server. An unsigned
// release with no known problems scores at least 60.
const lowTrust = 50

// serverSet checks how a stack's servers affect each other. A model sees all the servers of a client in one
// context.
type serverSet struct {
	Rules
	evidence map[string]ServerEvidence
	servers  []string
	// tools lists, for each server, the names of the tools that a model is offered.
	tools map[string][]string
	// owners lists, for each tool name, the servers that have it.
	owners map[string][]string
}

func (r Rules) checkNeighbours(
	evidence map[string]ServerEvidence, scans map[string][]definitionScan, now time.Time,
) []finding.Finding {
	s := serverSet{
		Rules: r, evidence: evidence, servers: sorted.Keys(evidence), tools: map[string][]string{},
		owners: map[string][]string{},
	}
	for _, server := range s.servers {
		s.tools[server] = r.offeredNames(server, evidence[server].Tools)
		for _, tool := range s.tools[server] {
			s.owners[tool] = append(s.owners[tool], server)
		}
	}
	findings := slices.Concat(s.checkCollisions(), s.checkShadowing(scans))
	for _, server := range s.servers {
		findings = append(findings, s.checkRiskyNeighbour(server, now)...)
	}
	return findings
}

func (s serverSet) shareClient(a, b string) bool {
	return a != b &&
		slices.ContainsFunc(s.Servers[a].Clients, func(client string) bool {
			return slices.Contains(s.Servers[b].Clients, client)
		})
}

// checkCollisions reports tool names that two servers share. Each server is compared with the first server that has
// the name, so the number of findings stays linear in the number of tools.
func (s serverSet) checkCollisions() []finding.Finding {
	type owned struct{ server, tool string }
	var findings []finding.Finding
	earlier := map[string][]owned{}
	for _, server := range s.servers {
		shared := map[string][]string{}
		for _, tool := range s.tools[server] {
			skeleton := inspect.Skeleton(tool)
			index := slices.IndexFunc(earlier[skeleton], func(o owned) bool { return s.shareClient(server, o.server) })
			if index >= 0 {
				other, shown := earlier[skeleton][index], truncate(tool)
				if other.tool != tool {
					shown = fmt.Sprintf("%+q (looks like %+q)", truncate(tool), truncate(other.tool))
				}
				shared[other.server] = append(shared[other.server], shown)
			}
			earlier[skeleton] = append(earlier[skeleton], owned{server, tool})
		}
		c := checker{address: addr.Server(server)}
		for _, other := range sorted.Keys(shared) {
			c.report(finding.Warning, finding.ToolCollision,
				fmt.Sprintf("shares tool names with %s: %s", addr.Server(other), listFirstFew(shared[other])),
				"A model may call one for the other. Hide one with a guard's deny_tools"+permit.OrWaive(finding.ToolCollision))
		}
		findings = append(findings, c.findings...)
	}
	return findings
}

// checkShadowing reports a definition that gives the model orders about a tool of another server in the same client.
// scans holds the scanned definitions of each server.
func (s serverSet) checkShadowing(scans map[string][]definitionScan) []finding.Finding {
	var findings []finding.Finding
	for _, server := range s.servers {
		c := checker{address: addr.Server(server)}
		ownTools := s.evidence[server].Tools.Names(pins.Tool)
		for _, definition := range scans[server] {
			for _, tool := range definition.instructedTools {
				index := slices.IndexFunc(s.owners[tool], func(other string) bool { return s.shareClient(server, other) })
				if index >= 0 && !slices.Contains(ownTools, tool) {
					c.report(finding.Warning, finding.ToolShadowing,
						fmt.Sprintf("gives orders, in its %s, about the tool %s of %s", truncate(definition.String()),
							truncate(tool), addr.Server(s.owners[tool][index])),
						"A model reads both, and may obey. Read the text, and remove the server or hide the tool"+
							permit.OrWaive(finding.ToolShadowing))
				}
			}
		}
		findings = append(findings, c.findings...)
	}
	return findings
}

// checkRiskyNeighbour warns about a server with low trust that could steer the model to use a privileged server.
func (s serverSet) checkRiskyNeighbour(server string, now time.Time) []finding.Finding {
	_, score := s.evidence[server].Scores(now)
	if score == nil || *score >= lowTrust {
		return nil
	}
	var privileged []string
	for _, other := range s.servers {
		if privilege := s.Servers[other].Privilege; privilege != "" && s.shareClient(server, other) {
			privileged = append(privileged, fmt.Sprintf("%s (%s)", addr.Server(other), privilege))
		}
	}
	c := checker{address: addr.Server(server)}
	if len(privileged) > 0 {
		c.report(finding.Warning, finding.RiskyNeighbour,
			fmt.Sprintf("has a trust of %d and shares a client with %s", *score, listFirstFew(privileged)),
			"Its text can steer the model to their tools, even if it has a sandbox. Give it another client"+
				permit.OrWaive(finding.RiskyNeighbour))
	}
	return c.findings
}
