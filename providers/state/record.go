package state

import (
	"cmp"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"time"

	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/secrets"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

// RecordFormat describes the file in which a [Record] is stored.
var RecordFormat = disk.Format[Record]{
	Name:    "applied record",
	Version: 4,
	Remedy:  `Delete it and run "mcpm apply" in its checkout`,
}

// Record describes a stack's resources on this machine. The stored record says what was last applied, and a plan
// builds another that says what should be applied. Except for Files, each map is keyed by the resource's name.
type Record struct {
	disk.Versioned
	Root  string `json:"root"`
	Stack string `json:"stack"`
	// Personal is true for the user's personal stack.
	Personal bool               `json:"personal,omitempty"`
	Modules  map[string]Module  `json:"modules,omitempty"`
	Secrets  map[string]Secret  `json:"secrets,omitempty"`
	Servers  map[string]Server  `json:"servers,omitempty"`
	Guards   map[string]Guard   `json:"guards,omitempty"`
	Confines map[string]Confine `json:"confines,omitempty"`
	Skills   map[string]Skill   `json:"skills,omitempty"`
	// HiddenPaths lists the paths with credentials, such as ~/.ssh, that sandboxes hide. They are recorded because their
	// locations depend on the environment of the apply. The list is empty if no server is confined.
	HiddenPaths []string `json:"hidden,omitempty"`
	// Files holds the client files that mcpm has written to, keyed by path with symlinks resolved.
	Files map[string]File `json:"files,omitempty"`
}

// NewRecord returns an empty record whose maps are ready for use.
func NewRecord(root, stackName string) Record {
	return Record{
		Versioned: RecordFormat.Current(),
		Root:      root,
		Stack:     stackName,
		Modules:   map[string]Module{},
		Secrets:   map[string]Secret{},
		Servers:   map[string]Server{},
		Guards:    map[string]Guard{},
		Confines:  map[string]Confine{},
		Skills:    map[string]Skill{},
		Files:     map[string]File{},
	}
}

// Applied reports whether the record holds any resource.
func (r Record) Applied() bool {
	return len(r.Modules)+len(r.Secrets)+len(r.Servers)+len(r.Guards)+len(r.Confines)+len(r.Skills)+len(r.Files) > 0
}

// HasSameRemote reports whether a remote server has the same settings and secrets in both records. If r is the applied
// record, the user has then already agreed to send those secrets to that URL.
func (r Record) HasSameRemote(server string, other Record) bool {
	applied, proposed := r.Servers[server], other.Servers[server]
	return applied.Remote != nil && reflect.DeepEqual(applied.Remote, proposed.Remote) &&
		!slices.ContainsFunc(proposed.SecretNames(), func(name string) bool {
			return !reflect.DeepEqual(r.Secrets[name], other.Secrets[name])
		})
}

// UsersOf returns the names of the servers that use a secret.
func (r Record) UsersOf(secret string) []string {
	var users []string
	for name, server := range r.Servers {
		if slices.Contains(server.SecretNames(), secret) {
			users = append(users, name)
		}
	}
	return users
}

// IsDirectEntry reports whether the entry with this key leads a client to its server without mcpm.
func (r Record) IsDirectEntry(key string, entry Entry) bool {
	return entry.Value.URL != "" || r.Servers[entry.ServerName(key)].Direct
}

// Abandoned reports whether the record's checkout has been moved or deleted, even if a symlink was left in its place.
func (r Record) Abandoned() bool {
	resolved, _ := disk.Resolve(r.Root)
	return resolved != r.Root || !disk.Exists(r.Root)
}

// Module is a module's pin, and the policy that the module adds to the stack.
type Module struct {
	Pin    lock.Pin     `json:"pin"`
	Policy stack.Policy `json:"policy"`
}

// Secret says where a secret's value comes from: the environment variable Env, or the output of Command. If neither
// is set, the value is in the vault.
type Secret struct {
	Description string       `json:"description,omitempty"`
	Env         string       `json:"env,omitempty"`
	Command     []stack.Text `json:"command,omitempty"`
	// Program is the path at which apply found the command's program.
	Program string `json:"program,omitempty"`
	// Unredacted is true if the guard is not given the value, and so does not redact it.
	Unredacted bool `json:"unredacted,omitempty"`
	stack.Brokering
}

// Stored reports whether the value is kept in the vault, where "mcpm secret set" puts it.
func (s Secret) Stored() bool { return s.Env == "" && len(s.Command) == 0 }

// Server holds everything that is needed to start a server. Its [stack.Text] values may still refer to the stack's
// folder, the client's project folder and secrets, which are filled in at launch.
//
// Exactly one of Package, Command and Remote is set, except that an MCP registry entry for a URL has both Package,
// for its pin, and Remote.
type Server struct {
	Package *Package     `json:"package,omitempty"`
	Command []stack.Text `json:"command,omitempty"`
	Remote  *Remote      `json:"remote,omitempty"`
	// Program is the path at which apply found the package's runtime or the command's program. It is recorded because
	// a desktop app may have a different PATH.
	Program string `json:"program,omitempty"`

	Args []stack.Text          `json:"args,omitempty"`
	Env  map[string]stack.Text `json:"env,omitempty"`
	Cwd  stack.Text            `json:"cwd,omitempty"`
	// PassEnv names the variables that are passed on from the client's environment. If the client has set such a
	// variable, it overrides Env.
	PassEnv []string `json:"pass_env,omitempty"`

	// AtLaunch is true if a guarded server starts as soon as its client launches it, instead of at its first request.
	// StopAfter is how long it may be idle, and zero means no limit.
	AtLaunch  bool          `json:"at_launch,omitempty"`
	StopAfter time.Duration `json:"stop_after,omitempty"`

	// Tools identifies the server's reviewed tool definitions. It is zero if the lock has no capture of them.
	Tools lock.Capture `json:"tools,omitzero"`

	// Direct is true if clients start the server without mcpm.
	Direct bool `json:"direct,omitempty"`
	// Bridged is true if at least one client reaches the server's URL through mcpm.
	Bridged  bool `json:"bridged,omitempty"`
	Disabled bool `json:"disabled,omitempty"`
	// OnlyInCheckout is true if the server has an entry in the user's own files only because the user has enabled it. It
	// is then off in other projects.
	OnlyInCheckout bool `json:"only_in_checkout,omitempty"`
	// Network holds the proxy and certificate settings for reaching the server's URL. It is set only if Bridged is true.
	Network Network `json:"network,omitzero"`
}

// Package is a pinned package, and says how to start its installed tree.
type Package struct {
	Pin lock.Pin `json:"pin"`
	// Tree is the tree's key in the store. Entry, the program to run, and BinDir are slash-separated paths inside the
	// tree.
	Tree        string   `json:"tree,omitempty"`
	Runtime     string   `json:"runtime,omitempty"`
	RuntimeArgs []string `json:"runtime_args,omitempty"`
	Entry       string   `json:"entry,omitempty"`
	BinDir      string   `json:"bin_dir,omitempty"`
	// Image is set instead of Entry for a container. EngineEnv holds the variables with which Docker or Podman found
	// its daemon and storage during the apply.
	Image     string            `json:"image,omitempty"`
	EngineEnv map[string]string `json:"engine_env,omitempty"`
	// Unpacked is true if the tree holds the image's files, and mcpm runs them in its own sandbox without Docker or
	// Podman.
	Unpacked bool `json:"unpacked,omitempty"`
	// Scripts names the packages whose install scripts are run in the tree.
	Scripts []string `json:"scripts,omitempty"`
}

// NeedsTree reports whether the server needs an installed tree in the store.
func (s Server) NeedsTree() bool {
	return s.Package != nil && s.Remote == nil && !s.Direct && !s.Disabled
}

// ConfinedByEngine reports whether Docker or Podman, rather than mcpm, would enforce the server's confine block. They
// cannot on Windows, where neither the user nor the granted paths exist in a container.
func (s Server) ConfinedByEngine() bool { return s.RunsUnderEngine() && runtime.GOOS != "windows" }

// RunsUnderEngine reports whether Docker or Podman runs the server.
func (s Server) RunsUnderEngine() bool {
	return s.Package != nil && s.Package.Image != "" && !s.Package.Unpacked
}

// WithTexts returns a copy of the server, with change applied to each value in Command, Args, Env and Cwd.
func (s Server) WithTexts(change func(stack.Text) stack.Text) Server {
	s.Command, s.Args, s.Env, s.Cwd = slices.Clone(s.Command), slices.Clone(s.Args), maps.Clone(s.Env), change(s.Cwd)
	for _, texts := range [][]stack.Text{s.Command, s.Args} {
		for i, text := range texts {
			texts[i] = change(text)
		}
	}
	for name, text := range s.Env {
		s.Env[name] = change(text)
	}
	return s
}

// SecretNames returns the sorted names of the secrets that the server uses.
func (s Server) SecretNames() []string {
	if s.Remote != nil {
		return stack.SecretsIn(s.Remote.Texts())
	}
	return stack.SecretsIn(slices.AppendSeq(slices.Clone(s.Args), maps.Values(s.Env)))
}

// File describes a client's file and the entries that mcpm wrote in it.
type File struct {
	Dialect
	// InRepo is true if the repository chose the path. The path must then resolve to a file inside the repository.
	InRepo  bool             `json:"in_repo,omitempty"`
	Entries map[string]Entry `json:"entries"`
	// DisabledEntries holds the entries that were taken out of the file because their servers are disabled. It has
	// only entries with something to restore, such as keys that the client added.
	DisabledEntries map[string]Entry `json:"off,omitempty"`
	Origin          Origin           `json:"origin,omitzero"`
}

// Entry records what mcpm wrote in a client's file for one server or hook.
type Entry struct {
	// Server is the server's name. It is set only if the entry has a different name.
	Server string `json:"server,omitempty"`
	// Clients lists the clients that the entry was written for. Several clients can read one file.
	Clients []string      `json:"clients"`
	Value   clients.Entry `json:"value"`
	// Adopted is the encrypted source text of the entry that had this name before mcpm replaced it. It is kept so that it
	// can be restored.
	Adopted secrets.Sealed `json:"adopted,omitempty"`
	// FoundAsDeclared is true if the adopted entry already matched the stack. Such an entry may come from a
	// teammate's apply or from the user. It is therefore removed when the stack drops the server, but stays after a
	// destroy.
	FoundAsDeclared bool `json:"found_as_declared,omitempty"`
	// Removed is the encrypted source text of the entry when it was taken out of the file, including the client's own
	// keys. It is set only for a disabled server.
	Removed secrets.Sealed `json:"removed,omitempty"`
}

// ServerName returns the name of the server that the entry under the given key is for.
func (e Entry) ServerName(key string) string { return cmp.Or(e.Server, key) }

// Origin records what mcpm added to a client's file and its folders, so that the original can be restored.
type Origin struct {
	// CreatedFile and CreatedRoot are true if mcpm created the file, or the root key that holds its entries.
	CreatedFile bool     `json:"made_file,omitempty"`
	CreatedRoot bool     `json:"made_root,omitempty"`
	CreatedDirs []string `json:"made_dirs,omitempty"`
	// Patch is an encrypted [disk.Patch] that turns the content that mcpm last wrote back into the original.
	Patch secrets.Sealed `json:"patch,omitempty"`
}
