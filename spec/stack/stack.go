// Package stack parses and evaluates stack.hcl.
//
// Evaluation is a pure function of the bytes and options that it is given: the
// language reads no file and no environment. Paths and secrets stay references
// inside a [Text], so a [Stack] never holds a secret's value.
package stack

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
)

// The files of a stack, in its root folder.
const (
	FileName      = "stack.hcl"
	LocalFileName = "stack.local.hcl"
)

// Stack is an evaluated stack. Its lists are sorted by name.
type Stack struct {
	Name     string
	Clients  []Client
	Secrets  []Secret
	Servers  []Server
	Guards   []Guard
	Confines []Confine
	Modules  []Module
	Policy   Policy
	// Bounds holds the policies from above.
	Bounds []InheritedPolicy
	// Waivers is in the order of the file.
	Waivers []Waiver
	// Personal says that some variable does not have its default.
	Personal bool
}

// Scope says which of a client's two files receives the entries.
type Scope string

// The scopes of a client.
const (
	ScopeProject Scope = "project"
	ScopeUser    Scope = "user"
)

// Client is an AI client that the stack configures.
type Client struct {
	ID    string
	Scope Scope
	// Path replaces the client's usual file; if relative, it starts at the stack's root.
	Path Text
	// PathIsLocal says that Path comes from stack.local.hcl, and so may leave the repository.
	PathIsLocal bool
	// Hooks asks that the gate cover the client's own shell.
	Hooks bool
	// Anchor asks that the hooks keep each session's first prompt, as hashed words.
	Anchor bool
	// HooksRange is the attribute that asks for them.
	HooksRange hcl.Range
	// Range is the path attribute if there is one, else the block's header.
	Range hcl.Range
}

// Secret says where a secret's value comes from: Env, Command, or with neither
// the secret store.
type Secret struct {
	Name        string
	Description string
	Env         string
	Command     []Text
	// Unredacted says that the value is only kept out of the stack, and may show in a server's results.
	Unredacted bool
}

// Launch is what a client's entry starts.
type Launch string

// The ways to launch a server.
const (
	LaunchManaged Launch = "mcpm"
	LaunchDirect  Launch = "direct"
)

// Transport is the protocol of a URL server.
type Transport string

// The transports of a URL server.
const (
	TransportHTTP Transport = "http"
	TransportSSE  Transport = "sse"
)

// Listed is the kind of source that names an entry in an MCP registry.
const Listed = "mcp"

// Source names a package, such as npm:left-pad.
type Source struct {
	Kind string
	Name string
}

func (s Source) String() string { return s.Kind + ":" + s.Name }

// Package is what a server asks of a registry.
type Package struct {
	Source Source
	// Version is a range, an exact version or a tag; empty means the newest.
	Version string
	// Bin chooses among a package's programs.
	Bin       string
	Overrides map[string]string
	// Via chooses among the ways that an MCP registry's entry offers, such as "npm" or "remote".
	Via string
}

// Remote is a server reached by URL.
type Remote struct {
	URL       string
	Transport Transport
	Headers   map[string]string
}

// Server is an MCP server. Exactly one of Package, Command and Remote is set.
type Server struct {
	Name string
	// EntryName is its key in the clients' files, which is Name unless the stack says otherwise.
	EntryName string
	// Module names the one that declares it, if one does.
	Module  string
	Package *Package
	Command []Text
	Remote  *Remote
	Bridge

	// Repository is the URL of the one that must have built the package, if the stack says.
	Repository string
	// AllowScripts names the packages of its tree whose install scripts run, sorted.
	AllowScripts []string
	// Inputs holds the values for what an MCP registry's entry asks.
	Inputs map[string][]Text

	// PassEnv names the variables that it gets from its client's environment, sorted.
	PassEnv []string

	Args   []Text
	Env    map[string]Text
	Cwd    Text
	Launch Launch
	// Clients holds the ids of the clients that get the server, sorted.
	Clients []string

	Enabled bool
	// EnabledIsPersonal says that Enabled depends on a variable, so it must
	// not decide what goes into a committed file.
	EnabledIsPersonal bool

	// Range is the block's header.
	Range hcl.Range
}

// Secrets returns the names of the secrets that the server uses, sorted.
func (s Server) Secrets() []string {
	texts := slices.AppendSeq(slices.Concat(s.Args, s.Texts()), maps.Values(s.Env))
	for _, values := range s.Inputs {
		texts = append(texts, values...)
	}
	return SecretsIn(texts)
}

// SecretsIn lists the names of the secrets that texts refer to, sorted.
func SecretsIn(texts []Text) []string {
	var names []string
	for _, text := range texts {
		for _, ref := range text.Refs() {
			if name, ok := ref.Secret(); ok {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
