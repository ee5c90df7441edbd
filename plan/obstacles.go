package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcpm/providers/clients"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
)

// Obstacle is something outside the stack that keeps a client from running an entry, or a server from starting.
type Obstacle struct {
	// Affects holds the entries, or the server.
	Affects   []addr.Address
	Condition Condition
	Finding   finding.Finding
}

// obstacles looks at the desired entries as their clients would, and at how each desired server last started.
func (w *Workspace) obstacles(desired state.Record, files map[string]state.ClientFile) ([]Obstacle, error) {
	survey := clients.NewSurvey(w.Machine, w.Root(), w.Repo.Top)
	for _, file := range files {
		survey.Know(file.Snapshot, file.Document)
	}
	var found []Obstacle
	for _, path := range keysOf(desired.Files) {
		byClient := placedEntries(desired, path)
		for _, id := range keysOf(byClient) {
			found = append(found, fileObstacles(byClient[id], files[path].Document, survey)...)
			found = append(found, w.missingLauncher(byClient[id])...)
			found = append(found, entryObstacles(byClient[id], survey)...)
		}
	}
	for _, name := range keysOf(desired.Servers) {
		failed, err := w.Checkout.FailedStart(name)
		if err != nil {
			return nil, err
		}
		if failed.Cause != "" && !desired.Servers[name].Disabled {
			found = append(found, failedStart(addr.Server(name), failed))
		}
	}
	return found, nil
}

// placedEntries returns the entries of a file's servers that are switched on, by client.
func placedEntries(record state.Record, path string) map[string][]clients.Placed {
	file, byClient := record.Files[path], map[string][]clients.Placed{}
	for _, key := range keysOf(file.Entries) {
		entry := file.Entries[key]
		if clients.IsHook(key) || record.Servers[entry.ServerName(key)].Disabled {
			continue
		}
		for _, id := range entry.Clients {
			client, _ := clients.Lookup(id)
			byClient[id] = append(byClient[id], clients.Placed{
				Client: client, Scope: file.Scope, Path: path, Name: key, Entry: entry.Value,
			})
		}
	}
	return byClient
}

func addressesOf(entries []clients.Placed) []addr.Address {
	var addresses []addr.Address
	for _, entry := range entries {
		addresses = append(addresses, addr.Entry(entry.Client.ID, entry.Name))
	}
	return addresses
}

// fileObstacles is for the entries that one client has in one file.
func fileObstacles(entries []clients.Placed, document *clients.Document, survey *clients.Survey) []Obstacle {
	var found []Obstacle
	first := entries[0]
	for _, rejection := range first.Client.Rejects(first.Scope, document) {
		found = append(found, Obstacle{addressesOf(entries), Unreadable, RejectedFile(first.Client, first.Path, rejection)})
	}
	other, rejections := survey.RejectsOther(first.Client, first.Scope)
	for _, rejection := range rejections {
		found = append(found, Obstacle{addressesOf(entries), Unreadable, RejectedFile(first.Client, other, rejection)})
	}
	return found
}

// missingLauncher is for committed entries, which call mcpm by its name alone.
func (w *Workspace) missingLauncher(entries []clients.Placed) []Obstacle {
	client := entries[0].Client
	entries = slices.DeleteFunc(slices.Clone(entries), func(entry clients.Placed) bool {
		return entry.Entry.Command != Command
	})
	if len(entries) == 0 || lookPath(Command) != "" || !client.Installed(w.Machine) {
		return nil
	}
	return []Obstacle{{addressesOf(entries), CannotStart, finding.Finding{
		Rule: finding.ProgramMissing, Severity: finding.Warning, Address: addr.Client(client.ID),
		Message: fmt.Sprintf("the entries in %s call %s, which is not on the PATH", entries[0].Path, Command),
		Remedy:  fmt.Sprintf("Put %s on the PATH that %s is started with.", w.Executable, client.Title),
	}}}
}

