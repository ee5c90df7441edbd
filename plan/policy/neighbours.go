package policy

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"mcpm/guard/inspect"
	"mcpm/guard/pins"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
)

// lowTrust is the score below which a server should not share a model with a powerful one.
// An unsigned release with nothing against it scores 60 or more.
const lowTrust = 50

// neighbourhood is the servers of a stack as a model meets them: all of a client's in one context.
type neighbourhood struct {
	Rules
	dossiers map[string]ServerEvidence
	servers  []string
	tools    map[string][]string
	// owners lists, for each tool name, the servers that have it.
	owners map[string][]string
}

func (r Rules) neighbours(
	evidence map[string]ServerEvidence, remarks map[string][]remark, now time.Time,
) []finding.Finding {
	n := neighbourhood{
		Rules: r, dossiers: evidence, servers: slices.Sorted(maps.Keys(evidence)), tools: map[string][]string{},
		owners: map[string][]string{},
	}
	for _, server := range n.servers {
		n.tools[server] = r.offeredNames(server, evidence[server].Tools)
		for _, tool := range n.tools[server] {
			n.owners[tool] = append(n.owners[tool], server)
		}
	}
	findings := slices.Concat(n.collisions(), n.shadows(remarks))
	for _, server := range n.servers {
		findings = append(findings, n.reach(server, now)...)
	}
	return findings
}

func (n neighbourhood) together(a, b string) bool {
	return a != b &&
		slices.ContainsFunc(n.Servers[a].Clients, func(client string) bool {
			return slices.Contains(n.Servers[b].Clients, client)
		})
}

// collisions reports each server against the first that has the name, so that findings grow no faster than tools.
func (n neighbourhood) collisions() []finding.Finding {
	type owned struct{ server, tool string }
	var findings []finding.Finding
	earlier := map[string][]owned{}
	for _, server := range n.servers {
		shared := map[string][]string{}
		for _, tool := range n.tools[server] {
			skeleton := inspect.Skeleton(tool)
			at := slices.IndexFunc(earlier[skeleton], func(o owned) bool { return n.together(server, o.server) })
			if at >= 0 {
				other, shown := earlier[skeleton][at], bounded(tool)
				if other.tool != tool {
					shown = fmt.Sprintf("%+q (looks like %+q)", bounded(tool), bounded(other.tool))
				}
				shared[other.server] = append(shared[other.server], shown)
			}
			earlier[skeleton] = append(earlier[skeleton], owned{server, tool})
		}
		j := judge{address: addr.Server(server)}
		for _, other := range slices.Sorted(maps.Keys(shared)) {
			j.report(finding.Warning, finding.ToolCollision,
				fmt.Sprintf("shares tool names with %s: %s", addr.Server(other), some(shared[other])),
				"A model may call one for the other. Hide one with a guard's deny_tools"+orWaive(finding.ToolCollision))
		}
		findings = append(findings, j.findings...)
	}
	return findings
}

func (n neighbourhood) shadows(remarks map[string][]remark) []finding.Finding {
	var findings []finding.Finding
	for _, server := range n.servers {
		j := judge{address: addr.Server(server)}
		own := n.dossiers[server].Tools.Names(pins.Tool)
		for _, definition := range remarks[server] {
			for _, tool := range definition.ordersAbout {
				at := slices.IndexFunc(n.owners[tool], func(other string) bool { return n.together(server, other) })
				if at >= 0 && !slices.Contains(own, tool) {
					j.report(finding.Warning, finding.ToolShadowing,
						fmt.Sprintf("gives orders, in its %s, about the tool %s of %s", bounded(definition.String()),
							bounded(tool), addr.Server(n.owners[tool][at])),
						"A model reads both, and may obey. Read the text, and remove the server or hide the tool"+
							orWaive(finding.ToolShadowing))
				}
			}
		}
		findings = append(findings, j.findings...)
	}
	return findings
}

// reach warns of a doubtful server that can, through the model, steer a powerful one.
func (n neighbourhood) reach(server string, now time.Time) []finding.Finding {
	_, score := n.dossiers[server].Scores(now)
	if score == nil || *score >= lowTrust {
		return nil
	}
	var powerful []string
	for _, other := range n.servers {
		if power := n.Servers[other].Power; power != "" && n.together(server, other) {
			powerful = append(powerful, fmt.Sprintf("%s (%s)", addr.Server(other), power))
		}
	}
	j := judge{address: addr.Server(server)}
	if len(powerful) > 0 {
		j.report(finding.Warning, finding.RiskyNeighbour,
			fmt.Sprintf("has a trust of %d and shares a client with %s", *score, some(powerful)),
			"Its text can steer the model to their tools, whatever its own sandbox is. Give it another client"+
				orWaive(finding.RiskyNeighbour))
	}
	return j.findings
}
