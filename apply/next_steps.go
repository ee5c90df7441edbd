package apply

import (
	"cmp"
	"fmt"
	"os/exec"

	"mcpm/plan"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

// NextSteps lists what is left for the user to do once changes are applied.
func NextSteps(workspace *plan.Workspace, changes plan.Changeset) []string {
	var steps []string
	for _, found := range changes.Findings {
		if found.Rule == finding.SecretMissing {
			steps = append(steps, fmt.Sprintf(`Run "mcpm secret set %s".`, found.Address.Name()))
		}
	}
	for _, change := range changes.Changes {
		if server, ok := change.After.(*plan.ServerObject); ok && server.Bridged && server.Tools.Issuer != "" &&
			(server.OAuth == nil || server.OAuth.Grant != stack.ClientCredentials) &&
			server.Headers["Authorization"] == "" {
			steps = append(steps, fmt.Sprintf(`Run "mcpm login %s", unless you are signed in.`, change.Address.Name()))
		}
	}
	steps = append(steps, launcherSteps(workspace, changes)...)
	steps = append(steps, clientSteps(changes)...)
	if len(changes.Lock) > 0 {
		steps = append(steps, fmt.Sprintf("Commit %s and %s/.", lock.FileName, lock.DirName))
	}
	return steps
}

// clientSteps has a line for each client that has something new to read or start.
func clientSteps(changes plan.Changeset) []string {
	actions := map[addr.Address]plan.Action{}
	restart := map[string]bool{}
	for _, change := range changes.Changes {
		actions[change.Address] = change.Action
		if change.Address.Kind() == addr.KindClient {
			restart[change.Address.Name()] = true
		}
		for _, side := range []plan.Object{change.Before, change.After} {
			for _, server := range plan.Members(side) {
				actions[addr.Server(server)] = cmp.Or(actions[addr.Server(server)], plan.Update)
			}
		}
	}
	introduce, hooked := map[string]stack.Scope{}, map[string]bool{}
	for _, file := range changes.Record.Files {
		for key, entry := range file.Entries {
			server := entry.ServerName(key)
			for _, id := range entry.Clients {
				restart[id] = restart[id] || actions[addr.Server(server)] != ""
				// In a fresh clone the entries are there already, but the client has yet to trust them.
				if clients.IsHook(key) {
					hooked[id] = hooked[id] || actions[addr.Entry(id, key)] != ""
				} else if actions[addr.Entry(id, key)] != "" || actions[addr.Server(server)] == plan.Create {
					introduce[id] = file.Scope
				}
			}
		}
	}
	var steps []string
	for _, client := range clients.All() {
		if scope, ok := introduce[client.ID]; ok {
			steps = append(steps, client.NextStep(scope))
		} else if restart[client.ID] && !hooked[client.ID] {
			steps = append(steps, "Restart "+client.Title+" if it is running.")
		}
		if hooked[client.ID] {
			steps = append(steps, client.HookStep())
		}
	}
	return steps
}

// launcherSteps covers what a committed entry relies on, since it cannot hold a path of this machine.
func launcherSteps(workspace *plan.Workspace, changes plan.Changeset) []string {
	var committed bool
	for _, file := range changes.Record.Files {
		for _, entry := range file.Entries {
			committed = committed || file.Scope == stack.ScopeProject && entry.Value.Command == plan.Command
		}
	}
	if !committed {
		return nil
	}
	var steps []string
	if first, _ := exec.LookPath(plan.Command); !disk.SameFile(first, workspace.Executable) {
		steps = append(steps, fmt.Sprintf("Put %s first on your PATH: project entries call it by the name %q.",
			workspace.Executable, plan.Command))
	}
	if workspace.Home != state.DefaultHome(workspace.Machine.Home) {
		steps = append(steps, fmt.Sprintf(`Start your clients with %s set, or give those that drop it scope = "user".`,
			state.HomeVariable))
	}
	return steps
}
