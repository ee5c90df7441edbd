package plan

import (
	"context"

	"mcpm/guard/inspect"
	"mcpm/plan/supply"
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

// Search needs no stack. An agent may be the one that reads the result, so
// text that gives orders to a model is left out.
func (h Host) Search(ctx context.Context, query string, limit int) (Matches, error) {
	entries, err := supply.New(h.Home.CacheDir(), h.Offline).Registry.Search(ctx, query, limit)
	matches := Matches{FormatVersion: ReportVersion, Servers: []Match{}}
	for _, entry := range entries {
		for _, text := range []*string{&entry.Title, &entry.Description, &entry.StatusMessage} {
			if why := inspect.Injection(*text); why != "" {
				*text = "(left out: this text " + why + ")"
			}
		}
		source := stack.Source{Kind: stack.Listed, Name: entry.Name}
		matches.Servers = append(matches.Servers, Match{
			Source: source.String(), Entry: entry, Via: append([]string{}, entry.Kinds()...),
		})
	}
	return matches, err
}
