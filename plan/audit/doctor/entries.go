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

func (c checker) records() []state.Record {
	others, _ := c.Home.Records(c.Root()) // An unreadable record is treated as owning no entries.
	return append(others, c.Diagnosis.Applied)
}

func (c checker) checkCredentials(entry inventory.Entry) {
	if places := entry.Credentials(); len(places) > 0 {
		c.Note(finding.Warning, finding.PlaintextSecret, entry.Address(),
			fmt.Sprintf("has a credential in plain text in %s: %s", entry.File.Path, strings.Join(places, ", ")),
			entry.ImportCommand()+" moves it into the secret store. Revoke it if that file was ever shared.")
	}
}

func (c checker) checkKeys(entry inventory.Entry) {
	c.Findings = append(c.Findings, inventory.Judge{Root: c.Root()}.Miswritten(entry, finding.Error)...)
}

// checkSharedNames checks each group of entries that have the same name.
func (c checker) checkSharedNames() {
	byName := map[string][]inventory.Entry{}
	for _, entry := range c.Found {
		byName[entry.Name] = append(byName[entry.Name], entry)
	}
	for _, name := range sorted.Keys(byName) {
		c.checkScopes(name, byName[name])
		c.checkClientsAgree(name, byName[name])
	}
}

func (c checker) checkScopes(name string, entries []inventory.Entry) {
	places := map[string]map[stack.Scope]string{}
	for _, entry := range entries {
		for _, client := range entry.File.Clients {
			if places[client] == nil {
				places[client] = map[stack.Scope]string{}
			}
			places[client][scopeOf(entry)] = fmt.Sprintf("%s (%s)", entry.File.Path, scopeOf(entry))
		}
	}
	for _, id := range sorted.Keys(places) {
		if client, known := clients.Lookup(id); known && len(places[id]) > 1 && client.Installed(c.Machine) {
			c.Note(finding.Warning, finding.NameInTwoScopes, addr.Entry(id, name),
				"is in "+strings.Join(slices.Sorted(maps.Values(places[id])), " and "),
				"The client takes one, or mixes the two, and does not say which. Remove the one that you do not mean.")
		}
	}
}

// checkClientsAgree warns if clients start different servers under one name. Entries from one stack count as equal,
// although mcpm adapts each of them to its client.
func (c checker) checkClientsAgree(name string, entries []inventory.Entry) {
	variants := map[string]string{}
	for _, entry := range entries {
		launch := launcher.Parse(entry.Entry)
		key, shown := fmt.Sprint(launch.Entry), inventory.Summarize(launch)
		if launch.Package != nil && launch.Unpinnable == "" {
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
		c.Note(finding.Warning, finding.ClientsDisagree, addr.Entry(entries[0].Client(), name),
			"has another program, version, argument or variable in other clients",
			`"mcpm import" shows the differences, and a stack keeps the clients alike.`,
			slices.Sorted(maps.Values(variants))...)
	}
}

func (c checker) checkFolderTrust() {
	for _, client := range clients.All() {
		reads := slices.ContainsFunc(c.Found, func(entry inventory.Entry) bool {
			return entry.File.Scope == stack.ScopeProject && slices.Contains(entry.File.Clients, client.ID)
		})
		if reads && client.Installed(c.Machine) && client.Distrusts(c.Machine, c.Root()) {
			c.Note(finding.Warning, finding.FolderUntrusted, addr.Client(client.ID),
				"does not trust this folder, and so starts none of the project's servers", client.NextStep(stack.ScopeProject))
		}
	}
}
