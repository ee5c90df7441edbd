package clients

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"mcpm/providers/clients/configfile"
	"mcpm/providers/clients/tree"
	"mcpm/spec/stack"
)

// maxListed limits the servers in one file, because callers analyse each of them.
const maxListed = 10_000

// List returns the servers in a source's data. A source without a client, such as a file that the user names, is
// read in the format that fits it best.
func (s Source) List(data []byte) ([]Listed, error) {
	if s.format == nil {
		return listInBestFormat(s.Path, data)
	}
	listed, err := s.listAll(data)
	if len(listed) > maxListed {
		return nil, &SyntaxError{Line: 1, Column: 1, Reason: fmt.Sprintf("the file has more than %d servers", maxListed)}
	}
	return listed, err
}

// listAll returns all the servers in a source that has a format, however many there are.
func (s Source) listAll(data []byte) ([]Listed, error) {
	if s.keyPath != nil {
		node, err := s.format.Descend(data, s.keyPath...)
		return s.format.ListIn(node, ""), err
	}
	document, err := s.format.Parse(data)
	if err != nil {
		return nil, err
	}
	if document.Root() == nil && s.sharedWith != nil {
		return listFor(s.sharedWith, s.Scope, data)
	}
	listed := document.List()
	if s.projectsKey == "" {
		return listed, nil
	}
	projects, err := s.format.Descend(data, s.projectsKey)
	if projects != nil {
		for _, project := range projects.Children {
			listed = append(listed, s.format.ListIn(tree.Value(project, s.format.RootKey()), project.Key)...)
		}
	}
	return listed, err
}

// listFor lists the servers in data as another client reads them, and records that client in each result.
func listFor(reader *Client, scope stack.Scope, data []byte) ([]Listed, error) {
	listed, err := reader.SourceAt(scope, "").listAll(data)
	for i := range listed {
		listed[i].Reader = reader.ID
	}
	return listed, err
}

// listInBestFormat tries each format that has the file's syntax, and keeps the result with the most recognised values.
func listInBestFormat(path string, data []byte) ([]Listed, error) {
	// Any other extension gives the zero value, which is JSON.
	fileSyntax := map[string]configfile.Syntax{
		".toml": configfile.SyntaxTOML, ".yaml": configfile.SyntaxYAML, ".yml": configfile.SyntaxYAML,
	}[filepath.Ext(path)]
	sources := []Source{
		{format: &commonFormat, projectsKey: claudeCode.user.projectsKey},
		{format: &Format{Syntax: fileSyntax, Stdio: configfile.UntypedStdio, HTTP: configfile.UntypedHTTP}},
	}
	for _, c := range allClients {
		sources = append(sources, Source{format: c.user.format})
	}
	sources = append(sources, Source{format: &vsCodeFormat, keyPath: []string{"mcp", "servers"}},
		Source{format: copilotCLI.project.format})

	var best []Listed
	var firstErr error
	bestScore := 0
	for _, source := range sources {
		if source.format.Syntax != fileSyntax {
			continue
		}
		listed, err := source.List(data)
		firstErr = cmp.Or(firstErr, err)
		score := 0
		for _, server := range listed {
			score += len(server.Entry.Env) + len(server.Entry.Headers)
			if server.Entry.Command+server.Entry.URL != "" {
				score++
			}
		}
		if score > bestScore {
			best, bestScore = listed, score
		}
	}
	if _, unreadable := errors.AsType[*SyntaxError](firstErr); bestScore == 0 && unreadable {
		return nil, firstErr
	}
	return best, nil
}

func titleOf(id string) string {
	if client, known := Lookup(id); known {
		return client.Title
	}
	return "its client"
}

// MisplacedServers describes servers in data that are under a key that the source's client does not read, and says
// where they belong. It returns "" if there are none.
func (s Source) MisplacedServers(data []byte) string {
	if s.format == nil || s.keyPath != nil {
		return ""
	}
	where := s.format.MisplacedServers(s.Path, data)
	if where == "" {
		return ""
	}
	return fmt.Sprintf("has servers %s, and %s reads only those under %q", where, titleOf(s.Client), s.format.RootKey())
}
