package inventory

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"mcpm/plan/inventory/launcher"
	"mcpm/providers/clients"
	"mcpm/providers/clients/yaml"
	"mcpm/providers/disk"
	"mcpm/providers/registry"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/guarding"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// Approved is a list of the servers that may be configured.
type Approved struct {
	// Path is the path of the file that holds the list.
	Path string
	// Stack is the stack's name, and Declared describes each of its servers.
	Stack    string
	Declared []DeclaredServer
	// Names approves entries by name alone. In a name, * matches any text.
	Names []string
	// OtherRecords holds the records of the stacks that were applied from other checkouts.
	OtherRecords []state.Record
}

// DeclaredServer describes a server of the stack. Exactly one of Source, URL and Command is set.
type DeclaredServer struct {
	// Server is the block's name, and EntryName is the server's key in the files of Clients.
	Server, EntryName string
	Clients           []string

	Source, URL string
	// Bin and Env are copied from the server block.
	Bin     string
	Env     map[string]stack.Text
	Command []string
	// Fetcher is a program in the server's command or arguments that downloads code at each start.
	Fetcher string
	// ManagedEntries holds the entries that mcpm writes for the server, which may be plain commands or URLs.
	ManagedEntries []clients.Entry
	// RequiresLauncher is true if a policy requires a guard or a sandbox, so that the entry must call "mcpm run".
	RequiresLauncher bool
}

// Standing classifies an entry against an approved list.
type Standing string

// The possible standings.
const (
	// NoList applies to every entry when there is no approved list.
	NoList Standing = "unjudged"
	// Managed is an entry exactly as mcpm writes it for this stack.
	Managed Standing = "managed"
	// OtherStack is an entry in the user's files that another checkout has applied.
	OtherStack Standing = "other-stack"
	// Allowed is an approved entry that mcpm did not write.
	Allowed Standing = "approved"
	// Impostor has a declared server's name, but runs something else or bypasses a required guard or sandbox.
	Impostor Standing = "impostor"
	// Shadow is an entry that is neither declared nor approved.
	Shadow Standing = "shadow"
)

// Unapproved reports whether the standing is a violation of the approved list.
func (s Standing) Unapproved() bool { return s == Impostor || s == Shadow }

// ApprovedByStack returns the approved list for a stack. The expand function resolves the path references in a text.
// requiresLauncher reports whether a policy requires a guard or a sandbox for a server.
func ApprovedByStack(
	declared *stack.Stack, expand func(stack.Text) string, requiresLauncher func(server string) bool,
) *Approved {
	approved := &Approved{Path: stack.FileName, Stack: declared.Name, Names: declared.Policy.Approved}
	for _, server := range declared.Servers {
		expected := DeclaredServer{
			Server: server.Name, EntryName: server.EntryName, Clients: server.Clients,
			Env: server.Env, RequiresLauncher: requiresLauncher(server.Name), Fetcher: FetcherOf(server.Command, server.Args),
		}
		switch {
		case server.Package != nil:
			expected.Source, expected.Bin = server.Package.Source.String(), server.Package.Bin
		case server.Remote != nil:
			expected.URL = server.Remote.URL
		}
		for _, word := range server.Command {
			expected.Command = append(expected.Command, expand(word))
		}
		approved.Declared = append(approved.Declared, expected)
	}
	return approved
}

// FetcherOf returns the program in a server's command or arguments that downloads code, or "".
func FetcherOf(command, args []stack.Text) string {
	var line []string
	for _, word := range slices.Concat(command, args) {
		line = append(line, word.String())
	}
	return launcher.FetcherIn(line)
}

// UnpinnedWarning returns the warning for a server that has a Fetcher.
func (s DeclaredServer) UnpinnedWarning() finding.Finding {
	return finding.Finding{
		Rule: finding.FetchedAtLaunch, Severity: finding.Warning, Address: addr.Server(s.Server),
		Message: fmt.Sprintf("%s starts %s, and what that fetches is not pinned", addr.Server(s.Server), s.Fetcher),
		Remedy:  "What runs can change with no review. If you can, make that package the server's source.",
	}
}

// Standing classifies an entry. For a nil list it returns [NoList].
func (a *Approved) Standing(e Entry) Standing {
	standing, _ := a.classify(e)
	return standing
}

// classify returns the entry's standing, and the declared server with the entry's name if there is one.
func (a *Approved) classify(e Entry) (Standing, DeclaredServer) {
	if a == nil {
		return NoList, DeclaredServer{}
	}
	expected, declared := a.declaredServerFor(e)
	switch {
	case declared && (a.isLauncherEntry(e, expected) || slices.ContainsFunc(expected.ManagedEntries, e.Entry.Equal)):
		return Managed, expected
	case e.File.Scope != stack.ScopeProject && AppliedBy(a.OtherRecords, e) != "":
		return OtherStack, expected
	case declared && !expected.RequiresLauncher && expected.isStartedBy(e):
		return Allowed, expected
	case declared:
		return Impostor, expected
	case guarding.Patterns(a.Names).Match(e.Name):
		return Allowed, expected
	}
	return Shadow, expected
}

