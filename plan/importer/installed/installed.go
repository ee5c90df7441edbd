// Package installed turns the skills in the clients' folders, and those in other tools' locks, into blocks of a stack.
// It only reads files.
package installed

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/guard/frame"
	"mcpm/guard/inspect"
	"mcpm/plan/inventory"
	"mcpm/plan/supply"
	"mcpm/plan/workspace"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/git"
	"mcpm/providers/skills"
	"mcpm/spec/edit"
	"mcpm/spec/remedy"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// Options select what to import.
type Options struct {
	// From lists ids of clients and of other tools. An empty list selects all of them.
	From []string
	// IncludeHome also imports the skills in the user's home folder.
	IncludeHome bool
	// Declared holds the stack's skills, and Clients the clients that it has or is about to get.
	Declared []stack.Skill
	Clients  []stack.Client
	// MayAddClients allows adding a client block for a client that loads a skill. It is true if a further client would
	// get nothing but the imported skills.
	MayAddClients bool
}

// Proposal holds what an import of skills would add.
type Proposal struct {
	Skills  []Added
	Blocks  []edit.Block
	Clients []stack.Client
	// Folders holds the files to write, by their folder. A folder is either a skill's new source beside the stack, or a
	// backup in mcpm's home of an installed skill that the next apply may replace.
	Folders        map[string]skills.Files
	Skipped, Notes []string
}

// Added describes a new skill.
type Added struct {
	Name   string   `json:"name"`
	Source string   `json:"source"`
	From   []string `json:"from"`
}

// candidate is everything that was found under one name.
type candidate struct {
	// copies lists the folders in which the skill is installed.
	copies []inventory.Skill
	// listed is the skill as another tool's lock describes it, and listedBy is that tool.
	listed   edit.Skill
	listedBy peer
}

type importer struct {
	Options
	ws       *workspace.Workspace
	found    map[string]*candidate
	proposal Proposal
}

// Propose returns the skills to add to a stack.
func Propose(ws *workspace.Workspace, options Options) Proposal {
	im := importer{Options: options, ws: ws, found: map[string]*candidate{}}
	im.proposal.Folders = map[string]skills.Files{}
	im.IncludeHome = im.IncludeHome || ws.Personal || ws.Root() == ws.Machine.Home
	others, _ := ws.Home.Records(ws.Root()) // A damaged record owns nothing.
	for _, s := range inventory.ScanSkills(inventory.Options{
		Machine: ws.Machine, Root: ws.Root(), IncludeHome: im.IncludeHome,
	}) {
		if s.AppliedBy(others) == "" && (!ws.Personal || s.Scope == stack.ScopeUser) {
			im.candidate(s.Name).copies = append(im.candidate(s.Name).copies, s)
		}
	}
	for _, p := range peers {
		im.readLock(p)
	}
	var added []edit.Skill
	for _, name := range sorted.Keys(im.found) {
		if c := im.found[name]; im.isSelected(name, c) {
			if skill, err := im.propose(name, c); err != nil {
				problem, _ := remedy.Split(err)
				im.proposal.Skipped = append(im.proposal.Skipped, fmt.Sprintf("the skill %q: %s", name, problem))
			} else {
				added = append(added, skill)
			}
		}
	}
	for _, skill := range added {
		// A skill that goes to every client needs no list.
		if len(skill.Clients) == len(im.readers(nil)) {
			skill.Clients = nil
		}
		im.proposal.Blocks = append(im.proposal.Blocks, skill.Block())
	}
	return im.proposal
}

func (im *importer) candidate(name string) *candidate {
	if im.found[name] == nil {
		im.found[name] = &candidate{}
	}
	return im.found[name]
}

// readLock adds the skills in another tool's lock to the candidates. The first lock that lists a name wins.
func (im *importer) readLock(tool peer) {
	read, dir := im.ws.Repo.Read, im.ws.Root()
	if tool.inHome {
		read, dir = disk.Read, im.ws.Machine.Home
	}
	if tool.inHome && !im.IncludeHome {
		return
	}
	file, err := read(filepath.Join(dir, filepath.FromSlash(tool.lock)))
	var listed []edit.Skill
	if file.Exists {
		listed, err = tool.parse(file.Data)
	}
	if err != nil {
		im.proposal.Skipped = append(im.proposal.Skipped, tool.lock+": it cannot be read as a lock of skills")
		return
	}
	for _, skill := range listed {
		if c := im.candidate(skill.Name); c.listedBy.id == "" {
			c.listed, c.listedBy = skill, tool
		}
	}
}

