package client

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/guard/local"
	"mcpm/guard/remote/web"
	"mcpm/plan/resource"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// addEntries gives a server an entry in the file of each of its clients. A server without a pin in this plan is only
// checked, and gets no entry.
func (b *binder) addEntries(launch resource.Launch, locations []*location) {
	server := launch.Server
	_, pinned := b.Record.Servers[server.Name]
	for _, loc := range locations {
		if !slices.Contains(server.Clients, loc.client.ID) {
			continue
		}
		// One person's choice must not change a file that the team commits.
		isShared := loc.scope == stack.ScopeProject && !loc.isLocal
		// SwitchedOn means that the stack has the server off, and only this user has enabled it.
		isOffForTeam := isShared && !server.EnabledIsPersonal && (!server.Enabled || server.SwitchedOn)
		switch {
		case isOffForTeam:
			b.addUserEntry(launch, loc, pinned)
		case server.Enabled, isShared:
			b.placeEntry(server, loc, b.entry(launch, loc), pinned)
		}
	}
	b.noteUnintendedReaders(server, locations)
	if b.Record.Servers[server.Name].Bridged && !b.RepoOnly {
		b.bindNetwork(server)
	}
}

// addUserEntry handles a server that has no entry in the team's file, because it is off by default. If the user has
// enabled it, the entry goes into the user's own file. That entry calls mcpm, which keeps the server off in other
// projects.
func (b *binder) addUserEntry(launch resource.Launch, shared *location, pinned bool) {
	server := launch.Server
	if server.Launch == stack.LaunchDirect {
		return // Nobody has enabled it, since a server that the user enables runs through mcpm.
	}
	entry := b.runEntry(server, shared)
	if value, err := shared.normalize(entry); err == nil {
		shared.admit(server, value)
	}
	if server.SwitchedOn {
		b.UpdateServer(server.Name, func(recorded *state.Server) {
			recorded.OnlyInCheckout, recorded.Bridged = true, recorded.Remote != nil
		})
		b.placeEntry(server, b.userLocation(shared), entry, pinned)
	}
}

// placeEntry puts an entry into a client's file. It checks the entry even for a client that is skipped, so that a
// stack's validity does not depend on which clients are installed. If pinned is false, the server has no pin in this
// plan, and its entry is only checked.
func (b *binder) placeEntry(server stack.Server, loc *location, entry clients.Entry, pinned bool) {
	// mcpm cannot switch off an entry that does not call it, so that entry is left out of the user's own file.
	if server.SwitchedOff && loc.scope == stack.ScopeUser && !startsServer(entry, b.Stack.Name, server.Name) {
		return
	}
	if loc.onWindows && entry.Command != "" {
		entry = b.machine.ThroughWSL(entry)
	}
	value, ok := b.normalize(server, loc, entry)
	if !ok {
		return
	}
	loc.admit(server, value)
	if pinned && loc.path != "" {
		b.addEntry(server, loc, value)
		b.noteWithheldSecrets(server, loc)
		b.noteSyncedPaths(server, loc, value)
	}
}

// admit adds an entry to the client's allow-list, if the client has one.
func (l *location) admit(server stack.Server, entry clients.Entry) {
	if dialect := l.client.AllowList(); dialect != nil {
		l.admitted = append(l.admitted, dialect.Admit(server.EntryName, entry))
	}
}

// addEntry records an entry in the desired file. Clients that share the file share the entry.
func (b *binder) addEntry(server stack.Server, loc *location, value clients.Entry) {
	entries, key := b.Record.Files[loc.path].Entries, server.EntryName
	entry, taken := entries[key]
	if taken && entry.ServerName(key) != server.Name {
		b.Refuse(server.Range, fmt.Sprintf("Two servers have the entry %q in %s", key, loc.client.Title),
			fmt.Sprintf("%s has it too. Give one of them another entry_name, or other clients.",
				addr.Server(entry.ServerName(key))))
		return
	}
	if key != server.Name {
		entry.Server = server.Name
	}
	entry.Clients, entry.Value = append(entry.Clients, loc.client.ID), value
	entries[key] = entry
}

