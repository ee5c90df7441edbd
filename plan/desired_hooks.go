package plan

import (
	"fmt"
	"slices"
	"strings"

	"mcpm/providers/clients"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/stack"
)

// hooksOf names the hooks that a client block asks for.
func hooksOf(declared stack.Client) (names []string) {
	if declared.Hooks {
		names = append(names, clients.ShellHook)
	}
	if declared.Anchor {
		names = append(names, clients.PromptHook)
	}
	return names
}

// coversShells reports whether the clients' hooks follow a guard.
func coversShells(declared *stack.Stack, block stack.Guard) bool {
	return block.TakesRest &&
		slices.ContainsFunc(declared.Clients, func(client stack.Client) bool { return client.Hooks })
}

// addHooks gives a client's hooks their entries, once every file of servers is placed.
func (t *translation) addHooks(declared stack.Client, here *place) {
	client, address := here.client, addr.Client(declared.ID)
	if declared.Hooks && client.HookFormat() == nil {
		t.refuse(declared.HooksRange, "mcpm has no hook for "+client.Title,
			fmt.Sprintf("Remove hooks from this block. It works for %s.", strings.Join(clients.WithHooks(), ", ")))
		return
	}
	if !declared.Hooks || here.path == "" {
		return
	}
	inRepo := declared.Scope == stack.ScopeProject
	path, err := t.resolveClientFile(client.LocateHooks(t.Machine, declared.Scope, t.Root()), inRepo)
	file, placed := t.desired.Record.Files[path]
	if !placed {
		file = state.File{
			Dialect: state.Dialect{Client: client.ID, Scope: declared.Scope, Hooks: true}, InRepo: inRepo,
			Entries: map[string]state.Entry{},
		}
	}
	if format, _ := file.Format(); err == nil && (format != client.HookFormat() || t.isStackFile(path)) {
		err = fmt.Errorf("%s is in use for something else", path)
	}
	if err != nil {
		t.refuse(declared.HooksRange, "Cannot use the file for the hooks of "+address.String(),
			fmt.Sprintf("%v. Give the hooks a file of their own.", err))
		return
	}
	for _, name := range hooksOf(declared) {
		entry, err := client.Hook(name, t.Machine, t.hookCommand(declared))
		if err != nil {
			t.refuse(declared.HooksRange, "Cannot write the hook of "+address.String(),
				fmt.Sprintf(`%v. Move or rename it, or use scope = "project".`, err))
			return
		}
		file.Entries[name] = state.Entry{Clients: []string{client.ID}, Value: entry}
	}
	t.desired.Record.Files[path] = file
}

// hookCommand names no stack and no version: several stacks can share it, and a client that has been told to trust
// it goes on doing so.
func (t *translation) hookCommand(declared stack.Client) []string {
	switch {
	case declared.Scope == stack.ScopeProject:
		return projectHook(declared.ID)
	case t.Home != state.DefaultHome(t.Machine.Home):
		return []string{t.Executable, "hook", "--home", string(t.Home), declared.ID}
	}
	return []string{t.Executable, "hook", declared.ID}
}

func projectHook(client string) []string { return []string{Command, "hook", client} }

// isProjectHook reports whether an entry has the shape that marks a committed hook as mcpm's.
func isProjectHook(entry clients.Entry, client string) bool {
	return entry.Event != "" && slices.Equal(append([]string{entry.Command}, entry.Args...), projectHook(client))
}