// isSelected reports whether a skill is new to the stack, and comes from one of the clients or tools to import from.
func (im *importer) isSelected(name string, c *candidate) bool {
	isFrom := func(id string) bool { return slices.Contains(im.From, id) }
	return !slices.ContainsFunc(im.Declared, func(s stack.Skill) bool { return s.Name == name }) &&
		(len(im.From) == 0 || isFrom(c.listedBy.id) ||
			slices.ContainsFunc(c.copies, func(s inventory.Skill) bool { return slices.ContainsFunc(s.Clients, isFrom) }))
}

// propose returns the block for a skill. Its source is the one in another tool's lock if mcpm can use that, and
// otherwise a folder with the installed files.
func (im *importer) propose(name string, c *candidate) (edit.Skill, error) {
	if err := stack.CheckSkillName(name); err != nil {
		return edit.Skill{}, err
	}
	files, err := readCopies(c.copies)
	if err != nil {
		return edit.Skill{}, err
	}
	skill, folders := c.listed, map[string]skills.Files{}
	switch {
	case im.isUsable(skill) && files != nil:
		folders[im.ws.Home.SavedSkillDir(name, files.Contents().Digest())] = files
	case im.isUsable(skill):
	case files == nil:
		return edit.Skill{}, fmt.Errorf("it is not installed, and %s names no source that mcpm can pin", c.listedBy.lock)
	default:
		skill = edit.Skill{Name: name}
		if skill.Source, err = im.folderSource(c.copies, files, folders); err != nil {
			return edit.Skill{}, err
		}
	}
	if skill.Clients, err = im.clientsFor(c); err != nil {
		return edit.Skill{}, err
	}
	maps.Copy(im.proposal.Folders, folders)
	im.describe(skill, c)
	return skill, nil
}

// readCopies returns the files that all of a skill's copies have, or nil if it has no copy.
func readCopies(copies []inventory.Skill) (files skills.Files, err error) {
	for _, s := range copies {
		if s.Resolved == "" {
			return nil, errors.New(s.Path + " is a link that leaves the repository")
		}
		folder, err := skills.ReadFolder(s.Resolved)
		if err != nil {
			return nil, err
		}
		if files != nil && !folder.Holds(files.Contents()) {
			return nil, fmt.Errorf("%s and %s differ; make them equal, or remove one", copies[0].Path, s.Path)
		}
		files = folder.Files(nil)
	}
	if files != nil {
		_, err = files.Check()
	}
	return files, err
}

// checkNoCredential keeps a credential in a personal or untracked skill out of the lock.
func checkNoCredential(files skills.Files) error {
	inspector := inspect.New(inspect.Options{})
	for _, name := range sorted.Keys(files) {
		text, _ := files.Text(name)
		for _, found := range inspector.Definition(frame.NewString(text)).Findings {
			if found.Rule == inspect.CredentialRule {
				return fmt.Errorf("its %s holds what looks like a credential, and the lock is meant to be committed", name)
			}
		}
	}
	return nil
}

// isUsable reports whether a stack can have the source that another tool's lock names.
func (im *importer) isUsable(listed edit.Skill) bool {
	var skill stack.Skill
	if skill.SetSource(listed.Source, listed.Version, listed.Path, supply.SkillChecks, nil) != nil {
		return false
	}
	dir, err := im.ws.Repo.Resolve(filepath.Join(im.ws.Root(), filepath.FromSlash(skill.Dir)))
	return skill.Package != nil || err == nil && disk.Exists(filepath.Join(dir, skills.MainFile))
}

