// Package stack defines the contents of an evaluated stack.hcl. Package eval produces them.
//
// Paths and secrets remain references inside a [Text], so a [Stack] never holds a secret's value.
package stack

import (
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"

	"mcpm/spec/sorted"
)

// These files make up a stack, and are in its root folder.
const (
	FileName      = "stack.hcl"
	LocalFileName = "stack.local.hcl"
)

// Stack is an evaluated stack. Its lists are sorted by name, except that the clients of stack.local.hcl come last.
type Stack struct {
	Name     string
	Clients  []Client
	Secrets  []Secret
	Servers  []Server
	Guards   []Guard
	Confines []Confine
	Skills   []Skill
	Modules  []Module
	Policy   Policy
	// InheritedPolicies holds the policies inherited from modules and the machine.
	InheritedPolicies []InheritedPolicy
	// Waivers is in the order of the file.
	Waivers []Waiver
	// HasPersonalValues is true if a variable, a block in stack.local.hcl or "mcpm enable" makes the stack differ from
	// the team's.
	HasPersonalValues bool
	// DummyVariables names the variables that have no default, and were given the value ${path.home}/NAME instead.
	DummyVariables []string
}

// Scope says which of a client's two files receives the entries.
type Scope string

// These are the scopes of a client.
const (
	ScopeProject Scope = "project"
	ScopeUser    Scope = "user"
)

// Client is an AI client that the stack configures.
type Client struct {
	ID    string
	Scope Scope
	// Path, if set, replaces the client's usual file. A relative path starts at the stack's root.
	Path Text
	// PathIsLocal is true if Path comes from stack.local.hcl, and may therefore be outside the repository.
	PathIsLocal bool
	// IsLocal is true if only stack.local.hcl lists the client.
	IsLocal bool
	// Hooks is true if mcpm's hooks should check the commands of the client's own shell.
	Hooks bool
	// Anchor is true if the hooks should record each session's first prompt as hashed words, so that "mcpm report"
	// can show how far later prompts differ from it.
	Anchor bool
	// Enforce is true if the client's own allow-list should admit only the stack's servers.
	Enforce bool
	// HooksRange and EnforceRange are the positions of those attributes.
	HooksRange, EnforceRange hcl.Range
	// Range is the position of the path attribute or, without one, of the block's header.
	Range hcl.Range
}

// Secret says where a secret's value comes from: Env, Command or, if neither is set, the secret store.
type Secret struct {
	Name        string
	Description string
	Env         string
	Command     []Text
	// Unredacted is true if the value may appear in a server's results. The secret then serves only to keep the value
	// out of the stack.
	Unredacted bool
	Brokering
}

// Launch says whether a client's entry starts mcpm or the server itself.
type Launch string

// These are the ways to launch a server.
const (
	LaunchManaged Launch = "mcpm"
	LaunchDirect  Launch = "direct"
)

// Transport is the protocol of a URL server.
type Transport string

// These are the transports of a URL server.
const (
	TransportHTTP Transport = "http"
	TransportSSE  Transport = "sse"
)

// MCPRegistryKind is the kind of source that names an entry in an MCP registry, as in "mcp:NAME".
const MCPRegistryKind = "mcp"

// Source names a package, such as npm:left-pad.
type Source struct {
	Kind string
	Name string
}

func (s Source) String() string { return s.Kind + ":" + s.Name }

// Package is the package that a server or module requests from a registry.
type Package struct {
	Source Source
	// Version is a range, an exact version or a tag; empty means the newest.
	Version string
	// Bin chooses among a package's programs.
	Bin string
	// Overrides forces the versions of some of the package's dependencies.
	Overrides map[string]string
	// Via chooses among the ways to run the server that an MCP registry entry offers, such as "npm" or "remote".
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
	// EntryName is the server's key in the clients' files. It defaults to Name.
	EntryName string
	// Module names the module that declares the server, if any.
	Module  string
	Package *Package
	Command []Text
	Remote  *Remote
	Bridge

	// Repository, if set, is the URL of the repository that must have built the package.
	Repository string
	// AllowScripts names the packages whose install scripts may run, sorted. They can be the server's own package or
	// its dependencies.
	AllowScripts []string
	// Inputs holds the values for the inputs of an MCP registry entry or a bundle.
	Inputs map[string][]Text

	// PassEnv names the variables that the server gets from its client's environment, sorted.
	PassEnv []string

	// Start is empty unless the block sets it.
	Start Start
	// StopAfter is how long the server may be idle before it is stopped. Zero means no limit.
	StopAfter time.Duration

	Args   []Text
	Env    map[string]Text
	Cwd    Text
	Launch Launch
	// Clients holds the ids of the clients that get the server, sorted.
	Clients []string

	Enabled bool
	// EnabledIsPersonal is true if Enabled depends on a variable. The value can then differ between people, so it must
	// not affect a committed file.
	EnabledIsPersonal bool
	// SwitchedOn is true if Enabled is true only because the user has run "mcpm enable". SwitchedOff is true if the user
	// has run "mcpm disable", which leaves the server applied.
	SwitchedOn, SwitchedOff bool

	// Range is the position of the block's header.
	Range hcl.Range
}

// IsOn reports whether the server runs for this user.
func (s Server) IsOn() bool { return s.Enabled && !s.SwitchedOff }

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
	return sorted.Union(names)
}

// Start says when mcpm starts a guarded server.
type Start string

// A server starts at the first request that needs it, or as soon as its client launches mcpm.
const (
	StartOnDemand Start = "on-demand"
	StartAtLaunch Start = "at-launch"
)
