package client

import (
	"fmt"
	"slices"

	"mcpm/plan/change"
	"mcpm/plan/resource"
	"mcpm/plan/workspace"
	"mcpm/providers/clients"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/sorted"
)

// findObstacles checks the clients' settings and files for anything that would keep a desired entry from running.
func findObstacles(
	ws *workspace.Workspace, desired state.Record, files map[string]state.ClientFile, settings *clients.SettingsReader,
) []resource.Obstacle {
	var found []resource.Obstacle
	entriesByClient := map[string][]clients.PlacedEntry{}
	for _, path := range sorted.Keys(desired.Files) {
		byClient := enabledEntries(desired, path)
		for _, id := range sorted.Keys(byClient) {
			entriesByClient[id] = append(entriesByClient[id], byClient[id]...)
			if !desired.Files[path].Hooks {
				found = append(found, fileObstacles(byClient[id], files[path].Document, settings)...)
			}
		}
	}
	for _, id := range sorted.Keys(entriesByClient) {
		found = append(found, checkMcpmOnPath(ws, entriesByClient[id])...)
		found = append(found, entryObstacles(entriesByClient[id], settings)...)
	}
	return found
}

// findStillOn returns the entries of switched-off servers that do not call mcpm, and that their client's own settings
// do not switch off either.
func findStillOn(desired resource.Desired, settings *clients.SettingsReader) (stillOn []addr.Address) {
	off := desired.SwitchedOff()
	for path, file := range desired.Record.Files {
		for id, entries := range enabledEntries(desired.Record, path) {
			for _, entry := range entries {
				address := addr.Entry(id, entry.Name)
				if off[address] && desired.Record.IsDirectEntry(entry.Name, file.Entries[entry.Name]) &&
					settings.Obstacle(entry).Kind != clients.SwitchedOff {
					stillOn = append(stillOn, address)
				}
			}
		}
	}
	return stillOn
}

func obstacleFor(entries []clients.PlacedEntry, condition change.Condition, found finding.Finding) resource.Obstacle {
	obstacle := resource.Obstacle{Condition: condition, Finding: found}
	for _, entry := range entries {
		obstacle.Affects = append(obstacle.Affects, addr.Entry(entry.Client.ID, entry.Name))
	}
	return obstacle
}

// enabledEntries returns a file's hooks and its entries for enabled servers, grouped by client.
func enabledEntries(record state.Record, path string) map[string][]clients.PlacedEntry {
	file, byClient := record.Files[path], map[string][]clients.PlacedEntry{}
	for _, key := range sorted.Keys(file.Entries) {
		entry := file.Entries[key]
		if record.Servers[entry.ServerName(key)].Disabled {
			continue
		}
		for _, id := range entry.Clients {
			client, _ := clients.Lookup(id)
			byClient[id] = append(byClient[id], clients.PlacedEntry{
				Client: client, Scope: file.Scope, Path: path, Name: key, Entry: entry.Value,
			})
		}
	}
	return byClient
}

// fileObstacles returns an obstacle for each reason why the client would reject the entries' file, or another of
// its files, as a whole. All entries must belong to one client and one file.
func fileObstacles(
	entries []clients.PlacedEntry, document *clients.Document, settings *clients.SettingsReader,
) []resource.Obstacle {
	var found []resource.Obstacle
	first := entries[0]
	for _, rejection := range first.Client.Rejects(first.Scope, document) {
		found = append(found,
			obstacleFor(entries, change.Unreadable, RejectedFileFinding(first.Client, first.Path, rejection)))
	}
	otherPath, rejections := settings.RejectsOther(first.Client, first.Scope)
	for _, rejection := range rejections {
		found = append(found,
			obstacleFor(entries, change.Unreadable, RejectedFileFinding(first.Client, otherPath, rejection)))
	}
	return found
}

// checkMcpmOnPath returns an obstacle if mcpm is not on the PATH, and some entries call it without a path.
func checkMcpmOnPath(ws *workspace.Workspace, entries []clients.PlacedEntry) []resource.Obstacle {
	client := entries[0].Client
	entries = slices.DeleteFunc(slices.Clone(entries), func(entry clients.PlacedEntry) bool {
		return entry.Entry.Command != Command
	})
	if len(entries) == 0 || resource.LookPath(Command) != "" || !client.Installed(ws.Machine) {
		return nil
	}
	return []resource.Obstacle{obstacleFor(entries, change.CannotStart, finding.Finding{
		Rule: finding.ProgramMissing, Severity: finding.Warning, Address: addr.Client(client.ID),
		Message: fmt.Sprintf("the entries in %s call %s, which is not on the PATH", entries[0].Path, Command),
		Remedy:  fmt.Sprintf("Put %s on the PATH that %s is started with.", ws.Executable, client.Title),
	})}
}

// RejectedFileFinding returns the finding for a file that a client refuses as a whole.
func RejectedFileFinding(client *clients.Client, path string, rejection clients.Rejection) finding.Finding {
	return finding.Finding{
		Rule: finding.FileRejected, Severity: finding.Warning, Address: addr.Client(client.ID), Remedy: rejection.Remedy,
		Message: fmt.Sprintf("%s refuses %s, because that file has %s", client.Title, path, rejection.Why),
	}
}

// entryObstacles returns the settings and files that keep one client from starting its entries. An untrusted folder
// stops all of them, so it is reported once.
func entryObstacles(entries []clients.PlacedEntry, settings *clients.SettingsReader) []resource.Obstacle {
	var found []resource.Obstacle
	var untrusted []clients.PlacedEntry
	var trustFile string
	for _, entry := range entries {
		address, title := addr.Entry(entry.Client.ID, entry.Name), entry.Client.Title
		add := func(condition change.Condition, rule finding.Rule, predicate, advice string) {
			note := finding.Finding{
				Rule: rule, Severity: finding.Warning, Address: address, Message: address.String() + " " + predicate,
				Remedy: advice,
			}
			found = append(found, obstacleFor([]clients.PlacedEntry{entry}, condition, note))
		}
		switch obstacle := settings.Obstacle(entry); obstacle.Kind {
		case clients.Shadowed:
			add(change.Shadowed, finding.EntryShadowed,
				fmt.Sprintf("is not what %s runs: another entry of that name in %s takes its place", title, obstacle.Path),
				"Remove or rename that entry, or give the stack's server another entry_name.")
		case clients.SwitchedOff:
			add(change.Disabled, finding.EntryDisabled,
				fmt.Sprintf("is not started by %s, because of %q in %s", title, obstacle.Setting, obstacle.Path),
				"To use it, switch it on in the client, or change that setting.")
		case clients.Untrusted:
			untrusted, trustFile = append(untrusted, entry), obstacle.Path
		}
	}
	if len(untrusted) == 0 {
		return found
	}
	client := untrusted[0].Client
	return append(found, obstacleFor(untrusted, change.Untrusted, finding.Finding{
		Rule: finding.FolderUntrusted, Severity: finding.Warning, Address: addr.Client(client.ID),
		Remedy: client.NextStep(untrusted[0].Scope),
		Message: fmt.Sprintf("%s starts none of the project's servers, because %s does not list this folder as trusted",
			client.Title, trustFile),
	}))
}
