// Package search answers "mcpm search": the entries of the MCP registry whose names hold a word.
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

// Matches is what a search of the MCP registry found.
type Matches struct {
	FormatVersion int     `json:"format_version"`
	Servers       []Match `json:"servers"`
}

// Match is the latest version of one entry.
type Match struct {
	// Source is what to give "mcpm add".
	Source string `json:"source"`
	registry.Entry
	// Via lists the ways in which mcpm can run it.
	Via []string `json:"via"`
}

// Registry needs no stack. An agent may read the result, so text that gives orders to a model is left out.
func Registry(ctx context.Context, h workspace.Host, query string, limit int) (Matches, error) {
	entries, err := supply.New(h.Home.CacheDir(), h.Offline).Registry.Search(ctx, query, limit)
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
