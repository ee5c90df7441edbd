package server

import (
	"time"

	"mcpm/plan/change"
	"mcpm/plan/resource"
	"mcpm/plan/supply"
	"mcpm/providers/state"
	"mcpm/spec/credential"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

// Object is a server as plans show it. A secret appears as ${secret.NAME}.
type Object struct {
	Source        string             `json:"source,omitempty"`
	Version       string             `json:"version,omitempty"`
	Digest        string             `json:"digest,omitempty"`
	Released      time.Time          `json:"released,omitzero"`
	Overrides     map[string]string  `json:"overrides,omitempty"`
	RegistryEntry lock.RegistryEntry `json:"claim,omitzero"`
	Provenance    lock.Provenance    `json:"provenance,omitzero"`
	// Files has the digest of each file in the server's lock folder.
	Files map[string]string `json:"files,omitempty"`
	// Scripts names the packages whose install scripts run.
	Scripts []string `json:"allow_scripts,omitempty"`
	// Entry is the file in the package that is run, and not an entry in a client's configuration.
	Entry string `json:"entry,omitempty"`

	Command []string `json:"command,omitempty"`
	Program string   `json:"program,omitempty"`

	URL       string            `json:"url,omitempty"`
	Transport stack.Transport   `json:"transport,omitempty"`
	Headers   map[string]string `json:"headers,omitempty"`

	TLSPin  string        `json:"tls_pin,omitempty"`
	Resume  bool          `json:"resume,omitempty"`
	OAuth   *stack.OAuth  `json:"oauth,omitempty"`
	Network state.Network `json:"network,omitzero"`

	Args      []string          `json:"args,omitempty"`
	Env       map[string]string `json:"env,omitempty"`
	PassEnv   []string          `json:"pass_env,omitempty"`
	Cwd       string            `json:"cwd,omitempty"`
	AtLaunch  bool              `json:"at_launch,omitempty"`
	StopAfter string            `json:"stop_after,omitempty"`
	Direct    bool              `json:"direct,omitempty"`
	Disabled  bool              `json:"disabled,omitempty"`
	Bridged   bool              `json:"bridged,omitempty"`
	Tools     lock.Capture      `json:"tools,omitzero"`
	// Secrets has each secret that the server uses, by name. The server gets the real value of a secret that has no
	// hosts, and a placeholder for any other.
	Secrets map[string]stack.Brokering `json:"secrets,omitempty"`
	// Pinned is true if the lock covers all of the server's code.
	Pinned bool `json:"pinned"`
}

func pinObject(pin lock.Pin) *Object {
	return &Object{
		Source:        pin.Source,
		Version:       pin.Version,
		Digest:        pin.Digest,
		Released:      pin.Released,
		Overrides:     pin.Overrides,
		RegistryEntry: pin.RegistryEntry,
		Provenance:    pin.Provenance,
		Files:         pin.Files,
		Pinned:        !supply.IsRemote(pin),
	}
}

// secretsOf returns the secrets of a recorded server, and where each is brokered to.
func secretsOf(record state.Record, server string) map[string]stack.Brokering {
	secrets := map[string]stack.Brokering{}
	for _, name := range record.Servers[server].SecretNames() {
		secrets[name] = record.Secrets[name].Brokering
	}
	return secrets
}

// ObjectOf returns the object for a recorded server.
func ObjectOf(record state.Record, name, root string) *Object {
	server := record.Servers[name]
	object := &Object{}
	if pkg := server.Package; pkg != nil {
		object = pinObject(pkg.Pin)
		object.Scripts = pkg.Scripts
		object.Entry, object.Pinned = pkg.Entry, object.Pinned && !server.Direct
	}
	if remote := server.Remote; remote != nil {
		object.URL, object.Headers = credential.Hide("", remote.URL), credential.HideValues(remote.Headers)
		object.Transport, object.Network = remote.Transport, server.Network
		object.TLSPin, object.Resume, object.OAuth = remote.TLSPin, remote.Resume, remote.OAuth
		for name, value := range remote.SecretHeaders {
			object.Headers[name] = credential.Hide(name, value.String())
		}
	}
	object.Command, object.Program = resource.ShowCommand(server.Command, root), server.Program
	object.Args, object.Cwd = resource.ShowCommand(server.Args, root), resource.ShowText(server.Cwd, root)
	object.Direct, object.Disabled, object.Bridged = server.Direct, server.Disabled, server.Bridged
	object.PassEnv, object.Tools = server.PassEnv, server.Tools
	object.AtLaunch, object.Secrets = server.AtLaunch, secretsOf(record, name)
	if server.StopAfter > 0 {
		object.StopAfter = stack.FormatDuration(server.StopAfter)
	}
	object.Env = make(map[string]string, len(server.Env))
	for name, value := range server.Env {
		object.Env[name] = credential.Hide(name, resource.ShowText(value, root))
	}
	return object
}

// Origin implements [change.ThirdPartyCode].
func (o *Object) Origin() string { return o.Source + change.JSON(o.Provenance.Builder) }

// NeedsLogin reports whether a user must run "mcpm login" for the server.
func (o *Object) NeedsLogin() bool {
	signsInByItself := o.OAuth != nil && o.OAuth.Grant == stack.ClientCredentials
	return o.Bridged && o.Tools.Issuer != "" && !signsInByItself && o.Headers["Authorization"] == ""
}