// folderSource returns the relative path of the skill's folder in the repository, for use as its source. For a personal
// skill, it adds a new folder beside the stack to folders.
func (im *importer) folderSource(
	copies []inventory.Skill, files skills.Files, folders map[string]skills.Files,
) (string, error) {
	if err := checkNoCredential(files); err != nil {
		return "", err
	}
	for _, s := range copies {
		if relative, err := filepath.Rel(im.ws.Root(), s.Resolved); err == nil && s.Scope == stack.ScopeProject {
			return strings.Replace("./"+filepath.ToSlash(relative), "./../", "../", 1), nil
		}
	}
	dir, err := im.ws.Repo.Resolve(filepath.Join(im.ws.Root(), "skills", copies[0].Name))
	if err != nil {
		return "", err
	}
	if existing, _ := skills.ReadFolder(dir); disk.Exists(dir) && !existing.Holds(files.Contents()) {
		return "", errors.New(dir + " exists, and holds something else")
	}
	folders[dir] = files
	return "./skills/" + copies[0].Name, nil
}

// readers returns the stack's clients that load one of the copies. Without copies, it returns all that load skills.
func (im *importer) readers(copies []inventory.Skill) (ids []string) {
	for _, declared := range im.Clients {
		client, _ := clients.Lookup(declared.ID)
		loads := func(s inventory.Skill) bool { return slices.Contains(s.Clients, declared.ID) }
		if client.ReadsSkills() && (len(copies) == 0 || slices.ContainsFunc(copies, loads)) {
			ids = append(ids, declared.ID)
		}
	}
	return sorted.Union(ids)
}

// clientsFor returns the clients that get a skill, which are those that load it now.
func (im *importer) clientsFor(c *candidate) ([]string, error) {
	for _, s := range c.copies {
		if im.MayAddClients && im.readers([]inventory.Skill{s}) == nil {
			im.addReader(s)
		}
	}
	// The skill is only in a lock, and the stack has no client that loads skills, so the usual ones are considered.
	if im.MayAddClients && im.readers(nil) == nil {
		im.addReader(inventory.Skill{SkillFolder: inventory.SkillFolder{
			Clients: []string{"claude-code", "codex", "copilot-cli", "cursor", "gemini-cli", "opencode", "vscode"},
			Scope:   map[bool]stack.Scope{false: stack.ScopeProject, true: stack.ScopeUser}[c.listedBy.inHome],
		}})
	}
	if ids := im.readers(c.copies); ids != nil {
		return ids, nil
	}
	return nil, errors.New("no client of the stack loads it; add a client block for one that does, and import again")
}

// addReader adds the installed clients that load a skill. If none is installed, it adds the first of them.
func (im *importer) addReader(s inventory.Skill) {
	ids := slices.DeleteFunc(slices.Clone(s.Clients), func(id string) bool {
		client, _ := clients.Lookup(id)
		return !client.Installed(im.ws.Machine)
	})
	if len(ids) == 0 {
		ids = s.Clients[:1]
	}
	for _, id := range ids {
		added := stack.Client{ID: id, Scope: s.Scope}
		if client, _ := clients.Lookup(id); !client.HasProjectScope() {
			added.Scope = stack.ScopeUser
		}
		im.Clients, im.proposal.Clients = append(slices.Clip(im.Clients), added), append(im.proposal.Clients, added)
	}
}

// describe adds a skill to the summary, with a note if another tool still manages it.
func (im *importer) describe(skill edit.Skill, c *candidate) {
	added := Added{Name: skill.Name, Source: skill.Source}
	for _, s := range c.copies {
		if relative, inside := disk.Within(im.ws.Root(), s.Path); inside {
			s.Path = filepath.ToSlash(relative)
		}
		added.From = append(added.From, s.Path)
	}
	if c.listedBy.id != "" {
		added.From = append(added.From, c.listedBy.lock)
		note := fmt.Sprintf("skill.%s: take it out of %s, so that only mcpm updates it", skill.Name, c.listedBy.lock)
		if skill.Source != c.listed.Source {
			note += "; that lock does not say where it is in its source, so the installed folder is used"
		} else if strings.HasPrefix(skill.Source, stack.GitKind+":") && !git.IsCommit(skill.Version) {
			note += "; that lock has no commit, so mcpm pins the newest of " + cmp.Or(skill.Version, "the default branch")
		}
		im.proposal.Notes = append(im.proposal.Notes, note)
	}
	im.proposal.Skills = append(im.proposal.Skills, added)
}
