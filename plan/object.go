package plan

import (
	"time"

	"mcpm/plan/supply"
	"mcpm/providers/clients"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/credential"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

// Object is one side of a change: a *[PolicyObject], *[ModuleObject], *[ServerObject], *[SecretObject],
// *[GuardObject], *[ConfineObject] or *[EntryObject].
type Object interface{ kind() addr.Kind }

func newObject(kind addr.Kind) Object {
	switch kind {
	case addr.KindServer:
		return new(ServerObject)
	case addr.KindModule:
		return new(ModuleObject)
	case addr.KindSecret:
		return new(SecretObject)
	case addr.KindStack:
		return new(PolicyObject)
	case addr.KindGuard:
		return new(GuardObject)
	case addr.KindConfine:
		return new(ConfineObject)
	default:
		return new(EntryObject)
	}
}

// Members returns the servers of a guard or a sandbox.
func Members(object Object) []string {
	switch block := object.(type) {
	case *GuardObject:
		return block.Servers
	case *ConfineObject:
		return block.Servers
	}
	return nil
}

// ServerObject shows a server. A secret appears as ${secret.NAME}.
type ServerObject struct {
	Source     string             `json:"source,omitempty"`
	Version    string             `json:"version,omitempty"`
	Digest     string             `json:"digest,omitempty"`
	Released   time.Time          `json:"released,omitzero"`
	Overrides  map[string]string  `json:"overrides,omitempty"`
	Claim      lock.RegistryEntry `json:"claim,omitzero"`
	Provenance lock.Provenance    `json:"provenance,omitzero"`
	// Files has the digest of each file in the server's lock folder.
	Files map[string]string `json:"files,omitempty"`
	// Scripts names the packages whose install scripts run.
	Scripts []string `json:"allow_scripts,omitempty"`
	Entry   string   `json:"entry,omitempty"`

	Command []string `json:"command,omitempty"`
	Program string   `json:"program,omitempty"`

	URL       string            `json:"url,omitempty"`
	Transport stack.Transport   `json:"transport,omitempty"`
	Headers   map[string]string `json:"headers,omitempty"`

	TLSPin  string        `json:"tls_pin,omitempty"`
	Resume  bool          `json:"resume,omitempty"`
	OAuth   *stack.OAuth  `json:"oauth,omitempty"`
	Network state.Network `json:"network,omitzero"`

	Args     []string          `json:"args,omitempty"`
	Env      map[string]string `json:"env,omitempty"`
	PassEnv  []string          `json:"pass_env,omitempty"`
	Cwd      string            `json:"cwd,omitempty"`
	Direct   bool              `json:"direct,omitempty"`
	Disabled bool              `json:"disabled,omitempty"`
	Bridged  bool              `json:"bridged,omitempty"`
	Tools    lock.Capture      `json:"tools,omitzero"`
	// Pinned says that the lock fixes every byte of the server's own code.
	Pinned bool `json:"pinned"`
}

// From is where a secret's value comes from.
type From string

// The places that a value comes from.
const (
	FromStore   From = "store"
	FromEnv     From = "env"
	FromCommand From = "command"
)

// SecretObject shows a secret, never its value.
type SecretObject struct {
	From        From     `json:"from"`
	Env         string   `json:"env,omitempty"`
	Command     []string `json:"command,omitempty"`
	Program     string   `json:"program,omitempty"`
	Description string   `json:"description,omitempty"`
	Unredacted  bool     `json:"unredacted,omitempty"`
}

// EntryObject shows an entry in a client's file.
type EntryObject struct {
	File string `json:"file"`
	clients.Entry
}

func (*ServerObject) kind() addr.Kind { return addr.KindServer }
func (*SecretObject) kind() addr.Kind { return addr.KindSecret }
func (*EntryObject) kind() addr.Kind  { return addr.KindClient }

func pinObject(pin lock.Pin) *ServerObject {
	return &ServerObject{
		Source:     pin.Source,
		Version:    pin.Version,
		Digest:     pin.Digest,
		Released:   pin.Released,
		Overrides:  pin.Overrides,
		Claim:      pin.Claim,
		Provenance: pin.Provenance,
		Files:      pin.Files,
		Pinned:     !supply.IsRemote(pin),
	}
}

func serverObject(server state.Server, root string) *ServerObject {
	object := &ServerObject{}
	if pkg := server.Package; pkg != nil {
		object = pinObject(pkg.Pin)
		object.Scripts = pkg.Scripts
		object.Entry, object.Pinned = pkg.Entry, object.Pinned && !server.Direct
	}
	if remote := server.Remote; remote != nil {
		object.URL, object.Transport, object.Headers = credential.Hide("", remote.URL), remote.Transport, credential.HideValues(remote.Headers)
		object.TLSPin, object.Resume, object.OAuth, object.Network = remote.TLSPin, remote.Resume, remote.OAuth, server.Network
		for name, value := range remote.SecretHeaders {
			object.Headers[name] = credential.Hide(name, value.String())
		}
	}
	object.Command, object.Program = showTexts(server.Command, root), server.Program
	object.Args, object.Cwd = showTexts(server.Args, root), showText(server.Cwd, root)
	object.Direct, object.Disabled, object.Bridged, object.Tools = server.Direct, server.Disabled, server.Bridged, server.Tools
	object.PassEnv = server.PassEnv
	object.Env = make(map[string]string, len(server.Env))
	for name, value := range server.Env {
		object.Env[name] = credential.Hide(name, showText(value, root))
	}
	return object
}

func secretObject(secret state.Secret, root string) *SecretObject {
	object := &SecretObject{
		From:        FromStore,
		Env:         secret.Env,
		Command:     showTexts(secret.Command, root),
		Program:     secret.Program,
		Description: secret.Description,
		Unredacted:  secret.Unredacted,
	}
	if secret.Env != "" {
		object.From = FromEnv
	} else if len(secret.Command) > 0 {
		object.From = FromCommand
	}
	return object
}

// entryObject hides any credential that the stack has put into an entry.
func entryObject(path string, entry clients.Entry) *EntryObject {
	entry.Args, entry.URL = credential.HideArguments(entry.Args), credential.Hide("", entry.URL)
	entry.Env, entry.Headers = credential.HideValues(entry.Env), credential.HideValues(entry.Headers)
	return &EntryObject{File: path, Entry: entry}
}

func showText(text stack.Text, root string) string { return text.Bind(stack.RefRoot, root).String() }

func showTexts(texts []stack.Text, root string) []string {
	var shown []string
	for _, text := range texts {
		shown = append(shown, showText(text, root))
	}
	return credential.HideArguments(shown)
}
