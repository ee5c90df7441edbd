package clients

import (
	"cmp"
	"slices"

	"mcpm/providers/clients/jsonc"
	"mcpm/providers/clients/toml"
	"mcpm/providers/clients/tree"
	"mcpm/providers/clients/yaml"
)

// Format describes a kind of client file: its syntax, where the entries are,
// and their shape. A key that is left empty has its common name.
type Format struct {
	syntax syntax
	// root is the top-level key that holds the entries; commonly mcpServers.
	root string
	// rootOptional says that a file without that key can have its entries at the top level.
	rootOptional bool
	// isList says that the root is a list of entries with a name key, not a map.
	isList bool
	// group is a key under the root that can hold further entries.
	group string
	// scaffold is what a new file holds beside the root.
	scaffold []*tree.Node
	// hooks is set if the file holds the client's hooks, alone or beside its servers.
	hooks *hookDialect

	// stdio, http and sse list the values of an entry's type key for each transport.
	stdio, http, sse typeNames

	command, env, url, headers string
	// passEnv has no common name: most clients have no such key.
	passEnv string
	// forward is the value, with NAME for the variable, by which an entry's env
	// asks for a variable that the client would withhold.
	forward string
	// commandHasArgs says that one list holds the command and its arguments.
	commandHasArgs bool
	// needsArgs and needsName say that the client requires these keys.
	needsArgs, needsName bool
	// defaults are required keys that belong to the user once they are written.
	defaults []*tree.Node
	// headersIn is the map that holds the headers, if the entry itself does not.
	headersIn string
	// credentials are keys with which a user signs in to the entry's host.
	credentials []string

	// bearerEnv is the key that names a variable with a bearer token.
	bearerEnv string
	// builtIn lists the types of entries that are parts of the client, not servers.
	builtIn []string

	// otherURL is another spelling of the URL's key, read but not written.
	otherURL string
	// nested is a key under which the client can move all owned keys, and
	// nestedCommand what the command is called there.
	nested, nestedCommand string
}

// typeNames lists the accepted values of a type key, the one to write first.
// "" stands for no type key. An empty list means that the transport has no form.
type typeNames []string

// Most clients tell the transport from the other keys, and tolerate a type.
var (
	untypedStdio = typeNames{"", "stdio"}
	untypedHTTP  = typeNames{"", "http", "streamable-http", "streamableHttp"}
	untypedSSE   = typeNames{"", "sse"}
)

const (
	keyType = "type"
	keyName = "name"
	keyArgs = "args"
	keyCwd  = "cwd"
)

func (f *Format) rootKey() string    { return cmp.Or(f.root, "mcpServers") }
func (f *Format) commandKey() string { return cmp.Or(f.command, "command") }
func (f *Format) envKey() string     { return cmp.Or(f.env, "env") }
func (f *Format) urlKey() string     { return cmp.Or(f.url, "url") }
func (f *Format) headersKey() string { return cmp.Or(f.headers, "headers") }

func (f *Format) onlyHooks() bool { return f.root == keyHooks }

func (f *Format) rootKind() tree.Kind {
	if f.isList {
		return tree.List
	}
	return tree.Map
}

// Compatible reports whether clients of the two formats can share a file: each
// reads the entry that the other writes for a command.
func (f *Format) Compatible(o *Format) bool {
	return f.syntax == o.syntax && f.rootKey() == o.rootKey() && f.isList == o.isList &&
		f.commandKey() == o.commandKey() && f.commandHasArgs == o.commandHasArgs &&
		f.envKey() == o.envKey() && f.passEnv == o.passEnv &&
		slices.Contains(f.stdio, o.stdio[0]) && slices.Contains(o.stdio, f.stdio[0])
}

type syntax uint8

const (
	syntaxJSON syntax = iota
	syntaxTOML
	syntaxYAML
)

var parsers = [...]func(text, rootKey string) (tree.File, error){
	syntaxJSON: jsonc.Parse,
	syntaxTOML: toml.Parse,
	syntaxYAML: yaml.Parse,
}
