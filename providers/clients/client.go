// Package clients describes the AI clients: where each keeps its MCP servers, in what format, and which settings
// can stop it from starting a server. Package configfile reads and edits the files themselves.
//
// Each client is one [Client] value in its own file, and is listed in allClients. The rest of the package works
// from those descriptions. The package reads the file system but never writes to it.
package clients

import (
	"slices"

	"mcpm/providers/clients/configfile"
	"mcpm/spec/stack"
)

// Client describes an AI client.
type Client struct {
	// ID is the client's name in a stack. Title is the product's name.
	ID, Title string

	// user describes the client's file in the user's home, and project its file in a project, if it has one.
	user, project scopeConfig
	// The client counts as installed if one of these programs or folders exists. See [Client.Installed].
	programs []string
	folders  []location
	// hiddenEnv says which environment variables the client does not pass to a server.
	hiddenEnv envFilter
	// expansions lists the kinds of reference that the client expands in an entry's values.
	expansions Expansions
	// ignoresCwd is true if the client is known to ignore an entry's cwd.
	ignoresCwd bool
	// tools holds the client's limits on tools.
	tools toolLimits
	// trust says how the client records that the user trusts a project.
	trust trustRules
	// loadRules says how the client's own settings keep a server from loading.
	loadRules loadRules
	// offSwitch returns the client's own setting that switches off a project's entry, given the path of the client's user
	// file. It is nil if the client has no such setting.
	offSwitch func(userFile, mainCheckout, entryName string) OffSwitch
	// runsInTerminal is true for a command-line client.
	runsInTerminal bool
	// hooks says where and how the client's hooks are written.
	hooks hookFiles
	// skills lists the folders from which the client loads skills.
	skills skillFolders
}

// scopeConfig describes a client's file for one scope.
type scopeConfig struct {
	format *Format
	// envOverrides lists locations that environment variables select. The first whose variable is set wins.
	envOverrides []location
	// files lists the file's possible locations without an override. The first that exists wins.
	files []location
	// readOnlyFiles lists other files that the client reads. mcpm never writes them by default.
	readOnlyFiles []location
	// precedence lists the files that the client reads together with the file that mcpm writes, highest precedence
	// first.
	precedence []location
	// rejects lists the flaws that make the client reject the whole file.
	rejects configfile.Flaws
	// rejectionIsFatal is true if the client does not start at all when it rejects the file.
	rejectionIsFatal bool
	// projectsKey is a top-level key under which the file has more entries for each project folder.
	projectsKey string
	// sharedWith is another client that reads the same file, and also finds servers outside the root key.
	sharedWith *Client
	// documented is true if the vendor's documentation, source code or program confirms the locations.
	documented bool
	// synced is true if the client can copy the file to the user's other machines.
	synced bool
	// lock says how the client locks the file while it writes it.
	lock FileLock
	// nextStep says in one sentence what the user has to do before the client starts a newly written server.
	nextStep string
}

var allClients = [...]*Client{
	&amazonQ, &claudeCode, &claudeDesktop, &cline, &codex, &continueDev, &copilotCLI, &cursor,
	&geminiCLI, &goose, &junie, &kiro, &lmStudio, &openCode, &vsCode, &windsurf, &zed,
}

// All returns every client, sorted by ID.
func All() []*Client { return slices.Clone(allClients[:]) }

// Lookup returns the client with the given ID.
func Lookup(id string) (*Client, bool) {
	for _, c := range allClients {
		if c.ID == id {
			return c, true
		}
	}
	return nil, false
}

// HasProjectScope reports whether the client reads a file in the project.
func (c *Client) HasProjectScope() bool { return len(c.project.files) > 0 }

func (c *Client) configFor(scope stack.Scope) *scopeConfig {
	if scope == stack.ScopeProject && c.HasProjectScope() {
		return &c.project
	}
	return &c.user
}

// Format returns the format of the client's file. Like every method that takes a scope, it falls back to the user
// scope if the client has no project scope.
func (c *Client) Format(scope stack.Scope) *Format { return c.configFor(scope).format }

// NextStep says in one sentence what the user has to do before the client starts a newly written server.
func (c *Client) NextStep(scope stack.Scope) string { return c.configFor(scope).nextStep }

// Syncs reports whether the client can copy its file to the user's other machines.
func (c *Client) Syncs(scope stack.Scope) bool { return c.configFor(scope).synced }

// FileLock says how a client locks its file while it writes it. A lock is the folder FILE.lock.
type FileLock int

// The kinds of lock.
const (
	NoLock FileLock = iota
	// EmptyFolder is a folder that the client creates, and that must stay empty so that the client can remove it.
	EmptyFolder
	// FolderWithOwner is a folder that holds one file, whose name identifies the lock's owner. The client takes the lock
	// by renaming such a folder into place, so an empty folder would not keep the client out.
	FolderWithOwner
)

// Lock returns the kind of lock that the client takes on its file.
func (c *Client) Lock(scope stack.Scope) FileLock { return c.configFor(scope).lock }

// Expansions returns the kinds of reference, such as ${NAME}, that the client expands in an entry. If the vendor does
// not document them, it returns the kinds that the client's users commonly write.
func (c *Client) Expansions() Expansions { return c.expansions }

// IgnoresCwd reports whether the client is known to ignore an entry's cwd.
func (c *Client) IgnoresCwd() bool { return c.ignoresCwd }

// WithholdsEnv reports whether the client is known to hide an environment variable from its servers.
func (c *Client) WithholdsEnv(name string) bool { return c.hiddenEnv.matches(name) }

// PassesEnvironment reports whether the client passes its own environment on to its servers, beyond the variables
// that an entry names.
func (c *Client) PassesEnvironment() bool {
	return c.hiddenEnv.allExcept == nil && c.user.format.PassEnv == ""
}

// MergesScopes reports whether the client merges a user entry and a project entry that have the same name, key by
// key.
func (c *Client) MergesScopes() bool { return c.loadRules.merges }
