// Package skill implements the kind of resource for a stack's skills.
//
// The lock holds each skill's files, so a review reads them and an apply copies them without asking any source. A copy
// is a real folder in each place where the skill's clients look.
package skill

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/plan/change"
	"mcpm/plan/inventory"
	"mcpm/plan/pinning"
	"mcpm/plan/policy"
	"mcpm/plan/resource"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/memo"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/stack"
)

// Kind implements [resource.Kind], and every optional interface but [resource.Resumer].
type Kind struct {
	// applied holds the pins on this machine, with their text.
	applied pinning.Set
	// observed has an element for each selected skill that is desired or applied.
	observed map[string]*observedSkill
	evidence map[string]policy.SkillEvidence
	// unmanaged holds the findings about the skills that the stack does not declare.
	unmanaged []finding.Finding
}

// Declare records each skill that has a pin.
func (*Kind) Declare(d *resource.Declaration) {
	for _, skill := range d.Stack.Skills {
		address := addr.Skill(skill.Name)
		d.Declared = append(d.Declared, resource.Instance{Address: address, Upgradable: skill.Package != nil})
		listsClients := skill.ClientsRange.Filename != ""
		var readers []string
		for _, id := range skill.Clients {
			if client, _ := clients.Lookup(id); client.ReadsSkills() {
				readers = append(readers, id)
			} else if listsClients {
				d.Refuse(skill.ClientsRange, client.Title+" reads no skills from a folder", "Take it out of the list.")
			}
		}
		if len(readers) == 0 && !listsClients {
			d.AddFinding(finding.Warning, finding.SkillUnused, address,
				fmt.Sprintf("%s goes to no client, as none in the stack reads skills", address),
				`Add a client that does, such as client "claude-code" {}.`)
		}
		if pinned, locked := d.Skills[skill.Name]; locked {
			d.Record.Skills[skill.Name] = state.Skill{Pin: pinned.Pin, Clients: readers}
		}
	}
}

// Bind works out the folder of each copy.
func (*Kind) Bind(b *resource.Binding) {
	if b.Destroying {
		return
	}
	readers := readersOf(b.Stack)
	if b.RepoOnly {
		readers = slices.DeleteFunc(readers, func(c stack.Client) bool { return c.Scope != stack.ScopeProject })
	}
	if b.Rules != nil && len(b.Rules.UnmanagedSkills()) > 0 {
		b.SkillFolders = inventory.SkillFolders(b.Workspace.Machine, b.Workspace.Root(), readers)
	}
	if len(b.Stack.Skills) == 0 {
		return
	}
	// A client that is not installed is skipped, as it is for servers. A folder would make it look installed.
	var skipped []string
	for _, reader := range readers {
		client, _ := clients.Lookup(reader.ID)
		if reader.Scope == stack.ScopeUser && reader.Path == "" && !client.Installed(b.Workspace.Machine) {
			skipped = append(skipped, reader.ID)
		}
	}
	isSkipped := func(id string) bool { return slices.Contains(skipped, id) }
	readers = slices.DeleteFunc(readers, func(c stack.Client) bool { return isSkipped(c.ID) })
	binder := binder{Binding: b, readers: readers}
	for _, skill := range b.Stack.Skills {
		copies := binder.copiesOf(skill)
		if recorded, pinned := b.Record.Skills[skill.Name]; pinned {
			recorded.Copies = copies
			recorded.Clients = slices.DeleteFunc(recorded.Clients, isSkipped)
			b.Record.Skills[skill.Name] = recorded
		}
	}
}

// readersOf returns a stack's clients with the scope of their skills. Some clients keep servers only in the user's
// file, but do load a project's skills. Such clients get their skills in the project, unless the whole stack is
// personal.
func readersOf(declared *stack.Stack) []stack.Client {
	readers := slices.Clone(declared.Clients)
	isProject := slices.ContainsFunc(readers, func(c stack.Client) bool { return c.Scope == stack.ScopeProject })
	for i, reader := range readers {
		if client, _ := clients.Lookup(reader.ID); isProject && !client.HasProjectScope() {
			readers[i].Scope = stack.ScopeProject
		}
	}
	return readers
}

