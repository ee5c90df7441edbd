// Package clients knows the AI clients: where each keeps its MCP servers, what
// an entry looks like there, and how to change one entry and no other byte.
//
// A client is a declaration in a file of its own, and nothing else in the
// package asks which client it is working for. The package writes nothing; only
// [Client.Locate] and [Client.Installed] look at the file system.
package clients

import (
	"slices"

	"mcpm/spec/stack"
)

// Client describes an AI client.
type Client struct {
	// ID is the name used in a stack, and Title the product's own.
	ID, Title string

	user, project config
	// programs and folders are signs of an installation, beside the user file and its folder.
	programs []string
	folders  []place
	withheld envFilter
	// expands is what the client fills in, in an entry's values.
	expands Expansions
	// ignoresCwd says that the client is known to pass over an entry's cwd.
	ignoresCwd bool
	tools      toolLimits
	trust      trust
	loading    loading
	terminal   bool
	hooks      hookFiles
}

// config describes a client's file for one scope.
type config struct {
	format *Format
	// moved lists where environment variables can put the file; the first that is set wins.
	moved []place
	// files lists where the file can be otherwise; the first that exists wins.
	files []place
	// also lists further files that the client reads, and that mcpm never chooses to write.
	also []place
	// ranked lists the files that the client reads together with the one that mcpm chooses, the one that wins first.
	ranked []place
	// rejects is what makes the client refuse the whole file.
	rejects flaws
	// fatal says that the client then does not start at all.
	fatal bool
	// perProject is a top-level key under which the file has further entries for each project's folder.
	perProject string
	// sharedWith is another client that reads the file, and accepts a shape of it that this one does not.
	sharedWith *Client
	// documented says that the vendor's documentation, source or program bears the places out.
	documented bool
	lockSuffix string
	nextStep   string
}

var all = [...]*Client{
	&amazonQ, &claudeCode, &claudeDesktop, &cline, &codex, &continueDev, &copilotCLI, &cursor,
	&geminiCLI, &goose, &junie, &kiro, &lmStudio, &openCode, &vsCode, &windsurf, &zed,
}

// All returns every client, sorted by ID.
func All() []*Client { return slices.Clone(all[:]) }

// Lookup returns the client with the given ID.
func Lookup(id string) (*Client, bool) {
	for _, c := range all {
		if c.ID == id {
			return c, true
		}
	}
	return nil, false
}

// HasProjectScope reports whether the client reads a file in the project.
func (c *Client) HasProjectScope() bool { return len(c.project.files) > 0 }

func (c *Client) config(scope stack.Scope) *config {
	if scope == stack.ScopeProject && c.HasProjectScope() {
		return &c.project
	}
	return &c.user
}

// Format returns the format of the client's file. Here and in the other
// methods, a client without a project scope answers for its user scope.
func (c *Client) Format(scope stack.Scope) *Format { return c.config(scope).format }

// NextStep says in one sentence what the user has to do before the client
// starts a newly written server.
func (c *Client) NextStep(scope stack.Scope) string { return c.config(scope).nextStep }

// LockSuffix returns what to append to the file's path to get the directory
// that the client makes while it writes the file, or "" if it takes no lock.
func (c *Client) LockSuffix(scope stack.Scope) string { return c.config(scope).lockSuffix }

// Expands returns the references that the client fills in. Where that is not
// established, it has those that its users commonly write.
func (c *Client) Expands() Expansions { return c.expands }

// IgnoresCwd reports whether the client is known to pass over an entry's cwd.
func (c *Client) IgnoresCwd() bool { return c.ignoresCwd }

// WithholdsEnv reports whether the client is known to keep a variable of its
// environment from its servers, with no way for an entry to ask for it.
func (c *Client) WithholdsEnv(name string) bool { return c.withheld.matches(name) }
