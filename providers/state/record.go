package state

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/secrets"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

// RecordFormat is how a [Record] is stored.
var RecordFormat = disk.Format[Record]{
	Name:    "applied record",
	Version: 3,
	Remedy:  `Delete it and run "mcpm apply" in its checkout`,
}

// Record is a stack as it stands, or should stand, on this machine.
type Record struct {
	disk.Versioned
	Root     string             `json:"root"`
	Stack    string             `json:"stack"`
	Modules  map[string]Module  `json:"modules,omitempty"`
	Secrets  map[string]Secret  `json:"secrets,omitempty"`
	Servers  map[string]Server  `json:"servers,omitempty"`
	Guards   map[string]Guard   `json:"guards,omitempty"`
	Confines map[string]Confine `json:"confines,omitempty"`
	// Hidden is the places with secrets as the environment of the apply had them, if anything is confined.
	Hidden []string `json:"hidden,omitempty"`
	// Files is by path, with links resolved.
	Files map[string]File `json:"files,omitempty"`
}

// NewRecord returns a record with nothing in it.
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
		Files:     map[string]File{},
	}
}

// Applied reports whether the record holds any resource.
func (r Record) Applied() bool {
	return len(r.Modules)+len(r.Secrets)+len(r.Servers)+len(r.Guards)+len(r.Confines)+len(r.Files) > 0
}

// Reaches reports whether a URL is applied just as another record has it, secrets
// included, so that the user has already agreed to what it is sent.
func (r Record) Reaches(server string, other Record) bool {
	had, want := r.Servers[server], other.Servers[server]
	return had.Remote != nil && reflect.DeepEqual(had.Remote, want.Remote) &&
		!slices.ContainsFunc(want.SecretNames(), func(name string) bool {
			return !reflect.DeepEqual(r.Secrets[name], other.Secrets[name])
		})
}

// UsersOf names the servers that are given a secret.
func (r Record) UsersOf(secret string) []string {
	var users []string
	for name, server := range r.Servers {
		if slices.Contains(server.SecretNames(), secret) {
			users = append(users, name)
		}
	}
	return users
}

// Abandoned reports whether the record's checkout has been moved or deleted.
func (r Record) Abandoned() bool { return !disk.Exists(r.Root) }

// Module is one that the stack had, and the policy that it brought.
type Module struct {
	Pin    lock.Pin     `json:"pin"`
	Policy stack.Policy `json:"policy"`
}

// Secret says where a value comes from: Env, Command, or with neither the vault.
type Secret struct {
	Description string       `json:"description,omitempty"`
	Env         string       `json:"env,omitempty"`
	Command     []stack.Text `json:"command,omitempty"`
	// Program is where apply found the command's first word.
	Program string `json:"program,omitempty"`
	// Unredacted says that the guard is not told the value.
	Unredacted bool `json:"unredacted,omitempty"`
}

// Stored reports whether the value is the one given to "mcpm secret set".
func (s Secret) Stored() bool { return s.Env == "" && len(s.Command) == 0 }

// Server is all that is needed to start a server. Its texts leave open only
// the stack's root, the client's project and the secrets. One of Package, Command and Remote is set;
// an entry of the MCP registry that leads to a URL has a pin and a Remote.
type Server struct {
	Package *Package     `json:"package,omitempty"`
	Command []stack.Text `json:"command,omitempty"`
	Remote  *Remote      `json:"remote,omitempty"`
	// Program is where apply found the package's runtime or the command's
	// first word, since a desktop app's PATH may not have it.
	Program string `json:"program,omitempty"`

	Args []stack.Text          `json:"args,omitempty"`
	Env  map[string]stack.Text `json:"env,omitempty"`
	Cwd  stack.Text            `json:"cwd,omitempty"`
	// PassEnv names variables of the client's, which take the place of those in Env where they are set.
	PassEnv []string `json:"pass_env,omitempty"`

	// Tools is zero for a server that the lock has no capture of.
	Tools lock.Capture `json:"tools,omitzero"`

	// Direct says that clients start the server without mcpm.
	Direct bool `json:"direct,omitempty"`
	// Bridged says that some client reaches the URL through mcpm.
	Bridged  bool `json:"bridged,omitempty"`
	Disabled bool `json:"disabled,omitempty"`
	// Network is set for a server that is bridged.
	Network Network `json:"network,omitzero"`
}