// declaredServerFor finds the declared server with the entry's name. Among several, it prefers the server that goes
// to the entry's client.
func (a *Approved) declaredServerFor(e Entry) (found DeclaredServer, declared bool) {
	for _, expected := range a.Declared {
		if expected.EntryName != e.Name {
			continue
		}
		if slices.ContainsFunc(expected.Clients, func(id string) bool { return slices.Contains(e.File.Clients, id) }) {
			return expected, true
		}
		if !declared {
			found, declared = expected, true
		}
	}
	return found, declared
}

// isLauncherEntry reports whether the entry is exactly "mcpm run" for the server. A project entry must not give
// mcpm's path or set variables, because a repository could use either to run another program.
func (a *Approved) isLauncherEntry(e Entry, expected DeclaredServer) bool {
	env := maps.Clone(e.Entry.Env)
	personal := e.File.Scope != stack.ScopeProject
	if personal {
		e.Entry = clients.WithoutWSL(e.Entry)
		delete(env, state.HomeVariable)
		delete(env, clients.WSLVariable)
	}
	program := launcher.Launch{Entry: e.Entry}
	return (e.Entry.Command == "mcpm" || personal && program.Program() == "mcpm") && len(env) == 0 && e.Entry.URL == "" &&
		slices.Equal(e.Entry.Args, []string{"run", a.Stack + "/" + expected.Server})
}

// isStartedBy reports whether an entry starts the server's own command, URL or package, whatever its arguments.
func (s DeclaredServer) isStartedBy(e Entry) bool {
	if line := append([]string{e.Entry.Command}, e.Entry.Args...); len(s.Command) > 0 {
		return e.Entry.URL == "" && slices.Equal(line[:min(len(line), len(s.Command))], s.Command)
	}
	launch := launcher.Parse(e.Entry)
	if e.File.Scope == stack.ScopeProject && s.couldRunOtherCode(e, launch) {
		return false
	}
	if s.URL != "" {
		return launch.Remote == s.URL || launch.Command == "" && launch.URL == s.URL
	}
	return launch.Package != nil && launch.Package.Source == s.Source && launch.Package.Bin == s.Bin && launch.URL == ""
}

// couldRunOtherCode reports whether a project entry could run the repository's own code. A repository can contain a
// program of its own called npx or mcpm, or set a variable that loads code.
func (s DeclaredServer) couldRunOtherCode(e Entry, launch launcher.Launch) bool {
	for name := range launch.Env {
		if registry.IsCodeLoadingName(name) && s.Env[name] == "" {
			return true
		}
	}
	return launch.ByPath || launch.Guarded && e.Entry.Command != "mcpm"
}

// AppliedBy returns the name of the stack that applied exactly this entry, or "".
func AppliedBy(records []state.Record, e Entry) string {
	for _, record := range records {
		applied, ok := record.Files[e.File.Resolved].Entries[e.Name]
		if ok && e.Project == "" && applied.Value.Equal(e.Entry) && !record.Abandoned() {
			return record.Stack
		}
	}
	return ""
}

// listItem is an item of an approved list: either a name, or a map with a name key.
type listItem string

func (n *listItem) UnmarshalYAML(decode func(any) error) error {
	var item struct{ Name string }
	if decode(&item.Name) != nil {
		if err := decode(&item); err != nil {
			return err
		}
	}
	*n = listItem(item.Name)
	return nil
}

// ReadApproved reads an approved list in YAML or JSON. The file holds "version: 1" and "servers", or only the list
// of servers.
func ReadApproved(path string) (*Approved, error) {
	refuse := func(why string) (*Approved, error) {
		return nil, remedy.With(fmt.Errorf("cannot read the approved list %s: %s", path, why),
			"Write \"version: 1\" and \"servers: [{name: NAME}]\", or a bare list of names")
	}
	file, err := disk.Read(path)
	switch {
	case err != nil:
		return refuse(err.Error())
	case !file.Exists:
		return refuse("there is no such file")
	}
	var list struct {
		Version string
		Servers *[]listItem
	}
	err = yaml.Decode(file.Data, &list)
	if errors.Is(err, yaml.ErrShape) {
		list.Version, list.Servers = "1", new([]listItem)
		err = yaml.Decode(file.Data, list.Servers)
	}
	switch {
	case errors.Is(err, yaml.ErrShape):
		return refuse("it is not YAML or JSON of that shape")
	case err != nil:
		return refuse(err.Error())
	case list.Servers == nil:
		return refuse("it has no list of servers")
	case list.Version != "1":
		return refuse("its version is not 1, the only one that this mcpm knows")
	case slices.Contains(*list.Servers, ""):
		return refuse("a server in it has no name")
	}
	approved := &Approved{Path: path}
	for _, name := range *list.Servers {
		approved.Names = append(approved.Names, string(name))
	}
	return approved, nil
}
