package inventory

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/repo"
	"mcpm/providers/skills"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/guarding"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

// SkillFolder is a folder in which clients look for skills.
type SkillFolder struct {
	Path    string      `json:"path"`
	Clients []string    `json:"clients"`
	Scope   stack.Scope `json:"scope"`
}

// Skill is an installed skill, whoever put it there.
type Skill struct {
	Name string `json:"name"`
	// In a Skill, Path is the skill's own folder, and not the folder in which clients look.
	SkillFolder
	Standing Standing `json:"standing"`
	// Resolved is Path with symlinks resolved. It is empty for a link that leaves the repository.
	Resolved string `json:"-"`
}

// SkillFolders lists the folders in which the given clients look for skills, each in its own scope.
func SkillFolders(m clients.Machine, root string, readers []stack.Client) (folders []SkillFolder) {
	for _, reader := range readers {
		client, _ := clients.Lookup(reader.ID)
		for _, path := range client.SkillFolders(m, reader.Scope, root) {
			if i := slices.IndexFunc(folders, func(folder SkillFolder) bool { return folder.Path == path }); i < 0 {
				folders = append(folders, SkillFolder{path, []string{reader.ID}, reader.Scope})
			} else if !slices.Contains(folders[i].Clients, reader.ID) {
				folders[i].Clients = append(folders[i].Clients, reader.ID)
			}
		}
	}
	return folders
}

// EveryClient lists all known clients in a scope.
func EveryClient(scope stack.Scope) (all []stack.Client) {
	for _, client := range clients.All() {
		all = append(all, stack.Client{ID: client.ID, Scope: scope})
	}
	return all
}

// ScanSkills lists the skills of every client in the places that the options select.
func ScanSkills(o Options) []Skill {
	var folders []SkillFolder
	if o.IncludeHome {
		folders = SkillFolders(o.Machine, o.Root, EveryClient(stack.ScopeUser))
	}
	for _, root := range []string{o.Root, repo.Enclosing(o.Root).Top} {
		for _, folder := range SkillFolders(o.Machine, root, EveryClient(stack.ScopeProject)) {
			if !slices.ContainsFunc(folders, func(other SkillFolder) bool { return other.Path == folder.Path }) {
				folders = append(folders, folder)
			}
		}
	}
	return FindSkills(o.Root, folders)
}

// FindSkills lists the skills in and below the folders, since some clients search subfolders too.
func FindSkills(root string, folders []SkillFolder) []Skill {
	f := skillFinder{checkout: repo.Enclosing(root)}
	for _, folder := range folders {
		f.visited = map[string]bool{}
		f.search(folder, 0)
	}
	slices.SortStableFunc(f.found, func(a, b Skill) int { return strings.Compare(a.Name, b.Name) })
	return f.found
}

type skillFinder struct {
	checkout repo.Repo
	visited  map[string]bool
	found    []Skill
}

func (f *skillFinder) search(folder SkillFolder, depth int) {
	resolve := disk.Resolve
	if folder.Scope == stack.ScopeProject {
		resolve = f.checkout.Resolve
	}
	resolved, err := resolve(folder.Path)
	// A link that leaves the repository is listed, but not followed.
	leavesRepository := err != nil && disk.Exists(folder.Path)
	isSkill := err == nil && depth > 0 && disk.Exists(filepath.Join(resolved, skills.MainFile))
	if leavesRepository || isSkill {
		f.found = append(f.found, Skill{
			Name: filepath.Base(folder.Path), SkillFolder: folder, Standing: NoList, Resolved: resolved,
		})
		return
	}
	if err != nil || f.visited[resolved] || depth == skills.MaxSearchDepth {
		return
	}
	f.visited[resolved] = true
	entries, _ := os.ReadDir(resolved) // A client cannot load what cannot be listed.
	for _, entry := range entries {
		isCodexBuiltIn := entry.Name() == ".system" && folder.Scope != stack.ScopeProject
		if !entry.Type().IsRegular() && !isCodexBuiltIn {
			f.search(SkillFolder{filepath.Join(folder.Path, entry.Name()), folder.Clients, folder.Scope}, depth+1)
		}
	}
}

// ApprovedSkills says which skills may be installed.
type ApprovedSkills struct {
	// Declared holds the versions of each of the stack's skills, such as the locked and the applied one.
	Declared map[string][]lock.Contents
	// OwnFolders holds the resolved folders that are the source of one of the stack's skills.
	OwnFolders []string
	// Policies holds the policies that judge skills. A skill must be approved by each, as skill.NAME.
	Policies []stack.Policy
	// OtherRecords holds the records of the stacks that were applied from other checkouts.
	OtherRecords []state.Record
}

// Standing classifies a skill.
func (a ApprovedSkills) Standing(s Skill) Standing {
	versions, declared := a.Declared[s.Name]
	switch {
	case slices.Contains(a.OwnFolders, s.Resolved) || s.holdsAny(versions...):
		return Managed
	case s.Scope == stack.ScopeUser && s.AppliedBy(a.OtherRecords) != "":
		return OtherStack
	case declared:
		return Impostor
	case len(a.Policies) > 0 && !slices.ContainsFunc(a.Policies, s.isRefusedBy):
		return Allowed
	}
	return Shadow
}

// AppliedBy returns the name of the stack that applied exactly this skill, or "".
func (s Skill) AppliedBy(records []state.Record) string {
	for _, record := range records {
		applied := record.Skills[s.Name]
		if _, has := applied.Copies[s.Resolved]; has && !record.Abandoned() && s.holdsAny(applied.Pin.Contents) {
			return record.Stack
		}
	}
	return ""
}

func (s Skill) holdsAny(versions ...lock.Contents) bool {
	if len(versions) == 0 || s.Resolved == "" {
		return false
	}
	folder, err := skills.ReadFolder(s.Resolved, versions...)
	return err == nil && slices.ContainsFunc(versions, folder.Holds)
}

func (s Skill) isRefusedBy(policy stack.Policy) bool {
	return !guarding.Patterns(policy.Approved).Match(addr.Skill(s.Name).String())
}

// Check sets each skill's standing, and returns a finding for each that a policy objects to. Under unmanaged = "remove"
// such a skill is refused, because mcpm never removes a skill that it did not write.
func (a ApprovedSkills) Check(found []Skill) (findings []finding.Finding) {
	for i, s := range found {
		found[i].Standing = a.Standing(s)
		if !found[i].Standing.Unapproved() || len(a.Policies) == 0 {
			continue
		}
		objection := finding.Finding{
			Rule: finding.ShadowSkill, Severity: finding.Warning, Address: addr.Client(s.Clients[0]),
			Message: fmt.Sprintf("the skill %q in %s is neither declared nor approved", s.Name, filepath.Dir(s.Path)),
			Remedy: fmt.Sprintf(`Declare it with "mcpm import", add %q to the policy's approved, or move it away.`,
				addr.Skill(s.Name)),
		}
		if found[i].Standing == Impostor {
			objection.Message = fmt.Sprintf("the skill %q in %s differs from the stack's", s.Name, filepath.Dir(s.Path))
			objection.Remedy = `Run "mcpm apply" if it is mcpm's copy. Otherwise rename it, or move it away.`
		}
		for _, policy := range a.Policies {
			if policy.Unmanaged != stack.Warn && (found[i].Standing == Impostor || s.isRefusedBy(policy)) {
				objection.Severity = finding.Error
			}
		}
		findings = append(findings, objection)
	}
	return findings
}