// binder holds the state of one call to [Kind.Bind].
type binder struct {
	*resource.Binding
	// readers lists the clients that get skills on this machine.
	readers []stack.Client
	// parents caches the resolved folder in which each client gets its skills.
	parents memo.Values[string]
}

// copiesOf returns the folders that get a copy of a skill. It leaves out a folder that is the skill's own source, or a
// link to the source or to another copy. Other tools link .claude/skills/NAME to .agents/skills/NAME.
func (b *binder) copiesOf(skill stack.Skill) map[string]state.SkillCopy {
	ws, copies := b.Workspace, map[string]state.SkillCopy{}
	var source string
	if skill.Dir != "" {
		source, _ = ws.Repo.Resolve(filepath.Join(ws.Root(), filepath.FromSlash(skill.Dir))) // Pinning reports this.
	}
	for _, reader := range b.readers {
		client, _ := clients.Lookup(reader.ID)
		if !client.ReadsSkills() || !slices.Contains(skill.Clients, reader.ID) {
			continue
		}
		inRepo := reader.Scope == stack.ScopeProject
		parent, err := b.parents.Get(reader.ID, func() (string, error) {
			return ws.ResolveFile(client.SkillFolders(ws.Machine, reader.Scope, ws.Root())[0], inRepo)
		})
		if source != "" && inRepo && slices.Contains(client.SkillFolders(ws.Machine, reader.Scope, ws.Root()),
			strings.TrimSuffix(source, string(filepath.Separator)+skill.Name)) {
			continue // The client loads the skill from its source.
		}
		_, holdsCopy := disk.Within(source, parent)
		_, holdsStack := disk.Within(source, ws.Root())
		switch {
		case err != nil:
			b.Refuse(skill.Range, "Cannot give "+client.Title+" a skill", err.Error()+". Replace the link with a folder.")
		case source != "" && (holdsCopy || holdsStack):
			b.Refuse(skill.Range, "The skill's folder holds the stack or its own copy", "Move it to a folder of its own.")
		default:
			copies[filepath.Join(parent, skill.Name)] = state.SkillCopy{InRepo: inRepo}
		}
	}
	delete(copies, source)
	for dir := range copies {
		if _, err := os.Readlink(dir); err == nil {
			target, _ := disk.Resolve(dir) // Observe reports any other link.
			if _, isCopy := copies[target]; isCopy || source != "" && target == source {
				delete(copies, dir)
			}
		}
	}
	return copies
}

// List returns the skills in a record.
func (*Kind) List(record state.Record) (all []resource.Instance) {
	for name, skill := range record.Skills {
		all = append(all, resource.Instance{Address: addr.Skill(name), Object: ObjectOf(skill), Version: skill.Pin.Version})
	}
	return all
}

// Needs returns nothing, since a skill stands alone.
func (*Kind) Needs(addr.Address, resource.Targeting) []addr.Address { return nil }

// Baseline describes the applied skill, its pin in the lock, and what its folders hold.
func (k *Kind) Baseline(c change.Change, observed resource.Observed) string {
	name, folders := c.Address.Name(), map[string]string{}
	if skill := k.observed[name]; skill != nil {
		for dir, found := range skill.copies {
			folders[dir] = found.Files(nil).Contents().Digest()
		}
	}
	return change.JSON(resource.Lookup(observed.Applied.Skills, name)) + change.JSON(observed.Locked.Skills[name].Pin) +
		change.JSON(folders)
}

// NewObject returns an empty [Object].
func (*Kind) NewObject() change.Object { return new(Object) }

// Wider lists what a skill is newly allowed to run, such as tools, hooks and scripts.
func (*Kind) Wider(before, after state.Record, name string) []string {
	return widenings(before.Skills[name].Summary, after.Skills[name].Summary)
}

// ReportStatus gives each skill a row.
func (*Kind) ReportStatus(s *resource.Status) error {
	s.RowKinds = append(s.RowKinds, addr.KindSkill)
	for _, record := range []state.Record{s.Applied, s.Desired.Record} {
		for name, skill := range record.Skills {
			s.Readers[addr.Skill(name)] = skill.Clients
		}
	}
	for _, found := range s.Findings {
		if found.Rule == finding.SkillConflict && found.Severity == finding.Error {
			s.Conditions[found.Address] = change.Foreign
		}
	}
	return nil
}
