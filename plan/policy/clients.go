package policy

import (
	"cmp"
	"fmt"

	"mcpm/guard/permit"
	"mcpm/providers/clients"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/sorted"
)

// ContextSize measures the tool definitions that the stack's servers add to one client's context.
type ContextSize struct {
	Client string `json:"client"`
	Tools  int    `json:"tools"`
	Tokens int    `json:"estimated_tokens"`
	// Uncounted names the servers whose tools are not known.
	Uncounted []string `json:"uncounted,omitempty"`
}

// ContextSizes returns the context size of each client that gets at least one known tool.
func (r Rules) ContextSizes(evidence map[string]ServerEvidence) []ContextSize {
	byClient := map[string]ContextSize{}
	for _, server := range sorted.Keys(r.Servers) {
		declared, found := r.Servers[server], evidence[server]
		tools, tokens := MeasureTools(found.Tools, r.Guards[declared.Guard].AllowsTool)
		for _, client := range declared.Clients {
			size := byClient[client]
			size.Client, size.Tools, size.Tokens = client, size.Tools+tools, size.Tokens+tokens
			if found.Capture.Digest == "" {
				size.Uncounted = append(size.Uncounted, server)
			}
			byClient[client] = size
		}
	}
	var sizes []ContextSize
	for _, client := range sorted.Keys(byClient) {
		if byClient[client].Tools > 0 {
			sizes = append(sizes, byClient[client])
		}
	}
	return sizes
}

// checkToolNames warns about tool names that one of the server's clients would reject or truncate.
func (c *checker) checkToolNames(tools []string) {
	for _, id := range c.declared.Clients {
		client, _ := clients.Lookup(id)
		byProblem := map[string][]string{}
		for _, tool := range tools {
			if problem := client.ToolNameProblem(cmp.Or(c.declared.EntryName, c.address.Name()), tool); problem != "" {
				byProblem[problem] = append(byProblem[problem], truncate(tool))
			}
		}
		for _, problem := range sorted.Keys(byProblem) {
			c.report(finding.Warning, finding.ToolLimit,
				fmt.Sprintf("has tools that %s %s: %s", client.Title, problem, listFirstFew(byProblem[problem])),
				"A client puts the server's name before the tool's. Shorten the server's name, or hide the tools with a "+
					"guard's deny_tools"+
					permit.OrWaive(finding.ToolLimit))
		}
	}
}

func (r Rules) checkToolCounts(evidence map[string]ServerEvidence) []finding.Finding {
	var findings []finding.Finding
	for _, size := range r.ContextSizes(evidence) {
		if client, _ := clients.Lookup(size.Client); client.MaxTools() > 0 && size.Tools > client.MaxTools() {
			c := checker{address: addr.Client(size.Client)}
			c.report(finding.Warning, finding.ToolLimit,
				fmt.Sprintf("is given %d tools, and %s takes %d", size.Tools, client.Title, client.MaxTools()),
				"Hide those that are not needed with a guard's allow_tools, or give the client fewer servers.")
			findings = append(findings, c.findings...)
		}
	}
	return findings
}
