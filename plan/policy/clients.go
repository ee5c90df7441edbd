package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"mcpm/providers/clients"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
)

// ContextSize is what the stack's servers put into one client's context.
type ContextSize struct {
	Client string `json:"client"`
	Tools  int    `json:"tools"`
	Tokens int    `json:"estimated_tokens"`
	// Uncounted names the servers whose tools are not known.
	Uncounted []string `json:"uncounted,omitempty"`
}

// Loads sums up each client that is given any known tool.
func (r Rules) Loads(evidence map[string]ServerEvidence) []ContextSize {
	byClient := map[string]ContextSize{}
	for _, server := range slices.Sorted(maps.Keys(r.Servers)) {
		declared, dossier := r.Servers[server], evidence[server]
		tools, tokens := Measure(dossier.Tools, r.Guards[declared.Guard].Offers)
		for _, client := range declared.Clients {
			load := byClient[client]
			load.Client, load.Tools, load.Tokens = client, load.Tools+tools, load.Tokens+tokens
			if dossier.Capture.Digest == "" {
				load.Uncounted = append(load.Uncounted, server)
			}
			byClient[client] = load
		}
	}
	var loads []ContextSize
	for _, client := range slices.Sorted(maps.Keys(byClient)) {
		if byClient[client].Tools > 0 {
			loads = append(loads, byClient[client])
		}
	}
	return loads
}

// names warns of tools that one of the server's clients would reject or cut.
func (j *judge) names(tools []string) {
	for _, id := range j.declared.Clients {
		client, _ := clients.Lookup(id)
		troubled := map[string][]string{}
		for _, tool := range tools {
			if trouble := client.ToolNameTrouble(cmp.Or(j.declared.EntryName, j.address.Name()), tool); trouble != "" {
				troubled[trouble] = append(troubled[trouble], bounded(tool))
			}
		}
		for _, trouble := range slices.Sorted(maps.Keys(troubled)) {
			j.report(finding.Warning, finding.ToolLimit,
				fmt.Sprintf("has tools that %s %s: %s", client.Title, trouble, some(troubled[trouble])),
				"A client puts the server's name before the tool's. Shorten that, or hide the tools with a guard's deny_tools"+
					orWaive(finding.ToolLimit))
		}
	}
}

func (r Rules) crowding(evidence map[string]ServerEvidence) []finding.Finding {
	var findings []finding.Finding
	for _, load := range r.Loads(evidence) {
		if client, _ := clients.Lookup(load.Client); client.MostTools() > 0 && load.Tools > client.MostTools() {
			j := judge{address: addr.Client(load.Client)}
			j.report(finding.Warning, finding.ToolLimit,
				fmt.Sprintf("is given %d tools, and %s takes %d", load.Tools, client.Title, client.MostTools()),
				"Hide those that are not needed with a guard's allow_tools, or give the client fewer servers.")
			findings = append(findings, j.findings...)
		}
	}
	return findings
}
