package configfile

import (
	"slices"
	"strings"

	"mcpm/providers/clients/tree"
	"mcpm/spec/sorted"
)

// Listed is a server found in a client's file, with the details that an import or an inventory needs.
type Listed struct {
	Name string
	// Project is the project's folder, for an entry that the user's file has for only one project.
	Project string
	Entry   Entry
	// Disabled is true if a key in the entry itself disables it.
	Disabled bool
	// BearerEnv names the variable that holds a token for the URL.
	BearerEnv string
	// Supplied names the variables whose values the client takes from its own secret store.
	Supplied []string
	// OtherKeys names the keys that mcpm does not own. SignInKeys lists those that the client uses to sign in to the
	// URL, and DirectOnlyKeys lists those that work only if the client starts the server itself.
	OtherKeys, SignInKeys, DirectOnlyKeys []string
	// Problems describes the keys that the client rejects or ignores, and how to correct each. It quotes no value.
	Problems []string
	// Reader is a client's ID if several clients share the file but only that client finds the entry.
	Reader string
}

// signInKeys are the keys with which a client signs in to an entry's URL, besides a format's own credential keys.
// directOnlyKeys are those that work only if the client starts the server itself.
var (
	signInKeys     = []string{"oauth", "oauth_resource", "scopes", "headersHelper", "authProviderType", "env_keys"}
	directOnlyKeys = []string{"envFile", "sandboxEnabled", "dev", "experimental_environment"}
)

// Descend returns the node at a path of keys in data, or nil if there is none.
func (f *Format) Descend(data []byte, keys ...string) (*tree.Node, error) {
	document, err := (&Format{Syntax: f.Syntax, Root: keys[0]}).Parse(data)
	if err != nil {
		return nil, err
	}
	node := document.root
	for _, key := range keys[1:] {
		node = tree.Value(node, key)
	}
	return node, nil
}

// ListIn returns the servers in root, a container of entries in this format. It sets their Project to project.
func (f *Format) ListIn(root *tree.Node, project string) []Listed {
	document := Document{format: f, root: root}
	document.index()
	return document.list(project)
}

// List returns the servers in the file, sorted by name.
func (d *Document) List() []Listed { return d.list("") }

func (d *Document) list(project string) []Listed {
	var listed []Listed
	for _, name := range sorted.Keys(d.slots) {
		node := d.find(name).node
		server := Listed{
			Name: name, Project: project, Entry: d.format.Read(node), OtherKeys: d.format.otherKeys(node),
			Disabled: strings.EqualFold(tree.TextOf(node, "disabled"), "true") ||
				strings.EqualFold(tree.TextOf(node, "enabled"), "false"),
			BearerEnv: tree.TextOf(node, d.format.BearerEnv), Problems: d.format.entryProblems(node),
			Supplied: Strings(tree.Value(node, "env_keys")),
		}
		for _, key := range server.OtherKeys {
			if slices.Contains(d.format.Credentials, key) || slices.Contains(signInKeys, key) {
				server.SignInKeys = append(server.SignInKeys, key)
			} else if slices.Contains(directOnlyKeys, key) {
				server.DirectOnlyKeys = append(server.DirectOnlyKeys, key)
			}
		}
		// An entry such as {"enabled": false} only switches a server that is defined elsewhere, so it is not listed.
		onlyToggles := server.Entry.Command+server.Entry.URL == "" && len(server.OtherKeys)+len(server.Problems) == 0
		if !onlyToggles && !slices.Contains(d.format.BuiltIn, tree.TextOf(node, keyType)) {
			listed = append(listed, server)
		}
	}
	return listed
}

// otherKeys returns the keys of an entry that mcpm does not own. It omits those whose value is empty or false.
func (f *Format) otherKeys(entry *tree.Node) []string {
	known := []string{
		keyType, keyName, keyArgs, keyCwd, "disabled", "enabled", f.commandKey(), f.envKey(), f.urlKey(), f.headersKey(),
		f.PassEnv, f.OtherURL, f.Nested, f.HeadersIn, f.BearerEnv,
	}
	if entry.Kind != tree.Map {
		return nil
	}
	var others []string
	for _, member := range entry.Children {
		if !tree.IsEmpty(member) && !slices.Contains(known, member.Key) {
			others = append(others, member.Key)
		}
	}
	return others
}
