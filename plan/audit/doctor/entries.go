package doctor

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcpm/plan/inventory"
	"mcpm/plan/inventory/launcher"
	"mcpm/providers/clients"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// records returns the applied records of every checkout on this machine.
func (c checker) records() []state.Record {
	others, _ := c.Home.Records(c.Root()) // An unreadable record is treated as owning no entries.
	return append(others, c.Applied)
}

func (c checker) checkCredentials(entry inventory.Entry) {
	if locations := entry.Credentials(); len(locations) > 0 {
		c.AddFinding(finding.Warning, finding.PlaintextSecret, entry.Address(),
			fmt.Sprintf("has a credential in plain text in %s: %s", entry.File.Path, strings.Join(locations, ", ")),
			entry.ImportCommand()+" moves it into the secret store. Revoke it if that file was ever shared.")
	}
}

func (c checker) checkKeys(entry inventory.Entry) {
	c.Findings = append(c.Findings, inventory.Checker{Root: c.Root()}.CheckKeys(entry, finding.Error)...)
}

// checkSharedNames checks each group of entries that have the same name.
func (c checker) checkSharedNames() {
	byName := map[string][]inventory.Entry{}
	for _, entry := range c.ActiveEntries {
		byName[entry.Name] = append(byName[entry.Name], entry)
	}
	for _, name := range sorted.Keys(byName) {
		c.checkScopes(name, byName[name])
		c.checkClientsAgree(name, byName[name])
	}
}

// checkScopes warns about each client that has entries with this name in more than one scope.
func (c checker) checkScopes(name string, entries []inventory.Entry) {
	// locations describes the entries' files, by client and scope.
	locations := map[string]map[stack.Scope]string{}
	for _, entry := range entries {
		for _, client := range entry.File.Clients {
			if locations[client] == nil {
				locations[client] = map[stack.Scope]string{}
			}
			locations[client][scopeOf(entry)] = fmt.Sprintf("%s (%s)", entry.File.Path, scopeOf(entry))
		}
	}
	for _, id := range sorted.Keys(locations) {
		if client, known := clients.Lookup(id); known && len(locations[id]) > 1 && client.Installed(c.Machine) {
			c.AddFinding(finding.Warning, finding.NameInTwoScopes, addr.Entry(id, name),
				"is in "+strings.Join(slices.Sorted(maps.Values(locations[id])), " and "),
				"The client takes one, or mixes the two, and does not say which. Remove the one that you do not mean.")
		}
	}
}

// checkClientsAgree warns if clients start different servers under one name. Entries from one stack count as equal,
// although mcpm adapts each of them to its client.
func (c checker) checkClientsAgree(name string, entries []inventory.Entry) {
	// variants maps what an entry starts to a line that describes the first such entry.
	variants := map[string]string{}
	for _, entry := range entries {
		launch := launcher.Parse(entry.Entry)
		key, shown := fmt.Sprint(launch.Entry), inventory.Summarize(launch)
		if launch.Package != nil && launch.WhyUnpinnable == "" {
			key = fmt.Sprint(*launch.Package)
		}
		if owner := inventory.AppliedBy(c.records(), entry); owner != "" {
			key, shown = owner, "the stack "+owner
		}
		if variants[key] == "" {
			variants[key] = entry.Client() + ": " + shown
		}
	}
	differentClients := slices.ContainsFunc(entries, func(entry inventory.Entry) bool {
		return entry.Client() != entries[0].Client()
	})
	if len(variants) > 1 && differentClients {
		c.AddFinding(finding.Warning, finding.ClientsDisagree, addr.Entry(entries[0].Client(), name),
			"has another program, version, argument or variable in other clients",
			`"mcpm import" shows the differences, and a stack keeps the clients alike.`,
			slices.Sorted(maps.Values(variants))...)
	}
}

func (c checker) checkFolderTrust() {
	for _, client := range clients.All() {
		hasProjectEntries := slices.ContainsFunc(c.ActiveEntries, func(entry inventory.Entry) bool {
			return entry.File.Scope == stack.ScopeProject && slices.Contains(entry.File.Clients, client.ID)
		})
		if hasProjectEntries && client.Installed(c.Machine) && client.Distrusts(c.Machine, c.Root(), c.Repo.MainTop()) {
			c.AddFinding(finding.Warning, finding.FolderUntrusted, addr.Client(client.ID),
				"does not trust this folder, and so starts none of the project's servers", client.NextStep(stack.ScopeProject))
		}
	}
}
