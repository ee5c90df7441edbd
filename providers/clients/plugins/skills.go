package plugins

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/providers/clients/tree"
	"mcpm/providers/disk"
	"mcpm/providers/skills"
)

// Skill is a skill that a plugin brings. It is disabled if its plugin is.
type Skill struct {
	// Name is the client's name for the skill, which may start with the plugin's name and a colon.
	Name string
	// Plugin is the client's name for the plugin, and Path is the skill's folder.
	Client, Plugin, Path string
	Disabled             bool
}

// skillRules says how a client finds and names a plugin's skills. Every client looks in the plugin's folder "skills".
type skillRules struct {
	// declaredReplaceDefault is true if the client skips that folder when the manifest's key "skills" names others.
	declaredReplaceDefault bool
	// searchesSubfolders is true if the client also finds the skills that lie deeper, as in skills/GROUP/NAME.
	searchesSubfolders bool
	// acceptsRoot is true if a plugin with no other skill can have a SKILL.md at its top.
	acceptsRoot bool
	// prefixesName is true if the client calls a skill PLUGIN:NAME.
	prefixesName bool
	// namesByFolder is true if NAME is the name of the skill's folder, and not the one in its front matter.
	namesByFolder bool
}

var skillRulesByClient = map[string]skillRules{
	"claude-code": {acceptsRoot: true, prefixesName: true, namesByFolder: true},
	"codex":       {declaredReplaceDefault: true, searchesSubfolders: true, prefixesName: true},
	"copilot-cli": {declaredReplaceDefault: true, searchesSubfolders: true, acceptsRoot: true},
	"gemini-cli":  {},
}

// addSkills adds a plugin's skills. manifest is nil if the plugin has none, or if it cannot declare skills.
func (f *finder) addSkills(p plugin, manifest *tree.Node) {
	rules := skillRulesByClient[f.client.ID]
	searched := slices.Concat(declaredSkillFolders(p.dir, manifest), declaredSkillFolders(p.dir, p.listing))
	if len(searched) == 0 || !rules.declaredReplaceDefault {
		searched = append(searched, filepath.Join(p.dir, "skills"))
	}
	depth := 1
	if rules.searchesSubfolders {
		depth = skills.MaxSearchDepth
	}
	var dirs []string
	visited := map[string]bool{}
	for _, dir := range searched {
		dirs = append(dirs, skillFolders(dir, depth, visited)...)
	}
	if len(dirs) == 0 && rules.acceptsRoot && !p.isSkillFolder {
		dirs = skillFolders(p.dir, 0, visited)
	}
	pluginName, _, _ := strings.Cut(p.id, "@")
	for _, dir := range dirs {
		name := filepath.Base(dir)
		if !rules.namesByFolder || dir == p.dir { // An installed plugin's own folder is named after its version.
			name = cmp.Or(skills.NameIn(dir), name)
		}
		if rules.prefixesName {
			name = cmp.Or(tree.TextOf(manifest, "name"), pluginName) + ":" + name
		}
		f.Skills = append(f.Skills, Skill{Name: name, Client: f.client.ID, Plugin: p.id, Path: dir, Disabled: p.disabled})
	}
}

// declaredSkillFolders returns the folders inside a plugin that a manifest's key "skills" names.
func declaredSkillFolders(pluginDir string, manifest *tree.Node) (dirs []string) {
	for _, item := range oneOrMany(tree.Value(manifest, "skills")) {
		if filepath.IsLocal(item.Text) {
			dirs = append(dirs, filepath.Join(pluginDir, item.Text))
		}
	}
	return dirs
}

// skillFolders returns the folders with a SKILL.md that lie at most depth levels below dir, or dir itself. visited
// holds the resolved folders that were already searched, so that a link cannot make the search loop.
func skillFolders(dir string, depth int, visited map[string]bool) (found []string) {
	resolved, err := disk.Resolve(dir)
	if err != nil || visited[resolved] {
		return nil
	}
	if disk.Exists(filepath.Join(dir, skills.MainFile)) {
		visited[resolved] = true
		return []string{dir}
	}
	if depth == 0 {
		return nil
	}
	visited[resolved] = true
	for _, child := range folders(dir, 1) {
		found = append(found, skillFolders(child, depth-1, visited)...)
	}
	return found
}