// entry returns a server's entry for one client. The entry has the server's URL or own command if mcpm is not
// needed to run the server, and otherwise calls "mcpm run".
func (b *binder) entry(launch resource.Launch, loc *location) clients.Entry {
	direct := launch.Launch == stack.LaunchDirect
	if remote := launch.Remote; remote != nil {
		entry := clients.Entry{URL: remote.URL, Transport: remote.Transport, Headers: remote.Headers}
		_, err := loc.normalize(entry)
		if direct || !launch.NeedsBridge() && !b.Guarded(launch.Name) && !errors.Is(err, clients.ErrNoURL) {
			return entry
		}
		b.UpdateServer(launch.Name, func(server *state.Server) { server.Bridged = true })
	} else if direct {
		entry := clients.Entry{Command: b.expand(launch.DirectCommand[0]), Env: map[string]string{}}
		for _, arg := range slices.Concat(launch.DirectCommand[1:], launch.Args) {
			entry.Args = append(entry.Args, b.expand(arg))
		}
		for name, value := range launch.Env {
			entry.Env[name] = b.expand(value)
		}
		return entry
	}
	return b.runEntry(launch.Server, loc)
}

// runEntry returns the entry that calls "mcpm run". Only a user-scope entry may contain paths of this machine.
func (b *binder) runEntry(server stack.Server, loc *location) clients.Entry {
	entry := clients.Entry{
		Command: Command, Args: runArgs(b.Stack.Name, server.Name), Env: loc.format().ForwardingEnv(server.PassEnv),
		PassEnv: sorted.Union(b.secretVariables(server), server.PassEnv),
	}
	if ws := b.Workspace; loc.scope == stack.ScopeUser {
		// A file that the client syncs between machines keeps the bare name "mcpm", if the PATH leads to this program.
		if !loc.client.Syncs(loc.scope) || loc.onWindows || !disk.SameFile(resource.LookPath(Command), ws.Executable) {
			entry.Command = ws.Executable
		}
		if !b.RepoOnly && ws.Home != state.DefaultHome(b.machine.Home) {
			env := map[string]string{state.HomeVariable: string(ws.Home)}
			maps.Copy(env, entry.Env)
			entry.Env = env
		}
	}
	return entry
}

// bindNetwork records the proxy settings of this environment for a bridge, since a desktop app may not pass them on.
func (b *binder) bindNetwork(block stack.Server) {
	network, err := web.NetworkFrom(b.machine.Getenv)
	if err != nil {
		b.Refuse(block.Range, "Cannot tell how to reach "+addr.Server(block.Name).String(),
			strings.ReplaceAll(err.Error(), "\n", ". ")+".")
	}
	b.UpdateServer(block.Name, func(server *state.Server) {
		server.Network = local.RecordNetwork(network)
	})
}

func runArgs(stackName, server string) []string { return []string{"run", stackName + "/" + server} }

