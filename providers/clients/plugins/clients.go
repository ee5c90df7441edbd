package plugins

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/providers/clients"
	"mcpm/providers/clients/tree"
	"mcpm/providers/disk"
	"mcpm/providers/repo"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

const claudeManifest = ".claude-plugin/plugin.json"

// finders holds a function for each client that has plugins.
var finders = map[string]func(*finder){
	"claude-code": (*finder).claudeCode, "claude-desktop": (*finder).claudeDesktop, "codex": (*finder).codex,
	"copilot-cli": (*finder).copilot, "gemini-cli": (*finder).gemini,
}

// userDir returns the folder of the client's user file.
func (f *finder) userDir() string {
	return filepath.Dir(f.client.Locate(f.machine, stack.ScopeUser, f.root))
}

// isSwitchedOff reports whether the first of the settings that mentions a plugin switches it off.
func isSwitchedOff(id string, settings ...*tree.Node) bool {
	for _, file := range settings {
		if state := tree.TextOf(tree.Value(file, "enabledPlugins"), id); state != "" {
			return state == "false"
		}
	}
	return false
}

// marketplaceID returns NAME@MARKETPLACE for the folder MARKETPLACE/NAME.
func marketplaceID(dir string) string {
	return filepath.Base(dir) + "@" + filepath.Base(filepath.Dir(dir))
}

// claudeCode finds the plugins in Claude Code's list of installs. It does not search the cache, which also holds old
// versions.
func (f *finder) claudeCode() {
	home := filepath.Dir(f.client.LocateHooks(f.machine, stack.ScopeUser, f.root))
	settings := []*tree.Node{
		f.read(f.root, ".claude", "settings.local.json"), f.read(f.root, ".claude", "settings.json"),
		f.read(home, "settings.json"),
	}
	dir := cmp.Or(f.machine.Getenv("CLAUDE_CODE_PLUGIN_CACHE_DIR"), filepath.Join(home, "plugins"))
	marketplaces := f.claudeMarketplaces(dir)
	for _, listed := range tree.ChildrenOf(tree.Value(f.read(dir, "installed_plugins.json"), "plugins")) {
		installs, seen := listed.Children, map[string]bool{}
		if listed.Kind == tree.Map { // The first version of that file had one install for each plugin.
			installs = []*tree.Node{listed}
		}
		for _, install := range installs {
			path, project := tree.TextOf(install, "installPath"), tree.TextOf(install, "projectPath")
			_, isThisProject := disk.Within(project, f.root)
			if appliesHere := project == "" || isThisProject; appliesHere && path != "" && !seen[path] {
				seen[path] = true
				installed := plugin{id: listed.Key, dir: path, disabled: isSwitchedOff(listed.Key, settings...)}
				f.addPlugin(withListing(installed, marketplaces), claudeManifest)
			}
		}
	}
	// A skill's folder is a plugin too if it has a manifest.
	for _, skill := range sorted.Union(folders(filepath.Join(home, "skills"), 1),
		folders(filepath.Join(f.root, ".claude", "skills"), 1)) {
		if id := filepath.Base(skill) + "@skills-dir"; disk.Exists(filepath.Join(skill, claudeManifest)) {
			f.addPlugin(plugin{id: id, dir: skill, disabled: isSwitchedOff(id, settings...), isSkillFolder: true},
				claudeManifest)
		}
	}
}

// claudeMarketplaces returns what Claude Code's marketplaces say about their plugins, by the plugin's id. A plugin's
// dir is set only for a local marketplace, whose plugins are loaded from its folder and not from their installed
// copies.
func (f *finder) claudeMarketplaces(pluginsDir string) map[string]plugin {
	plugins := map[string]plugin{}
	for _, marketplace := range tree.ChildrenOf(f.read(pluginsDir, "known_marketplaces.json")) {
		location := tree.TextOf(marketplace, "installLocation")
		if !filepath.IsAbs(location) {
			continue
		}
		catalog := filepath.Join(location, ".claude-plugin", "marketplace.json")
		isLocal := tree.TextOf(tree.Value(marketplace, "source"), "source") == "directory"
		for _, listing := range tree.MembersOf(f.read(catalog), "plugins") {
			listed := plugin{listing: listing, listingPath: catalog}
			if source := tree.TextOf(listing, "source"); isLocal && filepath.IsLocal(source) {
				listed.dir = filepath.Join(location, source)
			}
			plugins[tree.TextOf(listing, "name")+"@"+marketplace.Key] = listed
		}
	}
	return plugins
}

// withListing adds what a plugin's marketplace says about it.
func withListing(installed plugin, marketplaces map[string]plugin) plugin {
	listed := marketplaces[installed.id]
	installed.listing, installed.listingPath = listed.listing, listed.listingPath
	installed.dir = cmp.Or(listed.dir, installed.dir)
	return installed
}

// codex finds the plugins in Codex's cache. A plugin is on if the settings list it without enabled = false.
func (f *finder) codex() {
	settings := f.codexSettings()
	for _, versionDir := range folders(filepath.Join(f.userDir(), "plugins", "cache"), 3) {
		id := marketplaceID(filepath.Dir(versionDir))
		var tables []*tree.Node
		for _, file := range settings {
			if table := tree.Value(tree.Value(file, "plugins"), id); table != nil {
				tables = append(tables, table)
			}
		}
		disabled := len(tables) == 0 || codexDisables(tables)
		found := plugin{id: id, dir: versionDir, disabled: disabled, skipsDefaultFile: true}
		first := len(f.Servers)
		f.addPlugin(found, ".codex-plugin/plugin.json", claudeManifest)
		for i := first; i < len(f.Servers); i++ {
			server := &f.Servers[i]
			server.Disabled = server.Disabled || codexDisables(tables, "mcp_servers", server.Name)
		}
	}
}

