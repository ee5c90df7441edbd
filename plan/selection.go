package plan

import (
	"fmt"
	"slices"
	"time"

	"mcpm/guard/local"
	"mcpm/plan/policy"
	"mcpm/providers/clients"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/diag"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// Selection is the resources that a plan may change. The zero value is all of them.
type Selection struct {
	// only, unless nil, holds the chosen addresses; a client's stands for all its entries.
	only map[addr.Address]bool
	// entryNames holds the names under which every client's entry is chosen too.
	entryNames map[string]bool
	// except holds the resources that are left out.
	except map[addr.Address]bool
}

// Has reports whether the plan may change the resource.
func (s Selection) Has(address addr.Address) bool {
	key := address.EntryName()
	switch {
	case s.except[address]:
		return false
	case s.only == nil, s.only[address]:
		return true
	}
	return key != "" && (s.entryNames[key] || s.only[addr.Client(address.Name())])
}

// exactly selects the resources of these changes and no others.
func exactly(changes []Change) Selection {
	selected := Selection{only: map[addr.Address]bool{}}
	for _, change := range changes {
		selected.only[change.Address] = true
	}
	return selected
}

// targeting selects the targets and what they need: an entry its server, a
// server its secrets. A server that is itself a target brings its entries.
func targeting(targets []addr.Address, declared *stack.Stack, applied state.Record, now time.Time) (Selection, error) {
	if len(targets) == 0 {
		return Selection{}, nil
	}
	if applied.Applied() && applied.Stack != declared.Name {
		return Selection{}, remedy.With(
			fmt.Errorf("the stack was renamed from %q, which changes every entry", applied.Stack),
			"Apply once without --target")
	}
	selected := Selection{only: map[addr.Address]bool{}, entryNames: map[string]bool{}}
	known := addresses(declared, applied)
	for _, target := range targets {
		if err := checkKnown(target, known); err != nil {
			return Selection{}, err
		}
		selected.only[target] = true
		if target.Kind() == addr.KindServer {
			selected.addEntriesOf(target.Name(), declared, applied)
		}
	}
	for _, server := range declared.Servers {
		if slices.ContainsFunc(server.Clients, func(client string) bool {
			return selected.Has(addr.Entry(client, server.EntryName))
		}) {
			selected.only[addr.Server(server.Name)] = true
		}
	}
	// Whatever is chosen may come from a module, whose pin it then needs.
	for _, module := range declared.Modules {
		selected.only[addr.Module(module.Name)] = true
	}
	selected.addShellGuard(declared)
	selected.addSandboxes(declared, applied)
	selected.addGuards(declared, applied, now)
	for _, server := range declared.Servers {
		if selected.only[addr.Server(server.Name)] {
			for _, secret := range server.Secrets() {
				selected.only[addr.Secret(secret)] = true
			}
		}
	}
	return selected, nil
}

// addEntriesOf chooses a server's entries, under the name that they have and under the one that they had.
func (s Selection) addEntriesOf(name string, declared *stack.Stack, applied state.Record) {
	for _, server := range declared.Servers {
		if server.Name == name {
			s.entryNames[server.EntryName] = true
		}
	}
	for _, file := range applied.Files {
		for key, entry := range file.Entries {
			if entry.ServerName(key) == name {
				s.entryNames[key] = true
			}
		}
	}
}

// addShellGuard gives a chosen hook the guard that it follows.
func (s Selection) addShellGuard(declared *stack.Stack) {
	for _, block := range declared.Guards {
		if block.TakesRest &&
			slices.ContainsFunc(declared.Clients, func(c stack.Client) bool {
				return c.Hooks && s.Has(addr.Entry(c.ID, clients.ShellHook))
			}) {
			s.only[addr.Guard(block.Name)] = true
		}
	}
}

// addSandboxes keeps a server and its sandboxes, old and new, together: apart, it could come to run in none.
func (s Selection) addSandboxes(declared *stack.Stack, applied state.Record) {
	members := map[string][]string{}
	for name, block := range applied.Confines {
		members[name] = block.Servers
	}
	for _, block := range declared.Confines {
		members[block.Name] = union(members[block.Name], block.Servers)
	}
	for grown := true; grown; {
		size := len(s.only)
		for name, servers := range members {
			if s.only[addr.Confine(name)] ||
				slices.ContainsFunc(servers, func(server string) bool { return s.only[addr.Server(server)] }) {
				s.only[addr.Confine(name)] = true
				for _, server := range servers {
					s.only[addr.Server(server)] = true
				}
			}
		}
		grown = len(s.only) > size
	}
}

// addGuards gives each chosen server its guards, old and new. A guard mostly has
// every server, so it brings in only those that join or leave it; but all if it
// is loosened, since only a chosen server is judged.
func (s Selection) addGuards(declared *stack.Stack, applied state.Record, now time.Time) {
	next := state.Record{Guards: map[string]state.Guard{}}
	for _, block := range declared.Guards {
		next.Guards[block.Name] = state.Guard{Servers: block.Servers, Settings: block.Settings}
	}
	for grown := true; grown; {
		size := len(s.only)
		for _, name := range keysOf(applied.Guards, next.Guards) {
			had, want := applied.Guards[name].Servers, next.Guards[name].Servers
			if !s.only[addr.Guard(name)] &&
				!slices.ContainsFunc(union(had, want), func(server string) bool { return s.only[addr.Server(server)] }) {
				continue
			}
			s.only[addr.Guard(name)] = true
			looser := policy.LooserGuard(applied.Guards[name].Settings, next.Guards[name].Settings, local.Rules(), now)
			for _, server := range union(had, want) {
				_, runs := applied.Servers[server]
				if runs && (len(looser) > 0 || slices.Contains(had, server) != slices.Contains(want, server)) {
					s.only[addr.Server(server)] = true
				}
			}
		}
		s.addSandboxes(declared, applied)
		grown = len(s.only) > size
	}
}

// addresses lists all that is declared or was applied.
func addresses(declared *stack.Stack, applied state.Record) []string {
	var known []string
	for _, client := range declared.Clients {
		known = append(known, addr.Client(client.ID).String())
		for _, hook := range hooksOf(client) {
			known = append(known, addr.Entry(client.ID, hook).String())
		}
	}
	for _, module := range declared.Modules {
		known = append(known, addr.Module(module.Name).String())
	}
	for _, secret := range declared.Secrets {
		known = append(known, addr.Secret(secret.Name).String())
	}
	for _, server := range declared.Servers {
		known = append(known, addr.Server(server.Name).String())
		for _, client := range server.Clients {
			known = append(known, addr.Entry(client, server.EntryName).String())
		}
	}
	for _, block := range declared.Guards {
		known = append(known, addr.Guard(block.Name).String())
	}
	for _, block := range declared.Confines {
		known = append(known, addr.Confine(block.Name).String())
	}
	for _, resource := range resources(applied) {
		known = append(known, resource.Address.String())
		if resource.Address.Kind() == addr.KindClient {
			known = append(known, addr.Client(resource.Address.Name()).String())
		}
	}
	return known
}

func checkKnown(address addr.Address, known []string) error {
	if slices.Contains(known, address.String()) {
		return nil
	}
	if near := diag.Suggest(address.String(), known); near != "" {
		return remedy.With(fmt.Errorf("the stack has no %s", address), "Did you mean %s?", near)
	}
	return remedy.With(fmt.Errorf("the stack has no %s", address), "See %s for the names that it has", stack.FileName)
}