// RejectedFile is the finding for a file of which a client reads nothing.
func RejectedFile(client *clients.Client, path string, rejection clients.Rejection) finding.Finding {
	return finding.Finding{
		Rule: finding.FileRejected, Severity: finding.Warning, Address: addr.Client(client.ID), Remedy: rejection.Remedy,
		Message: fmt.Sprintf("%s refuses %s, because that file has %s", client.Title, path, rejection.Why),
	}
}

func entryObstacles(entries []clients.Placed, survey *clients.Survey) []Obstacle {
	var found []Obstacle
	var untrusted []clients.Placed
	var trustFile string
	for _, entry := range entries {
		address, title := addr.Entry(entry.Client.ID, entry.Name), entry.Client.Title
		add := func(condition Condition, rule finding.Rule, predicate, remedy string) {
			note := finding.Finding{
				Rule: rule, Severity: finding.Warning, Address: address, Message: address.String() + " " + predicate,
				Remedy: remedy,
			}
			found = append(found, Obstacle{[]addr.Address{address}, condition, note})
		}
		switch obstacle := survey.Obstacle(entry); obstacle.Kind {
		case clients.Shadowed:
			add(Shadowed, finding.EntryShadowed,
				fmt.Sprintf("is not what %s runs: another entry of that name in %s takes its place", title, obstacle.Path),
				"Remove or rename that entry, or give the stack's server another entry_name.")
		case clients.SwitchedOff:
			add(Disabled, finding.EntryDisabled,
				fmt.Sprintf("is not started by %s, because of %q in %s", title, obstacle.Setting, obstacle.Path),
				"To use the server, switch it on in the client, or change that setting.")
		case clients.Untrusted:
			untrusted, trustFile = append(untrusted, entry), obstacle.Path
		}
	}
	if len(untrusted) == 0 {
		return found
	}
	client := untrusted[0].Client
	return append(found, Obstacle{addressesOf(untrusted), Untrusted, finding.Finding{
		Rule: finding.FolderUntrusted, Severity: finding.Warning, Address: addr.Client(client.ID),
		Remedy: client.NextStep(untrusted[0].Scope),
		Message: fmt.Sprintf("%s starts none of the project's servers, because %s does not list this folder as trusted",
			client.Title, trustFile),
	}})
}

func failedStart(server addr.Address, failed state.FailedStart) Obstacle {
	cause, remedy, _ := strings.Cut(failed.Cause, "\n")
	remedy = cmp.Or(strings.ReplaceAll(remedy, "\n", ". "), "The client's log has what the server wrote")
	return Obstacle{[]addr.Address{server}, StartFailed, finding.Finding{
		Rule: finding.StartFailed, Severity: finding.Warning, Address: server,
		Message: fmt.Sprintf("%s failed its last start, at %s: %s", server, failed.At.Local().Format(time.DateTime), cause),
		Remedy:  remedy + `. "mcpm doctor --handshake" tries it again.`,
	}}
}

// noteObstacles leaves out a failed start of a server that the plan changes, which may be the cure.
func (d *differ) noteObstacles() {
	changed := TouchedServers(d.out.Changes, d.out.Record)
	for _, obstacle := range d.seen.Obstacles {
		if obstacle.Condition != StartFailed || !slices.Contains(changed, obstacle.Finding.Address.Name()) {
			d.out.Findings = append(d.out.Findings, obstacle.Finding)
		}
	}
}

// TouchedServers names the servers that start differently after the changes that lead to a record.
func TouchedServers(changes []Change, record state.Record) []string {
	var servers []string
	for _, change := range changes {
		switch name := change.Address.Name(); change.Address.Kind() {
		case addr.KindServer:
			servers = append(servers, name)
		case addr.KindSecret:
			servers = append(servers, record.UsersOf(name)...)
		default:
			servers = append(append(servers, Members(change.Before)...), Members(change.After)...)
		}
	}
	return servers
}
