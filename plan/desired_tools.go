package plan

import (
	"crypto/sha256"
	"fmt"
	"maps"

	"mcpm/guard/pins"
	"mcpm/plan/pinning"
	"mcpm/providers/memo"
	"mcpm/providers/state"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

// CaptureSpec is how a server is started to be asked for its tools. Its variables
// have their defaults, and path.home is left open.
type CaptureSpec struct {
	Server state.Server `json:"server"`
	// Inputs is a digest of all in it that is the same on every machine.
	Inputs string `json:"inputs"`
	// Idle says that nobody runs the server: it keeps a capture that fits, and is not asked for one.
	Idle bool `json:"idle,omitempty"`
}

// addRecipes covers each server that clients do not start by themselves.
func (t *translation) addRecipes() {
	t.desired.Recipes = map[string]CaptureSpec{}
	for _, declared := range t.config.defaults.Servers {
		server, recorded := t.desired.Record.Servers[declared.Name]
		if !recorded || server.Direct {
			continue
		}
		// What does not fit its registry entry under the defaults is started as it is.
		bound, _ := (&translation{Workspace: t.Workspace, desired: t.desired}).followClaim(declared)
		server.Command, server.Args, server.Env, server.Cwd, server.Disabled = bound.Command, bound.Args, bound.Env, bound.Cwd, false
		t.desired.Recipes[declared.Name] = CaptureSpec{
			Server: server, Inputs: inputsOf(server), Idle: !declared.Enabled && !declared.EnabledIsPersonal,
		}
	}
}

func inputsOf(server state.Server) string {
	inputs := struct {
		Digest, Entry string                `json:",omitempty"`
		Files         map[string]string     `json:",omitempty"`
		Scripts       []string              `json:",omitempty"`
		Command, Args []stack.Text          `json:",omitempty"`
		Env           map[string]stack.Text `json:",omitempty"`
		Cwd           stack.Text            `json:",omitempty"`
		Remote        *state.Remote         `json:",omitempty"`
	}{Command: server.Command, Args: server.Args, Env: server.Env, Cwd: server.Cwd, Remote: server.Remote}
	if pkg := server.Package; pkg != nil {
		inputs.Digest, inputs.Entry, inputs.Files, inputs.Scripts = pkg.Pin.Digest, pkg.Entry, pkg.Pin.Files, pkg.Scripts
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(encode(inputs))))
}

// keepCaptures gives each server the lock's capture, if that still fits it.
func (d Desired) keepCaptures(resolver pinning.Resolver) (Desired, error) {
	kept := pinning.Captures{}
	for _, name := range keysOf(d.Recipes) {
		captured, fits, err := resolver.Capture(name, d.Recipes[name].Inputs)
		if err != nil {
			return Desired{}, err
		}
		if fits {
			kept[name] = captured
		}
	}
	return d.withCaptures(kept)
}

// withCaptures returns a copy that has these captures too.
func (d Desired) withCaptures(captures pinning.Captures) (Desired, error) {
	all := pinning.Captures{}
	maps.Copy(all, d.Captures)
	maps.Copy(all, captures)
	d.Captures, d.Record.Servers, d.catalogs = all, maps.Clone(d.Record.Servers), catalogs{}
	var parsed memo.Values[pins.Catalog]
	for name, captured := range all {
		if captured.Tools != nil {
			var err error
			d.catalogs[name], err = parsed.Get(captured.Digest, func() (pins.Catalog, error) {
				return pins.ParseCatalog(captured.Tools)
			})
			if err != nil {
				return Desired{}, damagedLock(name, fmt.Errorf("%s: %w", lock.ToolsName, err))
			}
		}
		server := d.Record.Servers[name]
		server.Tools = captured.Capture
		d.Record.Servers[name] = server
	}
	return d, nil
}

// uncaptured lists the servers that should have a capture and have none that fits.
func (d Desired) uncaptured() []string {
	var names []string
	for _, name := range keysOf(d.Recipes) {
		if _, captured := d.Captures[name]; !captured && !d.Recipes[name].Idle {
			names = append(names, name)
		}
	}
	return names
}

// guarded reports whether a server's tools are held to its capture.
func (d Desired) guarded(server string) bool {
	guard, _ := d.Record.GuardOf(server)
	return guard != ""
}
