package plan

import (
	"slices"

	"mcpm/plan/grants"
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
	return &ConfineObject{
		Servers: block.Servers, Tier: block.Tier, Read: show(block.Read), Write: show(block.Write),
		Network: append([]host.Pattern{}, block.Network...), Runtimes: append([]string{}, block.Runtimes...),
		Required: !block.Optional, Level: block.Level, ABI: block.ABI,
	}
}

// confines comes after the servers, and needs every block's final state to tell who is let out.
func (d *differ) confines() {
	names := keysOf(d.desired.Record.Confines, d.seen.Applied.Confines)
	for _, name := range names {
		from := d.desired.Record
		if !d.selected.Has(addr.Confine(name)) {
			from = d.seen.Applied
		}
		if block, kept := from.Confines[name]; kept {
			d.out.Record.Confines[name] = block
		}
	}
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
	return had.Level != want.Level || had.ABI != want.ABI || slices.ContainsFunc(slices.Concat(want.Read, want.Write), func(now state.Grant) bool {
		return slices.ContainsFunc(before, func(was state.Grant) bool { return was.Path == now.Path && was.Target != now.Target })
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
	var gains []string
	targets := func(granted ...[]GrantObject) (paths []string) {
		for _, grant := range slices.Concat(granted...) {
			paths = append(paths, grant.Target)
		}
		return paths
	}
	for _, path := range targets(c.Read) {
		// A grant opens a hidden place only from at or below it, so a narrower path can be a gain too.
		if !slices.Contains(targets(old.Read, old.Write), path) && (!grants.Covers(targets(old.Read, old.Write), path) || grants.Covers(hidden, path)) {
			gains = append(gains, "reads "+path)
		}
	}
	for _, path := range targets(c.Write) {
		if !slices.Contains(targets(old.Write), path) && (!grants.Covers(targets(old.Write), path) || grants.Covers(hidden, path)) {
			gains = append(gains, "writes "+path)
		}
	}
	for _, path := range c.Runtimes {
		if c.Tier == stack.Strict && !grants.Covers(append(targets(old.Read, old.Write), old.Runtimes...), path) && !grants.Covers([]string{"/usr"}, path) {
			gains = append(gains, "reads "+path)
		}
	}
	for _, pattern := range c.Network {
		// Only a listed address opens a private one, whatever "*" covers.
		if !slices.ContainsFunc(old.Network, func(was host.Pattern) bool { return was.Covers(pattern) && (!was.Wildcard() || !pattern.Local()) }) {
			gains = append(gains, "reaches "+pattern.String())
		}
	}
	if c.Tier == stack.Standard && old.Tier == stack.Strict {
		gains = append(gains, "reads the rest of the machine")
	}
	if old.Required && !c.Required {
		gains = append(gains, "may run unconfined")
	}
	return gains
}
