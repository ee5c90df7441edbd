package plan

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"mcpm/providers/clients"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/stack"
)

// Command is the name that project entries call mcpm by.
const Command = "mcpm"

// addEntries gives the server an entry in the file of each of its clients.
func (t *translation) addEntries(server stack.Server, direct []stack.Text, places []*place) {
	_, pinned := t.desired.Record.Servers[server.Name]
	if t.needsBridge(server) {
		t.bridge(server)
	}
	for _, here := range places {
		// One person's switch must not change a file that the team commits.
		listed := server.Enabled || server.EnabledIsPersonal && here.scope == stack.ScopeProject
		if !listed || !slices.Contains(server.Clients, here.client.ID) {
			continue
		}
		// Skipped clients are checked too, so that a stack is valid everywhere or nowhere.
		value, ok := t.fit(server, here, t.entry(server, here, direct))
		if !ok || !pinned || here.path == "" {
			continue
		}
		t.addEntry(server, here, value)
		t.noteWithheldSecrets(server, here)
	}
	t.noteUnintendedReaders(server, places)
}

func (t *translation) addEntry(server stack.Server, here *place, value clients.Entry) {
	entries, key := t.desired.Record.Files[here.path].Entries, server.EntryName
	entry, taken := entries[key]
	if taken && entry.ServerName(key) != server.Name {
		t.refuse(server.Range, fmt.Sprintf("Two servers have the entry %q in %s", key, here.client.Title),
			fmt.Sprintf("%s has it too. Give one of them another entry_name, or other clients.",
				addr.Server(entry.ServerName(key))))
		return
	}
	if key != server.Name {
		entry.Server = server.Name
	}
	entry.Clients, entry.Value = append(entry.Clients, here.client.ID), value
	entries[key] = entry
}

func entryNames(servers []stack.Server) map[string]string {
	names := map[string]string{}
	for _, server := range servers {
		if server.EntryName != server.Name {
			names[server.Name] = server.EntryName
		}
	}
	return names
}

func (t *translation) entry(server stack.Server, here *place, direct []stack.Text) clients.Entry {
	if remote := server.Remote; remote != nil {
		entry := clients.Entry{URL: remote.URL, Transport: remote.Transport, Headers: remote.Headers}
		_, err := here.fit(entry)
		if server.Launch == stack.LaunchDirect || !t.needsBridge(server) && !errors.Is(err, clients.ErrNoURL) {
			return entry
		}
		t.bridge(server)
	} else if server.Launch == stack.LaunchDirect {
		entry := clients.Entry{Command: t.expand(direct[0]), Env: map[string]string{}}
		for _, arg := range slices.Concat(direct[1:], server.Args) {
			entry.Args = append(entry.Args, t.expand(arg))
		}
		for name, value := range server.Env {
			entry.Env[name] = t.expand(value)
		}
		return entry
	}
	entry := clients.Entry{
		Command: Command, Args: runArgs(t.config.Name, server.Name),
		PassEnv: union(t.secretVariables(server), server.PassEnv),
	}
	entry.Env = here.format().Forwarding(server.PassEnv)
	if here.scope == stack.ScopeUser {
		entry.Command = t.Executable
		if t.Home != state.DefaultHome(t.Machine.Home) {
			env := map[string]string{state.HomeVariable: string(t.Home)}
			maps.Copy(env, entry.Env)
			entry.Env = env
		}
	}
	return entry
}

func runArgs(stackName, server string) []string { return []string{"run", stackName + "/" + server} }

// startsServer reports whether an entry has the shape that marks it as this stack's.
func startsServer(entry clients.Entry, stackName, server string) bool {
	program := path.Base(strings.ReplaceAll(entry.Command, `\`, "/"))
	return strings.TrimSuffix(program, ".exe") == Command && slices.Equal(entry.Args, runArgs(stackName, server))
}

// fit needs an entry to suit both the client and the one whose format its file is written in.
func (p *place) fit(entry clients.Entry) (clients.Entry, error) {
	fitted, err := p.client.Format(p.scope).Fit(entry)
	if err == nil && p.writer != p {
		return p.format().Fit(entry)
	}
	return fitted, err
}

func (t *translation) fit(server stack.Server, here *place, entry clients.Entry) (clients.Entry, bool) {
	fitted, err := here.fit(entry)
	if err == nil {
		err = here.format().CheckName(server.EntryName)
	}
	if err == nil {
		return fitted, true
	}
	detail := strings.TrimSuffix(err.Error(), ".") + "."
	if errors.Is(err, clients.ErrNoURL) {
		detail += ` With launch = "mcpm", mcpm bridges to the URL.`
	}
	t.refuse(server.Range, fmt.Sprintf("%s cannot take %s", here.client.Title, addr.Server(server.Name)), detail)
	return clients.Entry{}, false
}

// secretVariables lists the environment variables that the server's secrets are read from.
func (t *translation) secretVariables(server stack.Server) []string {
	var variables []string
	for _, name := range t.desired.Record.Servers[server.Name].SecretNames() {
		if variable := t.desired.Record.Secrets[name].Env; variable != "" {
			variables = append(variables, variable)
		}
	}
	slices.Sort(variables)
	return slices.Compact(variables)
}

func (t *translation) noteWithheldSecrets(server stack.Server, here *place) {
	forwarded := here.format().Forwarding(server.PassEnv)
	for _, variable := range t.secretVariables(server) {
		if here.client.WithholdsEnv(variable) && forwarded[variable] == "" {
			t.note(finding.Warning, finding.SecretWithheld, addr.Entry(here.client.ID, server.EntryName),
				fmt.Sprintf("%s does not pass %s on, and %s reads a secret from it", here.client.Title, variable,
					addr.Server(server.Name)),
				`Remove "env" from the secret and store its value with "mcpm secret set", or give it a "command".`)
		}
	}
}

func (t *translation) noteUnintendedReaders(server stack.Server, places []*place) {
	for _, here := range places {
		entry, written := t.desired.Record.Files[here.path].Entries[server.EntryName]
		if written && entry.ServerName(server.EntryName) == server.Name && !slices.Contains(entry.Clients, here.client.ID) {
			t.note(finding.Warning, finding.SharedFile, addr.Entry(here.client.ID, server.EntryName),
				fmt.Sprintf("%s will see %s too: it reads the same file as %s", here.client.Title, addr.Server(server.Name),
					addr.Client(entry.Clients[0])),
				`To keep them apart, give the client that should have the server scope = "user".`)
		}
	}
}
