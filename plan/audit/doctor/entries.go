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
	"mcpm/spec/stack"
)

func (e examination) records() []state.Record {
	others, _ := e.Home.Records(e.Root()) // An unreadable record is treated as owning no entries.
	return append(others, e.Diagnosis.Applied)
}

func (e examination) credentials(entry inventory.Entry) {
	if places := entry.Credentials(); len(places) > 0 {
		e.Note(finding.Warning, finding.PlaintextSecret, entry.Address(),
			fmt.Sprintf("has a credential in plain text in %s: %s", entry.File.Path, strings.Join(places, ", ")),
			entry.ImportCommand()+" moves it into the secret store. Revoke it if that file was ever shared.")
	}
}

func (e examination) keys(entry inventory.Entry) {
	e.Findings = append(e.Findings, inventory.Judge{Root: e.Root()}.Miswritten(entry, finding.Error)...)
}

// checkSharedNames checks each group of entries that have the same name.
func (e examination) names() {
	byName := map[string][]inventory.Entry{}
	for _, entry := range e.Found {
		byName[entry.Name] = append(byName[entry.Name], entry)
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		e.scopes(name, byName[name])
		e.agreement(name, byName[name])
	}
}

func (e examination) scopes(name string, entries []inventory.Entry) {
	places := map[string]map[stack.Scope]string{}
	for _, entry := range entries {
		for _, client := range entry.File.Clients {
			if places[client] == nil {
				places[client] = map[stack.Scope]string{}
			}
			places[client][scopeOf(entry)] = fmt.Sprintf("%s (%s)", entry.File.Path, scopeOf(entry))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(places)) {
		if client, known := clients.Lookup(id); known && len(places[id]) > 1 && client.Installed(e.Machine) {
			e.Note(finding.Warning, finding.NameInTwoScopes, addr.Entry(id, name),
				"is in "+strings.Join(slices.Sorted(maps.Values(places[id])), " and "),
				"The client takes one, or mixes the two, and does not say which. Remove the one that you do not mean.")
		}
	}
}

// checkClientsAgree warns if clients start different things under one name. Entries from one stack count as equal,
// because mcpm adapts each of them to its client.
func (e examination) agreement(name string, entries []inventory.Entry) {
	ways := map[string]string{}
	for _, entry := range entries {
		launch := launcher.Parse(entry.Entry)
		key, shown := fmt.Sprint(launch.Entry), inventory.Outline(launch)
		if launch.Package != nil && launch.Unpinnable == "" {
			key = fmt.Sprint(*launch.Package)
		}
		if owner := inventory.AppliedBy(e.records(), entry); owner != "" {
			key, shown = owner, "the stack "+owner
		}
		if ways[key] == "" {
			ways[key] = entry.Client() + ": " + shown
		}
	}
	differentClients := slices.ContainsFunc(entries, func(entry inventory.Entry) bool {
		return entry.Client() != entries[0].Client()
	})
	if len(ways) > 1 && differentClients {
		e.Note(finding.Warning, finding.ClientsDisagree, addr.Entry(entries[0].Client(), name),
			"has another program, version, argument or variable in other clients",
			`"mcpm import" shows the differences, and a stack keeps the clients alike.`, slices.Sorted(maps.Values(ways))...)
	}
}

func (e examination) trust() {
	for _, client := range clients.All() {
		reads := slices.ContainsFunc(e.Found, func(entry inventory.Entry) bool {
			return entry.File.Scope == stack.ScopeProject && slices.Contains(entry.File.Clients, client.ID)
		})
		if reads && client.Installed(e.Machine) && client.Distrusts(e.Machine, e.Root()) {
			e.Note(finding.Warning, finding.FolderUntrusted, addr.Client(client.ID),
				"does not trust this folder, and so starts none of the project's servers", client.NextStep(stack.ScopeProject))
		}
	}
}
