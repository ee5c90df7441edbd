package client

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/plan/resource"
	"mcpm/plan/workspace"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

// binder adds the clients' files and their entries to the desired record.
type binder struct {
	*resource.Binding
	machine clients.Machine
	// formatOwners holds the location of the first client of each file, by path.
	formatOwners map[string]*location
}

// Bind finds each client's file, and works out the entries and hooks in it. With RepoOnly set, it finds only the
// files inside the repository.
func (*Kind) Bind(binding *resource.Binding) {
	b := &binder{Binding: binding, machine: binding.Workspace.Machine, formatOwners: map[string]*location{}}
	if b.RepoOnly {
		b.machine = machineWithoutUser(b.machine)
	}
	locations := b.locateAll()
	for i, block := range b.Stack.Clients {
		b.addHooks(block, locations[i])
	}
	for _, launch := range b.Launches {
		b.addEntries(launch, locations)
	}
	for i, block := range b.Stack.Clients {
		b.addAllowList(block, locations[i])
	}
	// A destroy needs the files' locations, so that it can remove the entries, but wants no entries in them.
	if b.Destroying {
		b.EntryNames = entryNames(b.Stack.Servers)
		for _, file := range b.Record.Files {
			clear(file.Entries)
		}
	}
}

// machineWithoutUser keeps only the operating system, so that a repository-only plan cannot depend on the user's
// home folder or environment.
func machineWithoutUser(m clients.Machine) clients.Machine {
	return clients.Machine{OS: m.OS, Getenv: func(string) string { return "" }}
}

// expand fills in path.root and path.home. In a repository-only plan, the home folder is written as "~".
func (b *binder) expand(text stack.Text) string {
	return text.Bind(stack.RefHome, cmp.Or(b.machine.Home, "~")).Bind(stack.RefRoot, b.Workspace.Root()).String()
}

// location is the file from which one of the stack's clients reads its entries.
type location struct {
	client *clients.Client
	scope  stack.Scope
	// path is empty for a client that is skipped on this machine.
	path string
	// isLocal is true for a client that only stack.local.hcl lists.
	isLocal bool
	// onWindows is true if mcpm runs in WSL, and the client on Windows.
	onWindows bool
	// formatOwner is the location of the first client that reads the same file, which may be this location. The file
	// is written in that client's format.
	formatOwner *location
	// user caches the result of [binder.userLocation].
	user *location
	// admitted holds the items for the client's allow-list: one for each server, even a server that has no pin in this
	// plan.
	admitted []clients.Admission
}

func (l *location) format() *clients.Format { return l.formatOwner.client.Format(l.formatOwner.scope) }

// locateAll returns a location for each client of the stack, and adds the files to the desired record.
func (b *binder) locateAll() []*location {
	var locations []*location
	for _, block := range b.Stack.Clients {
		locations = append(locations, b.newLocation(block))
	}
	return locations
}

// userLocation returns the user's own file of a client to which the stack gives project scope.
func (b *binder) userLocation(shared *location) *location {
	if shared.user == nil {
		shared.user = b.newLocation(stack.Client{ID: shared.client.ID, Scope: stack.ScopeUser})
	}
	return shared.user
}

// newLocation finds a client's file and adds it to the desired record, unless an earlier client has the same file.
func (b *binder) newLocation(block stack.Client) *location {
	client, _ := clients.Lookup(block.ID)
	loc := &location{client: client, scope: block.Scope, isLocal: block.IsLocal}
	path, inRepo := b.locate(client, block)
	loc.formatOwner, loc.path = loc, path
	loc.onWindows = block.PathIsLocal && block.Scope == stack.ScopeUser && b.machine.BelongsToWindows(path)
	switch owner, shared := b.formatOwners[path]; {
	case path == "":
	case !shared:
		b.checkNotTracked(block, path, inRepo)
		b.formatOwners[path] = loc
		b.Record.Files[path] = state.File{
			Dialect: state.Dialect{Client: client.ID, Scope: block.Scope}, InRepo: inRepo, Entries: map[string]state.Entry{},
		}
	case owner.scope == loc.scope && owner.format().Compatible(loc.format()):
		loc.formatOwner, loc.isLocal = owner, owner.isLocal
	default:
		b.Refuse(block.Range, "Two clients cannot share this file",
			fmt.Sprintf("%s and %s both use %s, but need different entries in it. Give one of them a path of its own.",
				addr.Client(owner.client.ID), addr.Client(client.ID), path))
	}
	return loc
}

