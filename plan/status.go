package plan

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"mcpm/guard/pins"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/stack"
)

// Condition is how a server, or its entry in one client, stands.
type Condition string

// The conditions.
const (
	InSync     Condition = "ok"
	Unapplied  Condition = "not-applied"
	Outdated   Condition = "outdated"
	Drifted    Condition = "drift"
	Missing    Condition = "missing"
	Foreign    Condition = "foreign"
	Unwanted   Condition = "to-delete"
	Unlocked   Condition = "not-locked"
	Tampered   Condition = "altered"
	Changed    Condition = "tools-changed"
	Off        Condition = "off"
	Skipped    Condition = "skipped"
	NotForThis Condition = "none"

	// Shadowed, Disabled, Unreadable and Untrusted are entries that are as they should be, and that their client does
	// not run.
	Shadowed   Condition = "shadowed"
	Disabled   Condition = "disabled"
	Unreadable Condition = "unreadable"
	Untrusted  Condition = "untrusted"
	// CannotStart is a server that lacks a secret, its program or its sandbox, or that the machine's policy forbids.
	CannotStart Condition = "cannot-start"
	StartFailed Condition = "failed"
)

// Status is every server against every client.
type Status struct {
	FormatVersion int               `json:"format_version"`
	Stack         string            `json:"stack"`
	Clients       []string          `json:"clients"`
	Servers       []ServerStatus    `json:"servers"`
	Findings      []finding.Finding `json:"findings"`
	// Pending says that an apply has something to do.
	Pending bool `json:"pending"`
}

// ServerStatus is one row of a [Status].
type ServerStatus struct {
	Name string `json:"name"`
	// Version is the one that runs on this machine.
	Version   string               `json:"version,omitempty"`
	Condition Condition            `json:"status"`
	Clients   map[string]Condition `json:"clients"`
	// Held is what the server has said that differs from its pins.
	Held []pins.Difference `json:"held,omitempty"`
}

// Drifted reports whether anything is not as the stack and the lock have it.
func (s Status) Drifted() bool {
	broken := func(found finding.Finding) bool {
		return slices.Contains([]finding.Rule{finding.EntryShadowed, finding.FileRejected, finding.StartFailed}, found.Rule)
	}
	held := func(row ServerStatus) bool { return len(row.Held) > 0 }
	return s.Pending || slices.ContainsFunc(s.Servers, held) || slices.ContainsFunc(s.Findings, broken)
}

// Status compares this machine with the stack, and never uses the network.
func (w *Workspace) Status(ctx context.Context, vars map[string]string) (Status, error) {
	config, resolver, err := w.open(ctx, vars)
	if err != nil {
		return Status{}, err
	}
	// Policy needs evidence, and evidence the network. Only what it has an apply remove is a change.
	config.noEvidence = true
	if config.Policy.Unmanaged != stack.Remove {
		config.Rules = nil
	}
	unlocked := map[addr.Address]bool{}
	for _, server := range config.Servers {
		if resolver.Locked(server) {
			continue
		}
		unlocked[addr.Server(server.Name)] = true
		for _, client := range server.Clients {
			unlocked[addr.Entry(client, server.EntryName)] = true
		}
	}
	planned, err := w.planSelected(ctx, config, resolver, Selection{except: unlocked}, Options{})
	if err != nil {
		return Status{}, err
	}

	conditions := planned.conditions(config, unlocked)
	status := Status{
		FormatVersion: ReportVersion,
		Stack:         config.Name,
		Clients:       []string{},
		Servers:       []ServerStatus{},
		Findings:      planned.Findings,
		Pending:       planned.Pending() || len(unlocked) > 0,
	}
	applied := planned.Observed.Applied
	for _, client := range config.Clients {
		status.Clients = append(status.Clients, client.ID)
	}
	refusals, err := w.forbidden(applied, slices.DeleteFunc(keysOf(applied.Servers), func(name string) bool {
		return applied.Servers[name].Disabled
	}))
	if err != nil {
		return Status{}, err
	}
	status.Findings = append(status.Findings, refusals...)
	markObstacles(conditions, planned.Desired.Record, planned.Observed, status.Findings)
	status.addRows(conditions, entryServers(config, applied), applied)
	err = w.addGuarding(&status, applied)
	return status, err
}

// markObstacles takes "ok" away from what is as it was applied, and still would not run.
func markObstacles(
	conditions map[addr.Address]Condition, desired state.Record, seen Observed, findings []finding.Finding,
) {
	mark := func(address addr.Address, condition Condition) {
		if conditions[address] == InSync {
			conditions[address] = condition
		}
	}
	for _, found := range findings {
		for _, server := range stoppedBy(found, seen.Applied) {
			mark(addr.Server(server), CannotStart)
		}
	}
	for _, obstacle := range seen.Obstacles {
		for _, address := range obstacle.Affects {
			mark(address, obstacle.Condition)
		}
	}
	// An entry that calls mcpm is only as good as the server behind it.
	for _, file := range desired.Files {
		for key, entry := range file.Entries {
			server := conditions[addr.Server(entry.ServerName(key))]
			if entry.Value.URL != "" ||
				!slices.Contains([]Condition{CannotStart, StartFailed, Unapplied, Tampered, Missing}, server) {
				continue
			}
			for _, client := range entry.Clients {
				mark(addr.Entry(client, key), server)
			}
		}
	}
}

