package client

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"mcpm/plan/change"
	"mcpm/plan/inventory"
	"mcpm/plan/resource"
	"mcpm/plan/workspace"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/stack"
)

// Review says which clients gain or lose a server, and checks that the committed files match the stack. It does not
// show changes to an entry's content, which follow from the changes to its server.
func (k *Kind) Review(ctx context.Context, r *resource.Review) error {
	before, after := reviewedEntries(r.Base), reviewedEntries(r.Desired)
	for address, entry := range after {
		if old, had := before[address]; !had {
			r.Add(change.Change{Address: address, After: entry})
		} else if old.File != entry.File {
			r.Add(change.Change{Address: address, Before: old, After: entry})
		}
	}
	for address, entry := range before {
		if _, kept := after[address]; !kept {
			r.Add(change.Change{Address: address, Before: entry, Wider: Widenings(address, entry, nil)})
		}
	}
	return k.checkCommittedFiles(ctx, r)
}

// reviewedEntries returns the entries on one side of a review, which is the base or the present stack. An entry in a
// user's own file has no content, because a review reads only the repository.
func reviewedEntries(side resource.Desired) map[addr.Address]*Object {
	entries := map[addr.Address]*Object{}
	for _, declared := range side.Declared {
		if declared.Address.EntryName() != "" && !declared.Disabled {
			entries[declared.Address] = &Object{File: "each user's own file"}
		}
	}
	for path, file := range side.Record.Files {
		for name, entry := range file.Entries {
			for _, id := range entry.Clients {
				entries[addr.Entry(id, name)] = newObject(path, entry.Value)
			}
		}
	}
	return entries
}

// checkCommittedFiles plans the project's files as a fresh clone would, and reports each change as an error. A change
// means that a committed file does not match the stack.
func (k *Kind) checkCommittedFiles(ctx context.Context, r *resource.Review) (err error) {
	ws := r.Workspace
	desired := resource.Desired{
		Record: state.NewRecord(ws.Root(), r.Desired.Stack.Name), Rules: r.Desired.Rules.ForCommittedFiles(*r.Base.Rules),
	}
	desired.Record.Servers = r.Desired.Record.Servers
	for path, file := range r.Desired.Record.Files {
		if !ws.Repo.Ignores(ctx, path) {
			desired.Record.Files[path] = file
		}
	}
	k.files, err = readFiles(desired.Record.Files)
	if err != nil {
		return err
	}
	if unmanagedPolicy(desired) != stack.Ignore {
		k.configured = committedServers(ctx, ws, desired)
	}
	freshClone := resource.NewComparison(desired, resource.Observed{}, resource.Selection{})
	k.Diff(freshClone)
	for _, found := range freshClone.Result.Findings {
		// Only the inventory's rules, whose ids have this prefix, concern the repository. The other rules concern one
		// machine.
		if strings.HasPrefix(string(found.Rule), "MCP-") {
			r.Findings = append(r.Findings, found)
		}
	}
	problems := map[change.Action]string{change.Create: "is missing from", change.Delete: "should not be in"}
	for _, entryChange := range freshClone.Result.Changes {
		file, _ := disk.Within(ws.Repo.Top, entryChange.File())
		problem := cmp.Or(problems[entryChange.Action], "is not as the stack has it in")
		r.Findings = append(r.Findings, finding.Finding{
			Rule: finding.ClientFileOutdated, Severity: finding.Error, Address: entryChange.Address,
			Message: fmt.Sprintf("%s %s %s", entryChange.Address, problem, file),
			Remedy:  `Run "mcpm apply" and commit that file.`,
		})
	}
	return nil
}

// committedServers lists the servers in the project files of every known client, so that a pull request cannot hide
// a server by taking its client out of the stack. It leaves out the files that git ignores.
func committedServers(ctx context.Context, ws *workspace.Workspace, desired resource.Desired) inventory.Inventory {
	machine := machineWithoutUser(ws.Machine)
	found := readConfigured(ws, machine, desired)
	alreadyRead := func(source clients.Source) bool {
		resolved, _ := ws.Repo.Resolve(source.Path) // The error is ignored, because the inventory reports a broken symlink.
		return slices.ContainsFunc(found.Files, func(file inventory.File) bool {
			return file.Path == source.Path || resolved != "" && file.Resolved == resolved
		})
	}
	sources := clients.Sources(machine, stack.ScopeProject, ws.Root())
	otherClients := inventory.Read(ws.Root(), slices.DeleteFunc(sources, alreadyRead))
	found.Files = slices.DeleteFunc(append(found.Files, otherClients.Files...), func(file inventory.File) bool {
		return !file.Exists || ws.Repo.Ignores(ctx, file.Path)
	})
	found.Entries = slices.DeleteFunc(append(found.Entries, otherClients.Entries...), func(e inventory.Entry) bool {
		return !slices.ContainsFunc(found.Files, func(file inventory.File) bool { return file.Path == e.File.Path })
	})
	return found
}
