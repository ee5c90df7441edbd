package client

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"mcpm/providers/clients"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/stack"
)

// hooksOf names the hooks that a client block asks for.
func hooksOf(block stack.Client) (names []string) {
	if block.Hooks {
		names = append(names, clients.ShellHook, clients.ResultHook, clients.SessionHook)
	}
	if block.Anchor {
		names = append(names, clients.PromptHook)
	}
	return names
}

// addHooks adds a client's hooks to the desired record. It must be called after locateAll, so that it can detect a
// file that is already used for servers.
func (b *binder) addHooks(block stack.Client, loc *location) {
	client, address := loc.client, addr.Client(block.ID)
	if block.Hooks && client.HookFormat() == nil {
		b.Refuse(block.HooksRange, "mcpm has no hook for "+client.Title,
			fmt.Sprintf("Remove hooks from this block. It works for %s.", strings.Join(clients.IDsWithHooks(), ", ")))
		return
	}
	inRepo := block.Scope == stack.ScopeProject
	if !block.Hooks || loc.path == "" || b.RepoOnly && !inRepo {
		return
	}
	if loc.onWindows {
		b.Refuse(block.HooksRange, "Cannot write the hook of "+address.String(),
			"The client runs on Windows, and mcpm in WSL. Remove hooks, or run both on the same system.")
		return
	}
	file, ok := b.settingsFile(block, block.HooksRange, "hooks")
	if !ok {
		return
	}
	for _, name := range hooksOf(block) {
		entry, err := client.Hook(name, b.machine, b.hookCommand(block))
		if err != nil {
			b.Refuse(block.HooksRange, "Cannot write the hook of "+address.String(),
				fmt.Sprintf(`%v. Move or rename mcpm, or use scope = "project".`, err))
			return
		}
		file.Entries[name] = state.Entry{Clients: []string{client.ID}, Value: entry}
	}
}

// settingsFile adds the file with a client's hooks and allow-list to the desired record, and returns it. If the file
// cannot be used, it reports an error at attribute. purpose is "hooks" or "allow-list", for that message.
func (b *binder) settingsFile(block stack.Client, attribute hcl.Range, purpose string) (_ state.File, ok bool) {
	client, _ := clients.Lookup(block.ID)
	inRepo := block.Scope == stack.ScopeProject
	path, err := b.Workspace.ResolveFile(client.LocateHooks(b.machine, block.Scope, b.Workspace.Root()), inRepo)
	file, recorded := b.Record.Files[path]
	if !recorded {
		file = state.File{
			Dialect: state.Dialect{Client: client.ID, Scope: block.Scope, Hooks: true}, InRepo: inRepo,
			Entries: map[string]state.Entry{},
		}
	}
	if format, _ := file.Format(); err == nil && (format != client.HookFormat() || b.isStackFile(path)) {
		err = fmt.Errorf("%s is in use for something else", path)
	}
	if err != nil {
		b.Refuse(attribute, fmt.Sprintf("Cannot use the file for the %s of %s", purpose, addr.Client(block.ID)),
			fmt.Sprintf("%v. Give the %s a separate file.", err, purpose))
		return file, false
	}
	b.Record.Files[path] = file
	return file, true
}

// hookCommand returns the hook's command line. The line names no stack and no version, so that several stacks can
// share the hook. It also stays the same across upgrades, since a client asks the user to approve a changed hook.
func (b *binder) hookCommand(block stack.Client) []string {
	switch {
	case block.Scope == stack.ScopeProject:
		return projectHook(block.ID)
	case b.Workspace.Home != state.DefaultHome(b.machine.Home):
		return []string{b.Workspace.Executable, "hook", "--home", string(b.Workspace.Home), block.ID}
	}
	return []string{b.Workspace.Executable, "hook", block.ID}
}

func projectHook(client string) []string { return []string{Command, "hook", client} }

// committedHook returns the words of a client's hook as mcpm writes it into a repository.
func committedHook(id string) []string {
	client, _ := clients.Lookup(id)
	return client.HookFormat().Hooks.Words(projectHook(id))
}

// isProjectHook reports whether an entry is mcpm's hook as this or an earlier mcpm commits it to a repository.
func isProjectHook(entry clients.Entry, client string) bool {
	words := append([]string{entry.Command}, entry.Args...)
	return entry.Event != "" && (slices.Equal(words, projectHook(client)) || slices.Equal(words, committedHook(client)))
}
