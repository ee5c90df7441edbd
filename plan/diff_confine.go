package plan

import (
	"path/filepath"
	"runtime"
	"slices"

	"mcpm/guard/confine"
	"mcpm/guard/grants"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/host"
	"mcpm/spec/stack"
)

// ConfineObject shows a sandbox.
type ConfineObject struct {
	Servers []string       `json:"servers"`
	Tier    stack.Tier     `json:"tier"`
	Read    []GrantObject  `json:"read"`
	Write   []GrantObject  `json:"write"`
	Network []host.Pattern `json:"network"`
	// Project is the folder that the project tier shows, if there is one.
	Project string `json:"project,omitempty"`
	// Runtimes are readable too: where its servers' programs are installed.
	Runtimes []string `json:"runtimes"`
	Required bool     `json:"required"`
	// Level and ABI say which mechanisms this machine has.
	Level string `json:"level"`
	ABI   int    `json:"abi,omitempty"`
}

// GrantObject is a path, and where its links lead.
type GrantObject struct {
	Path   string `json:"path"`
	Target string `json:"target"`
}

func (*ConfineObject) kind() addr.Kind { return addr.KindConfine }

func confineObject(block state.Confine, root string) *ConfineObject {
	show := func(granted []state.Grant) []GrantObject {
		shown := []GrantObject{}
		for _, grant := range granted {
			shown = append(shown, GrantObject{Path: showText(grant.Path, root), Target: showText(grant.Target, root)})
		}
		return shown
	}
	var project string
	if block.Project != "" {
		project = filepath.Clean(showText(block.Project, root))
	}
	return &ConfineObject{
		Project: project,
		Servers: block.Servers, Tier: block.Tier, Read: show(block.Read), Write: show(block.Write),
		Network: append([]host.Pattern{}, block.Network...), Runtimes: append([]string{}, block.Runtimes...),
		Required: !block.Optional, Level: block.Level, ABI: block.ABI,
	}
}

// confines comes after the servers, and needs every block's final state to tell who is let out.
func (d *differ) confines() {
	names := keysOf(d.desired.Record.Confines, d.seen.Applied.Confines)
	keepSelected(d, addr.Confine, d.out.Record.Confines, d.desired.Record.Confines, d.seen.Applied.Confines)
	if len(d.out.Record.Confines) > 0 {
		d.out.Record.Hidden = union(d.desired.Record.Hidden, d.seen.Applied.Hidden)
	}
	for _, name := range names {
		had, applied := d.seen.Applied.Confines[name]
		want, wanted := d.out.Record.Confines[name]
		if wanted == applied && encode(want) == encode(had) {
			continue
		}
		change := Change{Address: addr.Confine(name), Wider: Wider(d.seen.Applied, d.out.Record, name)}
		if applied {
			change.Before = confineObject(had, d.out.Record.Root)
		}
		if wanted {
			change.After = confineObject(want, d.out.Record.Root)
		}
		if wanted && applied && drifted(had, want) {
			change.Reasons = []Reason{Drift}
		}
		d.add(change)
	}
}

// drifted reports a change that the stack did not ask for: in where a link leads, or in what the machine can do.
func drifted(had, want state.Confine) bool {
	before := slices.Concat(had.Read, had.Write)
	return had.Level != want.Level || had.ABI != want.ABI ||
		slices.ContainsFunc(slices.Concat(want.Read, want.Write), func(now state.Grant) bool {
			return slices.ContainsFunc(before, func(was state.Grant) bool {
				return was.Path == now.Path && was.Target != now.Target
			})
		})
}

// Wider lists what the named block's servers, old and new, can do after that they could not before.
func Wider(before, after state.Record, name string) []string {
	var gains []string
	root, hidden := after.Root, slices.Concat(before.Hidden, after.Hidden)
	for _, server := range union(before.Confines[name].Servers, after.Confines[name].Servers) {
		_, stays := after.Servers[server]
		from, had := before.ConfineOf(server)
		switch to, want := after.ConfineOf(server); {
		case from == "" || !stays:
		case to == "":
			gains = append(gains, addr.Server(server).String()+" is no longer confined")
		case to == name:
			gains = append(gains, confineObject(want, root).beyond(confineObject(had, root), hidden)...)
		}
	}
	return union(gains)
}

func (c *ConfineObject) beyond(old *ConfineObject, hidden []string) []string {
	gains := slices.Concat(
		c.readsBeyond(old, hidden),
		pathsBeyond("writes ", targets(c.Write), targets(old.Write), hidden),
	)
	for _, pattern := range c.Network {
		// Only a listed address opens a private one, whatever "*" covers.
		if !slices.ContainsFunc(old.Network, func(was host.Pattern) bool {
			return was.Covers(pattern) && (!was.Wildcard() || !pattern.Local())
		}) {
			gains = append(gains, "reaches "+pattern.String())
		}
	}
	if old.Required && !c.Required {
		gains = append(gains, "may run unconfined")
	}
	return gains
}

func (c *ConfineObject) readsBeyond(old *ConfineObject, hidden []string) []string {
	readable := targets(slices.Concat(old.Read, old.Write))
	switch old.Tier {
	case stack.Strict:
	case stack.Project:
		readable = slices.Concat(readable, old.project(), confine.SystemFolders(runtime.GOOS))
	case stack.Standard:
		// It has a /tmp and a /run of its own.
		shared := slices.DeleteFunc(slices.Concat(targets(c.Read), c.Runtimes), func(path string) bool {
			return grants.Covers([]string{"/tmp", "/run"}, path) || confine.Hides(hidden, path)
		})
		readable = slices.Concat(readable, shared, c.project())
	}
	gains := pathsBeyond("reads ", slices.Concat(targets(c.Read), c.project()), readable, hidden)
	// Every tier can read the system's own programs.
	readable = slices.Concat(readable, old.Runtimes, []string{"/usr"})
	gains = append(gains, pathsBeyond("reads ", c.Runtimes, readable, hidden)...)
	switch {
	case c.Tier == stack.Standard && old.Tier != stack.Standard:
		gains = append(gains, "reads the rest of the machine")
	case c.Tier == stack.Project && old.Tier == stack.Strict:
		gains = append(gains, "reads the system's other programs and settings")
	}
	return gains
}

func (c *ConfineObject) project() []string {
	if c.Project == "" {
		return nil
	}
	return []string{c.Project}
}

// pathsBeyond counts a hidden place as a gain even below an old grant, which did not open it.
func pathsBeyond(verb string, paths, old, hidden []string) []string {
	var gains []string
	for _, path := range paths {
		opened := slices.ContainsFunc(old, func(grant string) bool {
			inside := slices.DeleteFunc(slices.Clone(hidden), func(place string) bool {
				return confine.Hides([]string{place}, grant)
			})
			return grants.Covers([]string{grant}, path) && !confine.Hides(inside, path)
		})
		if !opened {
			gains = append(gains, verb+path)
		}
	}
	return gains
}

func targets(granted []GrantObject) []string {
	var paths []string
	for _, grant := range granted {
		paths = append(paths, grant.Target)
	}
	return paths
}