// Package is a pinned tree and the way into it.
type Package struct {
	Pin lock.Pin `json:"pin"`
	// Tree is the key in the store; Entry and BinDir are inside it, with slashes.
	Tree        string   `json:"tree,omitempty"`
	Runtime     string   `json:"runtime,omitempty"`
	RuntimeArgs []string `json:"runtime_args,omitempty"`
	Entry       string   `json:"entry,omitempty"`
	BinDir      string   `json:"bin_dir,omitempty"`
	// Image takes the place of Entry. EngineEnv is how the runtime found its daemon or storage at apply.
	Image     string            `json:"image,omitempty"`
	EngineEnv map[string]string `json:"engine_env,omitempty"`
	// Unpacked says that the tree is the image itself, which runs in mcpm's sandbox with no engine.
	Unpacked bool `json:"unpacked,omitempty"`
	// Scripts names the packages whose install scripts are run in the tree.
	Scripts []string `json:"scripts,omitempty"`
}

// NeedsTree reports whether the server starts from the store.
func (s Server) NeedsTree() bool {
	return s.Package != nil && s.Remote == nil && !s.Direct && !s.Disabled
}

// UnderEngine reports whether Docker or Podman runs the server.
func (s Server) UnderEngine() bool {
	return s.Package != nil && s.Package.Image != "" && !s.Package.Unpacked
}

// WithTexts returns a copy in which each of a local server's texts is changed.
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

// SecretNames lists the secrets that the server is given, sorted.
func (s Server) SecretNames() []string {
	if s.Remote != nil {
		return stack.SecretsIn(s.Remote.Texts())
	}
	return stack.SecretsIn(slices.AppendSeq(slices.Clone(s.Args), maps.Values(s.Env)))
}

// File is a client's file and mcpm's entries in it.
type File struct {
	Dialect
	// InRepo says that the path came from the repository, and may not lead out of it.
	InRepo  bool             `json:"in_repo,omitempty"`
	Entries map[string]Entry `json:"entries"`
	// Off holds the entries that are out of the file while their servers are switched off, if they have anything to
	// come back with.
	Off    map[string]Entry `json:"off,omitempty"`
	Origin Origin           `json:"origin,omitzero"`
}

// Entry is what mcpm wrote for one server or hook.
type Entry struct {
	// Server is set where the entry does not have its server's name.
	Server string `json:"server,omitempty"`
	// Clients are those that it was written for; several can read one file.
	Clients []string      `json:"clients"`
	Value   clients.Entry `json:"value"`
	// Adopted is the entry of the same name that was there before, to be put back.
	Adopted secrets.Sealed `json:"adopted,omitempty"`
	// FoundAsDeclared says that the adopted entry was what the stack declared. It may be a teammate's
	// apply or the user's own work, so it leaves when the stack drops it, and stays after a destroy.
	FoundAsDeclared bool `json:"found_as_declared,omitempty"`
	// Removed is the entry as it left the file, with the client's keys. Only those in [File.Off] have it.
	Removed secrets.Sealed `json:"removed,omitempty"`
}

// ServerName returns the name of the server that the entry under the given key is for.
func (e Entry) ServerName(key string) string { return cmp.Or(e.Server, key) }

// Origin is what it takes to leave a file as mcpm found it.
type Origin struct {
	MadeFile bool     `json:"made_file,omitempty"`
	MadeRoot bool     `json:"made_root,omitempty"`
	MadeDirs []string `json:"made_dirs,omitempty"`
	// Patch is a [disk.Patch] from what mcpm last wrote to what it found.
	Patch secrets.Sealed `json:"patch,omitempty"`
}