// startsServer reports whether an entry calls "mcpm run" for this server of this stack.
func startsServer(entry clients.Entry, stackName, server string) bool {
	entry = clients.WithoutWSL(entry)
	program := path.Base(strings.ReplaceAll(entry.Command, `\`, "/"))
	return strings.TrimSuffix(program, ".exe") == Command && slices.Equal(entry.Args, runArgs(stackName, server))
}

// startsAnyServer reports whether an entry calls "mcpm run" for a server of this stack.
func startsAnyServer(entry clients.Entry, stackName string) bool {
	return len(entry.Args) == 2 && startsServer(entry, stackName, path.Base(entry.Args[1]))
}

// normalize adapts an entry to the client's format. If the file is shared and written in another client's format,
// normalize adapts the entry to that format too.
func (l *location) normalize(entry clients.Entry) (clients.Entry, error) {
	normalized, err := l.client.Format(l.scope).Normalize(entry)
	if err == nil && l.formatOwner != l {
		return l.format().Normalize(entry)
	}
	return normalized, err
}

// normalize adapts an entry to the client's format. If the client cannot take the entry, it reports a mistake in the
// stack and returns false.
func (b *binder) normalize(server stack.Server, loc *location, entry clients.Entry) (clients.Entry, bool) {
	normalized, err := loc.normalize(entry)
	if err == nil {
		err = loc.format().CheckName(server.EntryName)
	}
	if err == nil {
		return normalized, true
	}
	detail := strings.TrimSuffix(err.Error(), ".") + "."
	if errors.Is(err, clients.ErrNoURL) {
		detail += ` With launch = "mcpm", mcpm bridges to the URL.`
	}
	b.Refuse(server.Range, fmt.Sprintf("%s cannot take %s", loc.client.Title, addr.Server(server.Name)), detail)
	return clients.Entry{}, false
}

// secretVariables lists the environment variables that the server's secrets are read from.
func (b *binder) secretVariables(server stack.Server) []string {
	var variables []string
	for _, name := range b.Record.Servers[server.Name].SecretNames() {
		if variable := b.Record.Secrets[name].Env; variable != "" {
			variables = append(variables, variable)
		}
	}
	return sorted.Union(variables)
}

// noteWithheldSecrets warns about each secret that is read from a variable which the client does not pass on.
func (b *binder) noteWithheldSecrets(server stack.Server, loc *location) {
	forwarded := loc.format().ForwardingEnv(server.PassEnv)
	for _, variable := range b.secretVariables(server) {
		if loc.client.WithholdsEnv(variable) && forwarded[variable] == "" {
			b.AddFinding(finding.Warning, finding.SecretWithheld, addr.Entry(loc.client.ID, server.EntryName),
				fmt.Sprintf("%s does not pass %s on, and %s reads a secret from it", loc.client.Title, variable,
					addr.Server(server.Name)),
				`Remove "env" from the secret and store its value with "mcpm secret set", or give it a "command".`)
		}
	}
}

// noteSyncedPaths warns if an entry that works only on this machine is in a file that its client copies to others.
func (b *binder) noteSyncedPaths(server stack.Server, loc *location, entry clients.Entry) {
	if !loc.client.Syncs(loc.scope) || b.RepoOnly {
		return
	}
	words := slices.AppendSeq(append([]string{entry.Command}, entry.Args...), maps.Values(entry.Env))
	if at := slices.IndexFunc(words, filepath.IsAbs); at >= 0 {
		b.AddFinding(finding.Warning, finding.EntrySynced, addr.Entry(loc.client.ID, server.EntryName),
			fmt.Sprintf("the entry of %s has this machine's path %s, and the Settings Sync of %s copies it to your others",
				addr.Server(server.Name), words[at], loc.client.Title),
			`If you use Settings Sync, leave MCP servers out of it, or give the client scope = "project". `+
				`An entry needs no path if mcpm is on the PATH and has its default home.`)
	}
}

// noteUnintendedReaders warns about each client that is not to get the server, but reads a file that has its entry.
func (b *binder) noteUnintendedReaders(server stack.Server, locations []*location) {
	for _, loc := range locations {
		if slices.Contains(server.Clients, loc.client.ID) || loc.path == "" && !b.RepoOnly {
			continue
		}
		for _, path := range append(loc.client.ProjectFiles(b.Workspace.Root()), loc.path) {
			entry, written := b.Record.Files[path].Entries[server.EntryName]
			if written && entry.ServerName(server.EntryName) == server.Name {
				b.AddFinding(finding.Warning, finding.SharedFile, addr.Entry(loc.client.ID, server.EntryName),
					fmt.Sprintf("%s will see %s too: it reads the same file as %s", loc.client.Title,
						addr.Server(server.Name), addr.Client(entry.Clients[0])),
					`To keep them apart, give the client that should have the server scope = "user".`)
				break
			}
		}
	}
}
