// Package search implements "mcpm search", which finds listings in the MCP registry by name.
package search

import (
	"context"

	"mcpm/guard/inspect"
	"mcpm/plan/change"
	"mcpm/plan/supply"
	"mcpm/plan/workspace"
	"mcpm/providers/registry"
	"mcpm/spec/stack"
)

// Matches is the result of a search.
type Matches struct {
	FormatVersion int     `json:"format_version"`
	Servers       []Match `json:"servers"`
}

// Match is the latest version of one listing.
type Match struct {
	// Source is the value to pass to "mcpm add".
	Source string `json:"source"`
	registry.Entry
	// Via lists the forms of the server that mcpm can run, such as "npm" or "remote".
	Via []string `json:"via"`
}

// Registry searches the MCP registry for names that contain query. An agent may read the result, so text that looks
// like a prompt injection is left out.
func Registry(ctx context.Context, host workspace.Host, query string, limit int) (Matches, error) {
	entries, err := supply.New(host.Home.CacheDir(), host.Offline).Registry.Search(ctx, query, limit)
	matches := Matches{FormatVersion: change.FormatVersion, Servers: []Match{}}
	for _, entry := range entries {
		for _, text := range []*string{&entry.Title, &entry.Description, &entry.StatusMessage} {
			if why := inspect.Injection(*text); why != "" {
				*text = "(left out: this text " + why + ")"
			}
		}
		source := stack.Source{Kind: stack.MCPRegistryKind, Name: entry.Name}
		matches.Servers = append(matches.Servers, Match{
			Source: source.String(), Entry: entry, Via: append([]string{}, entry.Kinds()...),
		})
	}
	return matches, err
}
