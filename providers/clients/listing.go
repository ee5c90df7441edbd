package clients

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/providers/clients/tree"
	"mcpm/spec/stack"
)

// Listed is a server as a file lists it.
type Listed struct {
	Name string
	// Project is set for an entry that a user's file keeps for one project's folder.
	Project string
	Entry   Entry
	// Disabled says that the entry itself asks to be switched off.
	Disabled bool
	// BearerEnv names the variable that holds a token for the URL.
	BearerEnv string
	// Supplied names the variables that the client gives the server from a store of its own.
	Supplied []string
	// Others names the keys that are the client's own. Of those, SignIn has the ones with which
	// it signs in to the URL, and Binding the ones that work only if it starts the server itself.
	Others, SignIn, Binding []string
	// Faults says which keys the client refuses or passes over, and how to correct each. It quotes no value.
	Faults []string
	// Reader is set if, of the clients that share the file, only this one finds the entry.
	Reader string
}

// The keys of [Listed.SignIn], beside a format's own, and of [Listed.Binding].
var (
	signInKeys  = []string{"oauth", "oauth_resource", "scopes", "headersHelper", "authProviderType", "env_keys"}
	bindingKeys = []string{"envFile", "sandboxEnabled", "dev", "experimental_environment"}
)

// maxListed bounds the servers of one file, each of which is then judged.
const maxListed = 10_000

// List returns the servers in a source's data. A source with no client, which
// is any file that a user names, is read in the format that suits it best.
func (s Source) List(data []byte) ([]Listed, error) {
	if s.format == nil {
		return listUnknown(s.Path, data)
	}
	listed, err := s.listAll(data)
	if len(listed) > maxListed {
		return nil, syntaxErrorAt("", 0, fmt.Sprintf("the file has more than %d servers", maxListed))
	}
	return listed, err
}

func (s Source) listAll(data []byte) ([]Listed, error) {
	if s.under != nil {
		node, err := s.descend(data, s.under...)
		return s.listIn(node, ""), err
	}
	document, err := s.format.Parse(data)
	if err != nil {
		return nil, err
	}
	if document.root == nil && s.sharedWith != nil {
		return listFor(s.sharedWith, s.Scope, data)
	}
	listed := document.list("")
	if s.perProject == "" {
		return listed, nil
	}
	projects, err := s.descend(data, s.perProject)
	if projects != nil {
		for _, project := range projects.Children {
			listed = append(listed, s.listIn(get(project, s.format.rootKey()), project.Key)...)
		}
	}
	return listed, err
}

func listFor(reader *Client, scope stack.Scope, data []byte) ([]Listed, error) {
	listed, err := reader.SourceAt(scope, "").listAll(data)
	for i := range listed {
		listed[i].Reader = reader.ID
	}
	return listed, err
}

// descend follows a path of keys, and returns nil where it ends early.
func (s Source) descend(data []byte, keys ...string) (*tree.Node, error) {
	document, err := (&Format{syntax: s.format.syntax, root: keys[0]}).Parse(data)
	if err != nil {
		return nil, err
	}
	node := document.root
	for _, key := range keys[1:] {
		node = get(node, key)
	}
	return node, nil
}

func (s Source) listIn(root *tree.Node, project string) []Listed {
	document := Document{format: s.format, root: root}
	document.index()
	return document.list(project)
}

func (d *Document) list(project string) []Listed {
	var listed []Listed
	for _, name := range slices.Sorted(maps.Keys(d.slots)) {
		node := d.find(name).node
		server := Listed{
			Name: name, Project: project, Entry: d.format.read(node), Others: d.format.otherKeys(node),
			Disabled: strings.EqualFold(textOf(node, "disabled"), "true") ||
				strings.EqualFold(textOf(node, "enabled"), "false"),
			BearerEnv: textOf(node, d.format.bearerEnv), Faults: d.format.faults(node),
			Supplied: new(reader).stringList(get(node, "env_keys")),
		}
		for _, key := range server.Others {
			if slices.Contains(d.format.credentials, key) || slices.Contains(signInKeys, key) {
				server.SignIn = append(server.SignIn, key)
			} else if slices.Contains(bindingKeys, key) {
				server.Binding = append(server.Binding, key)
			}
		}
		onlyASwitch := server.Entry.Command+server.Entry.URL == "" && len(server.Others)+len(server.Faults) == 0
		if !onlyASwitch && !slices.Contains(d.format.builtIn, textOf(node, keyType)) {
			listed = append(listed, server)
		}
	}
	return listed
}

func textOf(n *tree.Node, key string) string {
	if member := get(n, key); member != nil {
		return member.Text
	}
	return ""
}

func (f *Format) otherKeys(entry *tree.Node) []string {
	known := []string{
		keyType, keyName, keyArgs, keyCwd, "disabled", "enabled", f.commandKey(), f.envKey(), f.urlKey(), f.headersKey(),
		f.passEnv, f.otherURL, f.nested, f.headersIn, f.bearerEnv,
	}
	if entry.Kind != tree.Map {
		return nil
	}
	var others []string
	for _, member := range entry.Children {
		if !isEmpty(member) && !slices.Contains(known, member.Key) {
			others = append(others, member.Key)
		}
	}
	return others
}

// listUnknown tries each client's format that has the file's syntax, and keeps
// the one that makes sense of the most entries.
func listUnknown(path string, data []byte) ([]Listed, error) {
	wanted := map[string]syntax{".toml": syntaxTOML, ".yaml": syntaxYAML, ".yml": syntaxYAML}[filepath.Ext(path)]
	sources := []Source{
		{format: &commonFormat, perProject: claudeCode.user.perProject},
		{format: &Format{syntax: wanted, stdio: untypedStdio, http: untypedHTTP}},
	}
	for _, c := range all {
		sources = append(sources, Source{format: c.user.format})
	}
	sources = append(sources, Source{format: &vsCodeFormat, under: []string{"mcp", "servers"}},
		Source{format: copilotCLI.project.format})

	var best []Listed
	var failure error
	most := 0
	for _, source := range sources {
		if source.format.syntax != wanted {
			continue
		}
		listed, err := source.List(data)
		failure = cmp.Or(failure, err)
		score := 0
		for _, server := range listed {
			score += len(server.Entry.Env) + len(server.Entry.Headers)
			if server.Entry.Command+server.Entry.URL != "" {
				score++
			}
		}
		if score > most {
			best, most = listed, score
		}
	}
	if _, unreadable := errors.AsType[*SyntaxError](failure); most == 0 && unreadable {
		return nil, failure
	}
	return best, nil
}
