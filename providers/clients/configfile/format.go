// Package configfile reads and edits the files in which AI clients list their MCP servers and hooks. A [Format]
// describes a kind of file, and a [Document] is one parsed file. An edit changes only the keys that mcpm owns, and
// leaves every other byte as it was. The package does no I/O and knows no client by name.
package configfile

import (
	"cmp"
	"slices"

	"mcpm/providers/clients/jsonc"
	"mcpm/providers/clients/toml"
	"mcpm/providers/clients/tree"
	"mcpm/providers/clients/yaml"
)

// Format describes a kind of client file: its syntax, where the entries are, and their keys. A key name that is
// left empty defaults to the name that most clients use.
type Format struct {
	Syntax Syntax
	// Root is the top-level key that holds the entries. The default is mcpServers.
	Root string
	// RootOptional is true if a file without the root key can have its entries at the top level.
	RootOptional bool
	// IsList is true if the root is a list of entries that each have a name key, instead of a map.
	IsList bool
	// Group is a key under the root that can hold more entries, such as "servers" in OpenCode's "mcp".
	Group string
	// Scaffold lists the members that a new file needs beside the root.
	Scaffold []*tree.Node
	// Hooks is set if the file holds the client's hooks, alone or beside its servers.
	Hooks *HookDialect
	// AllowList is set if the file can also list the only servers that the client may start.
	AllowList *AllowListDialect

	// Stdio, HTTP and SSE list the values of an entry's type key for each transport.
	Stdio, HTTP, SSE TypeNames

	// Command, Env, URL and Headers name those keys. The defaults are command, env, url and headers.
	Command, Env, URL, Headers string
	// PassEnv is the key that lists variables to pass on. It has no default, because most clients have no such key.
	PassEnv string
	// Forward is the template of an env value that makes the client pass on a variable that it would otherwise hide, such
	// as "${NAME}". NAME stands for the variable's name.
	Forward string
	// CommandHasArgs is true if one list holds both the command and its arguments.
	CommandHasArgs bool
	// NeedsArgs and NeedsName are true if the client requires those keys in every entry.
	NeedsArgs, NeedsName bool
	// Defaults lists the members that the client requires in an entry. mcpm writes them once and then leaves them to
	// the user.
	Defaults []*tree.Node
	// HeadersIn is the key of the map that holds the headers, if the entry does not hold them directly.
	HeadersIn string
	// Credentials lists the keys that hold the user's login for the entry's host.
	Credentials []string

	// BearerEnv is the key that names a variable with a bearer token.
	BearerEnv string
	// BuiltIn lists the types of entry that are features of the client rather than servers.
	BuiltIn []string

	// OtherURL is an alternative name for the URL key. mcpm reads it but never writes it.
	OtherURL string
	// Nested is a key under which the client may move all the keys that mcpm owns. NestedCommand is the name of the
	// command key there.
	Nested, NestedCommand string
}

// TypeNames lists the accepted values of an entry's type key. mcpm writes the first. "" means that the key is
// absent, and an empty list means that the format does not support the transport.
type TypeNames []string

// These type names suit the many clients that infer the transport from the other keys, but also accept a type key.
var (
	UntypedStdio = TypeNames{"", "stdio"}
	UntypedHTTP  = TypeNames{"", "http", "streamable-http", "streamableHttp"}
	UntypedSSE   = TypeNames{"", "sse"}
)

const (
	keyType = "type"
	keyName = "name"
	keyArgs = "args"
	keyCwd  = "cwd"
)

// RootKey returns the top-level key that holds the entries.
func (f *Format) RootKey() string    { return cmp.Or(f.Root, "mcpServers") }
func (f *Format) commandKey() string { return cmp.Or(f.Command, "command") }
func (f *Format) envKey() string     { return cmp.Or(f.Env, "env") }
func (f *Format) urlKey() string     { return cmp.Or(f.URL, "url") }
func (f *Format) headersKey() string { return cmp.Or(f.Headers, "headers") }

func (f *Format) onlyHooks() bool { return f.Root == KeyHooks }

func (f *Format) rootKind() tree.Kind {
	if f.IsList {
		return tree.List
	}
	return tree.Map
}

// Compatible reports whether clients of the two formats can share a file, which means that each can read the
// other's entry for a command.
func (f *Format) Compatible(other *Format) bool {
	return f.Syntax == other.Syntax && f.RootKey() == other.RootKey() && f.IsList == other.IsList &&
		f.commandKey() == other.commandKey() && f.CommandHasArgs == other.CommandHasArgs &&
		f.envKey() == other.envKey() && f.PassEnv == other.PassEnv &&
		slices.Contains(f.Stdio, other.Stdio[0]) && slices.Contains(other.Stdio, f.Stdio[0])
}

// Syntax is the language that a file is written in.
type Syntax uint8

// These are the supported syntaxes. JSON may have comments and trailing commas.
const (
	SyntaxJSON Syntax = iota
	SyntaxTOML
	SyntaxYAML
)

var parsers = [...]func(text, rootKey string) (tree.File, error){
	SyntaxJSON: jsonc.Parse,
	SyntaxTOML: toml.Parse,
	SyntaxYAML: yaml.Parse,
}
