// Package client implements the kind of resource for mcpm's entries, hooks and allow-lists in the clients' files.
//
// For each name in a file it compares three things: the entry that the stack calls for, the entry that mcpm last
// wrote, and the entry that the file has now. The entry that mcpm last wrote distinguishes a user's edit from an
// entry that is merely out of date. Package mcpm/providers/clients reads and writes the files.
package client

import (
	"mcpm/plan/change"
	"mcpm/plan/inventory"
	"mcpm/plan/resource"
	"mcpm/providers/clients"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// Command is the program name in project-scope entries. Those entries are committed, so they cannot contain the
// path at which mcpm is installed on one machine.
const Command = "mcpm"

// Kind implements [resource.Kind], [resource.Observer], [resource.Reviewer] and [resource.StatusReporter].
type Kind struct {
	// files holds the current contents of each client file in the desired or applied record, by resolved path.
	files map[string]state.ClientFile
	// owners holds the other checkouts that have entries in those files, by path.
	owners map[string]Owners
	// configured lists every server in the clients' files. It is empty if the policy ignores unmanaged entries.
	configured inventory.Inventory
	// imported lists the entries that an earlier release imported into the stack.
	imported []importedEntry
	// stopped holds a finding for each server that an allow-list keeps from starting.
	stopped []finding.Finding
	// stillOn lists the entries through which a client still reaches a server that the user has switched off.
	stillOn []addr.Address
	// pluginFindings holds the policy's objections to the clients' plugins.
	pluginFindings []finding.Finding
}

// Declare lists the entries and hooks, and marks each remote server that needs mcpm's stdio-to-HTTP bridge. Bind
// adds the entries' content later, because the content depends on the format of each client's file.
func (*Kind) Declare(d *resource.Declaration) {
	d.EntryNames = entryNames(d.Stack.Servers)
	for _, block := range d.Stack.Clients {
		d.Declared = append(d.Declared, resource.Instance{Address: addr.Client(block.ID)})
		if block.Enforce {
			d.Declared = append(d.Declared, resource.Instance{Address: addr.Entry(block.ID, clients.AllowList)})
		}
		for _, hook := range hooksOf(block) {
			d.Declared = append(d.Declared, resource.Instance{Address: addr.Entry(block.ID, hook)})
		}
	}
	for _, server := range d.Stack.Servers {
		for _, id := range server.Clients {
			d.Declared = append(d.Declared, resource.Instance{
				Address: addr.Entry(id, server.EntryName), Parent: addr.Server(server.Name), Disabled: !server.IsOn(),
			})
		}
	}
	for _, launch := range d.Launches {
		if launch.Remote != nil && (launch.NeedsBridge() || d.Guarded(launch.Name)) {
			d.UpdateServer(launch.Name, func(server *state.Server) { server.Bridged = true })
		}
	}
}

// entryNames maps each server whose entries have another name to that name.
func entryNames(servers []stack.Server) map[string]string {
	names := map[string]string{}
	for _, server := range servers {
		if server.EntryName != server.Name {
			names[server.Name] = server.EntryName
		}
	}
	return names
}

// List returns an instance for each client of each entry in a record.
func (*Kind) List(record state.Record) []resource.Instance {
	var instances []resource.Instance
	for _, path := range sorted.Keys(record.Files) {
		for name, entry := range record.Files[path].Entries {
			for _, id := range entry.Clients {
				instance := resource.Instance{Address: addr.Entry(id, name), Object: newObject(path, entry.Value)}
				if !clients.IsSetting(name) {
					instance.Parent = addr.Server(entry.ServerName(name))
				}
				instances = append(instances, instance)
			}
		}
	}
	return instances
}

// Baseline returns the state that a change was planned against, so that a stale plan can be detected: the entry in
// the file, the applied entry, and whether the entry's server is applied.
func (k *Kind) Baseline(c change.Change, observed resource.Observed) string {
	path, name := c.File(), c.Address.EntryName()
	applied := observed.Applied.Files[path].Entries[name]
	_, hasServer := observed.Applied.Servers[applied.ServerName(name)]
	return change.JSON(k.files[path].Entry(name)) + change.JSON(applied.Value) + change.JSON(hasServer)
}

// NewObject returns an empty [Object].
func (*Kind) NewObject() change.Object { return new(Object) }

// ReportStatus gives each client a column, marks the entries that conflict or are skipped, and makes the status of
// each entry without a URL depend on its server.
func (k *Kind) ReportStatus(s *resource.Status) error {
	for _, block := range s.Desired.Stack.Clients {
		s.Columns = append(s.Columns, block.ID)
	}
	// A switched-off server is not shown as off in a client that still reaches it.
	for _, address := range k.stillOn {
		if s.Conditions[address] == change.Off {
			s.Conditions[address] = change.InSync
		}
	}
	for _, found := range s.Findings {
		if found.Rule == finding.EntryConflict {
			s.Conditions[found.Address] = change.Foreign
		}
		if found.Rule != finding.ClientNotInstalled {
			continue
		}
		for address, condition := range s.Conditions {
			if address.Block() == found.Address && condition != change.ToDelete {
				s.Conditions[address] = change.Skipped
			}
		}
	}
	for _, file := range s.Desired.Record.Files {
		for name, entry := range file.Entries {
			for _, id := range entry.Clients {
				if entry.Value.URL == "" && name != clients.AllowList {
					s.DependsOn[addr.Entry(id, name)] = addr.Server(entry.ServerName(name))
				}
			}
		}
	}
	return nil
}