// codexSettings returns the settings that Codex reads here, the strongest first. It reads a project's only if the user
// trusts the project.
func (f *finder) codexSettings() []*tree.Node {
	user := f.read(f.client.Locate(f.machine, stack.ScopeUser, f.root))
	isTrusted := func(dir string) bool {
		return tree.TextOf(tree.Value(tree.Value(user, "projects"), dir), "trust_level") == "trusted"
	}
	if isTrusted(f.root) || isTrusted(repo.Enclosing(f.root).Top) {
		return []*tree.Node{f.read(f.client.Locate(f.machine, stack.ScopeProject, f.root)), user}
	}
	return []*tree.Node{user}
}

// codexDisables reports whether the first of the tables that sets enabled below the given keys sets it to false.
func codexDisables(tables []*tree.Node, keys ...string) bool {
	for _, table := range tables {
		for _, key := range keys {
			table = tree.Value(table, key)
		}
		if enabled := tree.TextOf(table, "enabled"); enabled != "" {
			return enabled == "false"
		}
	}
	return false
}

// copilot finds the plugins that Copilot CLI has installed, and those that it has enabled in a local marketplace.
func (f *finder) copilot() {
	settings := f.read(f.userDir(), "settings.json")
	add := func(id, dir string) {
		f.addPlugin(plugin{id: id, dir: dir, disabled: isSwitchedOff(id, settings), overrides: true},
			"plugin.json", ".github/plugin/plugin.json", claudeManifest)
	}
	for _, dir := range folders(filepath.Join(f.userDir(), "installed-plugins"), 2) {
		add(marketplaceID(dir), dir)
	}
	// The plugins of a local marketplace are loaded from the marketplace's folder, and are not copied.
	for _, marketplace := range tree.ChildrenOf(tree.Value(settings, "extraKnownMarketplaces")) {
		dir := tree.TextOf(tree.Value(marketplace, "source"), "path")
		if !filepath.IsAbs(dir) {
			continue
		}
		catalog := cmp.Or(f.read(dir, "marketplace.json"), f.read(dir, ".github", "plugin", "marketplace.json"),
			f.read(dir, ".claude-plugin", "marketplace.json"))
		for _, listed := range tree.MembersOf(catalog, "plugins") {
			id, source := tree.TextOf(listed, "name")+"@"+marketplace.Key, tree.TextOf(listed, "source")
			if source != "" && tree.Value(tree.Value(settings, "enabledPlugins"), id) != nil {
				add(id, filepath.Join(dir, source))
			}
		}
	}
}

// gemini finds the extensions of Gemini CLI. A linked extension stays in the folder that its install record names.
func (f *finder) gemini() {
	extensions := filepath.Join(f.userDir(), "extensions")
	enablement := f.read(extensions, "extension-enablement.json")
	for _, dir := range folders(extensions, 1) {
		if install := f.read(dir, ".gemini-extension-install.json"); tree.TextOf(install, "type") == "link" {
			dir = tree.TextOf(install, "source")
		}
		path := filepath.Join(dir, "gemini-extension.json")
		manifest := f.read(path)
		id := cmp.Or(tree.TextOf(manifest, "name"), filepath.Base(dir))
		disabled := geminiDisables(tree.MembersOf(tree.Value(enablement, id), "overrides"), f.root)
		if manifest != nil {
			extension := plugin{id: id, dir: dir, disabled: disabled}
			f.addServerMap(extension, path, tree.Value(manifest, "mcpServers"))
			f.addSkills(extension, nil)
		}
	}
}

// geminiDisables reports whether the last rule that covers root disables an extension.
// A rule is a path, with "!" before it to disable and "*" after it to cover subfolders.
func geminiDisables(rules []*tree.Node, root string) bool {
	for _, rule := range slices.Backward(rules) {
		path, disables := strings.CutPrefix(rule.Text, "!")
		path, coversSubfolders := strings.CutSuffix(path, "*")
		path, folder := betweenSlashes(path), betweenSlashes(filepath.ToSlash(root))
		if path == folder || coversSubfolders && strings.HasPrefix(folder, path) {
			return disables
		}
	}
	return false
}

// betweenSlashes makes a path start and end with one slash, so that a prefix matches only whole names.
func betweenSlashes(path string) string {
	return strings.TrimSuffix("/"+strings.Trim(path, "/"), "/") + "/"
}

// claudeDesktop lists the bundles that the app has unpacked.
func (f *finder) claudeDesktop() {
	for _, dir := range folders(filepath.Join(f.userDir(), "Claude Extensions"), 1) {
		id, path := filepath.Base(dir), filepath.Join(dir, "manifest.json")
		manifest, settings := f.read(path), f.read(f.userDir(), "Claude Extensions Settings", id+".json")
		if config := tree.Value(tree.Value(manifest, "server"), "mcp_config"); manifest != nil {
			f.addServer(plugin{id: id, disabled: tree.TextOf(settings, "isEnabled") == "false"}, path,
				clients.Listed{Name: cmp.Or(tree.TextOf(manifest, "name"), id), Entry: serverFormat.Read(config)})
		}
	}
}
