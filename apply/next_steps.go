package apply

import (
	"cmp"
	"fmt"
	"os/exec"

	"mcpm/plan/change"
	"mcpm/plan/resource/client"
	"mcpm/plan/resource/server"
	"mcpm/plan/resource/skill"
	"mcpm/plan/workspace"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

// nextSteps returns the instructions to show to the user after an apply.
func nextSteps(ws *workspace.Workspace, set change.Set) []string {
	var steps []string
	for _, found := range set.Findings {
		if found.Rule == finding.SecretMissing {
			steps = append(steps, fmt.Sprintf(`Run "mcpm secret set %s".`, found.Address.Name()))
		}
	}
	for _, c := range set.Changes {
		if object, ok := c.After.(*server.Object); ok && object.NeedsLogin() {
			steps = append(steps, fmt.Sprintf(`Run "mcpm login %s", unless you are signed in.`, c.Address.Name()))
		}
	}
	steps = append(steps, launcherSteps(ws, set)...)
	steps = append(steps, clientSteps(set)...)
	if len(set.LockWrites) > 0 && (!ws.Personal || ws.Repo.Git) {
		steps = append(steps, fmt.Sprintf("Commit %s and %s/.", lock.FileName, lock.DirName))
	}
	return steps
}

// serversWithNewTools reports, for each changed server, whether its tools may differ. A session follows an apply by
// itself, but some clients do not list their tools again. Only a guarded server's tools are known to have stayed the
// same.
func serversWithNewTools(set change.Set) map[string]bool {
	servers := map[string]bool{}
	for _, c := range set.Changes {
		if c.Address.Kind() == addr.KindServer {
			guard, _ := set.Record.GuardOf(c.Address.Name())
			servers[c.Address.Name()] = guard == "" || c.Tools != nil
		}
	}
	return servers
}

// skillReaders returns the ids of the clients that load the skill that c changes or deletes. It returns nil if c is not
// about a skill.
func skillReaders(c change.Change) []string {
	if object, isSkill := cmp.Or(c.After, c.Before).(*skill.Object); isSkill {
		return object.Clients
	}
	return nil
}

// clientSteps returns an instruction for each client whose entries, hooks or servers have changed.
func clientSteps(set change.Set) []string {
	actions := map[addr.Address]change.Action{}
	restart, newTools := map[string]bool{}, serversWithNewTools(set)
	for _, c := range set.Changes {
		actions[c.Address] = c.Action
		if c.Address.Kind() == addr.KindClient {
			restart[c.Address.Name()] = true
		}
		for _, id := range skillReaders(c) {
			restart[id] = true
		}
		for _, member := range c.Members() {
			actions[member] = cmp.Or(actions[member], change.Update)
		}
	}
	newEntryScope, hookChanged := map[string]stack.Scope{}, map[string]bool{}
	for _, file := range set.Record.Files {
		for key, entry := range file.Entries {
			name := entry.ServerName(key)
			for _, id := range entry.Clients {
				restart[id] = restart[id] || newTools[name]
				// In a fresh clone the entries already exist, but the user must still approve them in the client.
				if clients.IsHook(key) {
					hookChanged[id] = hookChanged[id] || actions[addr.Entry(id, key)] != ""
				} else if isNewToClient(actions, id, key, name) {
					newEntryScope[id] = file.Scope
				}
			}
		}
	}
	var steps []string
	for _, knownClient := range clients.All() {
		if scope, ok := newEntryScope[knownClient.ID]; ok {
			steps = append(steps, knownClient.NextStep(scope))
		} else if restart[knownClient.ID] && !hookChanged[knownClient.ID] {
			steps = append(steps, "Restart "+knownClient.Title+" if it is running.")
		}
		if hookChanged[knownClient.ID] {
			steps = append(steps, knownClient.HookNextStep())
		}
	}
	return steps
}

// isNewToClient reports whether the entry named key is itself changed, or starts a server that is new.
func isNewToClient(actions map[addr.Address]change.Action, client, key, server string) bool {
	return key != clients.AllowList &&
		(actions[addr.Entry(client, key)] != "" || actions[addr.Server(server)] == change.Create)
}

// launcherSteps says how to set up the environment for project entries. Such entries are committed, so they cannot
// contain the path of mcpm or of its home.
func launcherSteps(ws *workspace.Workspace, set change.Set) []string {
	var hasProjectEntry bool
	for _, file := range set.Record.Files {
		for _, entry := range file.Entries {
			hasProjectEntry = hasProjectEntry || file.Scope == stack.ScopeProject && entry.Value.Command == client.Command
		}
	}
	if !hasProjectEntry {
		return nil
	}
	var steps []string
	if onPath, _ := exec.LookPath(client.Command); !disk.SameFile(onPath, ws.Executable) {
		steps = append(steps, fmt.Sprintf("Put %s first on your PATH: project entries call it by the name %q.",
			ws.Executable, client.Command))
	}
	if ws.Home != state.DefaultHome(ws.Machine.Home) {
		steps = append(steps, fmt.Sprintf(`Start your clients with %s set, or give those that drop it scope = "user".`,
			state.HomeVariable))
	}
	return steps
}