// stoppedBy names the servers that a finding keeps from starting.
func stoppedBy(found finding.Finding, applied state.Record) []string {
	name, kind := found.Address.Name(), found.Address.Kind()
	lacks := found.Rule == finding.SecretMissing || found.Rule == finding.ProgramMissing
	switch {
	case kind == addr.KindSecret && lacks:
		return applied.UsersOf(name)
	case kind == addr.KindServer && (lacks || found.Severity == finding.Error):
		return []string{name}
	case found.Rule == finding.ConfineUnavailable && !applied.Confines[name].Optional:
		return slices.DeleteFunc(slices.Clone(applied.Confines[name].Servers), func(server string) bool {
			return applied.Servers[server].UnderEngine() && found.Severity != finding.Error
		})
	}
	return nil
}

// entryServers names the server of each entry that is declared or was applied.
func entryServers(config Config, applied state.Record) map[addr.Address]string {
	servers := map[addr.Address]string{}
	for _, file := range applied.Files {
		for key, entry := range file.Entries {
			for _, client := range entry.Clients {
				servers[addr.Entry(client, key)] = entry.ServerName(key)
			}
		}
	}
	for _, server := range config.Servers {
		for _, client := range server.Clients {
			servers[addr.Entry(client, server.EntryName)] = server.Name
		}
	}
	return servers
}

// addRows gives a row to each server, and to each entry that is for none.
func (s *Status) addRows(conditions map[addr.Address]Condition, servers map[addr.Address]string, applied state.Record) {
	entries := map[string]map[string]Condition{}
	var names []string
	for _, address := range slices.SortedFunc(maps.Keys(conditions), addr.Compare) {
		if address.Kind() == addr.KindServer {
			names = append(names, address.Name())
		}
		if address.Kind() != addr.KindClient {
			continue
		}
		name, client := cmp.Or(servers[address], address.EntryName()), address.Name()
		if entries[name] == nil {
			entries[name] = map[string]Condition{}
		}
		// While an entry changes its name, the server has two in one client.
		if earlier := entries[name][client]; earlier == "" || earlier == Unwanted {
			entries[name][client] = conditions[address]
		}
		names, s.Clients = append(names, name), append(s.Clients, client)
	}
	s.Clients = append([]string{}, union(s.Clients)...)
	for _, name := range union(names) {
		row := ServerStatus{
			Name: name, Condition: cmp.Or(conditions[addr.Server(name)], NotForThis), Clients: map[string]Condition{},
		}
		if pkg := applied.Servers[name].Package; pkg != nil {
			row.Version = pkg.Pin.Version
		}
		for _, client := range s.Clients {
			row.Clients[client] = cmp.Or(entries[name][client], NotForThis)
		}
		s.Servers = append(s.Servers, row)
	}
}

// conditions starts from all being well, then lets the plan say otherwise.
func (p Plan) conditions(config Config, unlocked map[addr.Address]bool) map[addr.Address]Condition {
	skipped := map[string]bool{}
	for _, found := range p.Findings {
		if found.Rule == finding.ClientNotInstalled {
			skipped[found.Address.Name()] = true
		}
	}
	conditions := map[addr.Address]Condition{}
	for _, server := range config.Servers {
		usual := InSync
		if unlocked[addr.Server(server.Name)] {
			usual = Unlocked
		} else if !server.Enabled {
			usual = Off
		}
		conditions[addr.Server(server.Name)] = usual
		for _, client := range config.Clients {
			switch entry := addr.Entry(client.ID, server.EntryName); {
			case !slices.Contains(server.Clients, client.ID):
			case skipped[client.ID]:
				conditions[entry] = Skipped
			default:
				conditions[entry] = usual
			}
		}
	}
	for _, client := range config.Clients {
		for _, hook := range hooksOf(client) {
			conditions[addr.Entry(client.ID, hook)] = InSync
			if skipped[client.ID] {
				conditions[addr.Entry(client.ID, hook)] = Skipped
			}
		}
	}
	for _, change := range p.Changes {
		conditions[change.Address] = change.condition()
		for _, side := range []Object{change.Before, change.After} {
			markServers(conditions, Members(side), slices.Contains(change.Reasons, Drift))
		}
	}
	for _, found := range p.Findings {
		if found.Rule == finding.EntryConflict {
			conditions[found.Address] = Foreign
		}
	}
	return conditions
}

// markServers shows a change to a sandbox or a guard on its servers.
func markServers(conditions map[addr.Address]Condition, servers []string, drift bool) {
	for _, name := range servers {
		if conditions[addr.Server(name)] == InSync && drift {
			conditions[addr.Server(name)] = Drifted
		} else if conditions[addr.Server(name)] == InSync {
			conditions[addr.Server(name)] = Outdated
		}
	}
}

func (c Change) condition() Condition {
	drifted := slices.Contains(c.Reasons, Drift)
	switch {
	case c.Action == Delete:
		return Unwanted
	case c.Action == Adopt && !drifted:
		return Foreign
	case slices.Contains(c.Reasons, Altered):
		return Tampered
	case slices.Contains(c.Reasons, NotInstalled), drifted && c.Action == Create:
		return Missing
	case drifted:
		return Drifted
	case c.Action == Create:
		return Unapplied
	}
	return Outdated
}
