package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"mcpm/plan"
	"mcpm/providers/clients"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/remedy"
	"mcpm/spec/sorted"
)

// sharedEntry is an entry in one of the team's files through which a client reaches a server without mcpm. mcpm may not
// change that file for one user, so only the client's own switch can turn the server off.
type sharedEntry struct {
	client            *clients.Client
	server, entryName string
}

// sharedEntries returns a record's shared entries, in installed clients, for the servers that include accepts.
func (s *Session) sharedEntries(record state.Record, include func(server string) bool) (entries []sharedEntry) {
	for _, path := range sorted.Keys(record.Files) {
		file := record.Files[path]
		for _, key := range sorted.Keys(file.Entries) {
			entry := file.Entries[key]
			server := entry.ServerName(key)
			if !include(server) || !file.InRepo || !record.IsDirectEntry(key, entry) {
				continue
			}
			for _, id := range entry.Clients {
				if client, _ := clients.Lookup(id); client.Installed(s.ws.Machine) {
					entries = append(entries, sharedEntry{client, server, key})
				}
			}
		}
	}
	return entries
}

// sharedEntriesToStop returns the applied shared entries of the servers that the user has switched off.
func (s *Session) sharedEntriesToStop() []sharedEntry {
	record, _ := s.ws.Checkout.Record() // Planning reports a record that cannot be read.
	switches, _ := s.ws.Checkout.Switches()
	return s.sharedEntries(record, func(server string) bool {
		on, isSet := switches[server]
		return isSet && !on
	})
}

// sharedEntriesOf returns one server's shared entries. Those of a server that is not applied yet come from a plan,
// because they arrive with a clone or a pull, and clients start them without an apply.
func (s *Session) sharedEntriesOf(ctx context.Context, name string) (entries []sharedEntry, isApplied bool, _ error) {
	record, err := s.ws.Checkout.Record()
	if err != nil {
		return nil, false, err
	}
	if _, isApplied = record.Servers[name]; !isApplied {
		// If the stack cannot be planned from its lock, its entries are unknown. The next apply sets their switches.
		if planned, err := plan.New(ctx, s.ws, optionsToSwitch(name)); err == nil {
			record = planned.Desired.Record
		}
	}
	return s.sharedEntries(record, func(server string) bool { return server == name }), isApplied, nil
}

// updateClientSwitches uses the clients' own settings to switch the entries in stop off, and those in release on again.
// An entry that is in both stays off. It returns the instructions for the user.
func (s *Session) updateClientSwitches(ctx context.Context, stop, release []sharedEntry) (steps []string, _ error) {
	for _, entry := range slices.Concat(stop, release) {
		setting, hasSwitch := entry.client.OffSwitch(s.ws.Machine, s.ws.Repo.MainTop(), entry.entryName)
		if !hasSwitch {
			continue
		}
		off := slices.Contains(stop, entry)
		changed, err := s.SetOffSwitch(ctx, entry.client.ID, setting, off)
		if err != nil {
			return nil, fmt.Errorf("cannot switch %s in %s: %w", addr.Server(entry.server), entry.client.Title, err)
		}
		step := "Restart " + entry.client.Title + " if it is running."
		if off && !setting.IsPerProject {
			step += fmt.Sprintf(" It now starts no server named %q, in any project.", entry.entryName)
		}
		if off || changed {
			steps = append(steps, step)
		}
	}
	return steps, nil
}

// checkCanStop fails if one of a server's shared entries is in a client without a switch that mcpm can set.
func (s *Session) checkCanStop(server string, entries []sharedEntry) error {
	var titles, advice []string
	for _, entry := range entries {
		if _, hasSwitch := entry.client.OffSwitch(s.ws.Machine, s.ws.Repo.Top, entry.entryName); !hasSwitch {
			titles, advice = append(titles, entry.client.Title), append(advice, entry.client.HowToSwitchOff(entry.entryName))
		}
	}
	if len(titles) == 0 {
		return nil
	}
	return remedy.With(
		fmt.Errorf("%s is now off, except in %s: the team's file leads there without mcpm, and mcpm cannot set the "+
			"client's own switch", addr.Server(server), strings.Join(titles, " and ")),
		"%s If the team gives the server a guard, mcpm can switch it off in every client", strings.Join(advice, " "))
}
