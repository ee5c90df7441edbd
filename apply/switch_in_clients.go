package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"mcpm/providers/clients"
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

// sharedEntriesToStop returns the shared entries, in installed clients, of the servers that the user has switched off.
func (s *Session) sharedEntriesToStop() (entries []sharedEntry) {
	record, _ := s.ws.Checkout.Record() // Planning reports a record that cannot be read.
	switches, _ := s.ws.Checkout.Switches()
	for _, path := range sorted.Keys(record.Files) {
		file := record.Files[path]
		for _, key := range sorted.Keys(file.Entries) {
			entry := file.Entries[key]
			server := entry.ServerName(key)
			if on, isSet := switches[server]; on || !isSet || !file.InRepo || !record.IsDirectEntry(key, entry) {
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

// updateClientSwitches sets the clients' own switches for the current result of [Session.sharedEntriesToStop], and
// clears those that only the earlier result needed. It returns the instructions for the user about what has changed.
func (s *Session) updateClientSwitches(ctx context.Context, earlier []sharedEntry) (steps []string, err error) {
	mainCheckout, isWorktree := s.ws.Repo.MainCheckout()
	if !isWorktree {
		mainCheckout = s.ws.Repo.Top
	}
	current := s.sharedEntriesToStop()
	for _, entry := range slices.Concat(current, earlier) {
		setting, hasSwitch := entry.client.OffSwitch(s.ws.Machine, mainCheckout, entry.entryName)
		if !hasSwitch {
			continue
		}
		off := slices.Contains(current, entry)
		if err := s.SetOffSwitch(ctx, entry.client.ID, setting, off); err != nil {
			return nil, fmt.Errorf("cannot switch %s in %s: %w", addr.Server(entry.server), entry.client.Title, err)
		}
		if off == slices.Contains(earlier, entry) {
			continue
		}
		step := "Restart " + entry.client.Title + " if it is running."
		if off && !setting.IsPerProject {
			step += fmt.Sprintf(" It now starts no server named %q, in any project.", entry.entryName)
		}
		steps = append(steps, step)
	}
	return steps, nil
}

// checkStoppedEverywhere fails if a server that the user has switched off has a shared entry in a client without a
// switch that mcpm can set.
func (s *Session) checkStoppedEverywhere(server string) error {
	var titles, advice []string
	for _, entry := range s.sharedEntriesToStop() {
		if _, hasSwitch := entry.client.OffSwitch(s.ws.Machine, s.ws.Repo.Top, entry.entryName); !hasSwitch &&
			entry.server == server {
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