// checkNotTracked refuses a client from stack.local.hcl if git tracks its file, which the whole team shares.
func (b *binder) checkNotTracked(block stack.Client, path string, inRepo bool) {
	if !block.IsLocal || !inRepo {
		return
	}
	if tracked, _ := b.Workspace.Repo.Tracks(context.Background(), path); tracked {
		b.Refuse(block.Range, "Cannot use the file of "+addr.Client(block.ID).String(),
			fmt.Sprintf(`Git tracks %s, and your own choice must not change it. Give this block scope = "user".`, path))
	}
}

// locate returns the resolved path of the client's file, or "" if the client is skipped.
func (b *binder) locate(client *clients.Client, block stack.Client) (path string, inRepo bool) {
	inRepo = block.Scope == stack.ScopeProject
	switch {
	case b.RepoOnly && slices.Contains(block.Path.Refs(), stack.RefHome):
		b.Refuse(block.Range, "Cannot use the file of "+addr.Client(client.ID).String(),
			fmt.Sprintf("%s is outside the repository. To use such a file, set this client's path in %s.", block.Path,
				stack.LocalFileName))
		return "", false
	case block.Path != "":
		inRepo = !block.PathIsLocal
		path = filepath.Clean(b.expand(block.Path))
		if !filepath.IsAbs(path) {
			path = filepath.Join(b.Workspace.Root(), path)
		}
	case inRepo && b.Record.Files[client.FirstProjectFile(b.Workspace.Root())].InRepo:
		// This client prefers a file that the plan is about to create for another client.
		path = client.FirstProjectFile(b.Workspace.Root())
	case !inRepo && b.RepoOnly:
		return "", false
	case inRepo || client.Installed(b.machine):
		path = client.Locate(b.machine, block.Scope, b.Workspace.Root())
	case client.WindowsFile(b.machine) != "":
		b.AddFinding(finding.Info, finding.ClientNotInstalled, addr.Client(client.ID),
			fmt.Sprintf("%s is skipped: %s is installed on Windows, but not in WSL", addr.Client(client.ID), client.Title),
			fmt.Sprintf("To have it start the servers in WSL, put this into %s: client %q { path = %q }",
				stack.LocalFileName, client.ID, client.WindowsFile(b.machine)))
		return "", false
	default:
		b.AddFinding(finding.Info, finding.ClientNotInstalled, addr.Client(client.ID),
			fmt.Sprintf("%s is skipped: %s is not installed here", addr.Client(client.ID), client.Title),
			"If you install it, start it once and apply again.")
		return "", false
	}
	resolved, err := b.Workspace.ResolveFile(path, inRepo)
	if relative, _ := disk.Within(b.Workspace.Root(), resolved); err == nil && b.isStackFile(resolved) {
		b.Refuse(block.Range, "Cannot use the file of "+addr.Client(client.ID).String(),
			relative+" is one of the stack's own files. Choose another path.")
	}
	if err != nil {
		b.Refuse(block.Range, "Cannot use the file of "+addr.Client(client.ID).String(),
			fmt.Sprintf("%v. To use a file outside the repository, set this client's path in %s.", err, stack.LocalFileName))
	}
	return resolved, inRepo
}

// isStackFile reports whether a path is that of a stack file or of the lock, which no client's entries may overwrite.
func (b *binder) isStackFile(path string) bool {
	relative, _ := disk.Within(b.Workspace.Root(), path)
	return strings.HasSuffix(relative, ".hcl") || strings.HasPrefix(relative, lock.DirName)
}

// CustomConfigFiles returns the files that client blocks name with their path attribute. With includePersonal, it
// includes the paths in stack.local.hcl.
func CustomConfigFiles(ws *workspace.Workspace, blocks []stack.Client, includePersonal bool) []clients.Source {
	var sources []clients.Source
	for _, block := range blocks {
		if block.Path == "" || block.PathIsLocal && !includePersonal {
			continue
		}
		client, _ := clients.Lookup(block.ID)
		path := filepath.Clean(ws.Expand(block.Path))
		if !filepath.IsAbs(path) {
			path = filepath.Join(ws.Root(), path)
		}
		source := client.SourceAt(block.Scope, path)
		source.Scope = stack.ScopeProject
		if block.PathIsLocal {
			source.Scope = stack.ScopeUser
		}
		sources = append(sources, source)
	}
	return sources
}
