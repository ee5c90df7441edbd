package state

import (
	"slices"

	"mcpm/providers/clients"
	"mcpm/spec/guarding"
	"mcpm/spec/stack"
)

// HasSetting reports whether the stack gave a client the hook or the allow-list with this reserved entry name.
func (r Record) HasSetting(client, name string) bool {
	for _, file := range r.Files {
		if slices.Contains(file.Entries[name].Clients, client) {
			return true
		}
	}
	return false
}

// HasUserHook reports whether the stack gave a client the shell hook in the user scope, where it applies to every
// folder.
func (r Record) HasUserHook(client string) bool {
	for _, file := range r.Files {
		if file.Scope == stack.ScopeUser && slices.Contains(file.Entries[clients.ShellHook].Clients, client) {
			return true
		}
	}
	return false
}

// ShellGuard returns the name of the guard that applies to the shell hooks, and its settings that concern commands.
// If there is no such guard, the name is "" and each rule has its default action.
func (r Record) ShellGuard() (string, guarding.Settings) {
	for name, block := range r.Guards {
		if block.Shells {
			return name, guarding.Settings{
				Mode: block.Mode, StrictFlow: block.StrictFlow, Overrides: block.Overrides, Conditions: block.Conditions,
			}
		}
	}
	return "", guarding.Settings{Mode: guarding.Enforce}
}
