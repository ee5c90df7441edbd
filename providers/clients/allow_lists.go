package clients

import (
	"path/filepath"
	"slices"
	"strings"

	"mcpm/providers/clients/configfile"
	"mcpm/providers/clients/tree"
	"mcpm/spec/guarding"
	"mcpm/spec/stack"
)

// The functions in this file read the allow lists and deny lists in the clients' settings.

// AllowList describes the setting with which a project lists the only servers that the client may start. It returns nil
// if the client has none. The setting is in the same file as the client's hooks.
func (c *Client) AllowList() *configfile.AllowListDialect {
	if c.hooks.format == nil {
		return nil
	}
	return c.hooks.format.AllowList
}

// Unlisted reports whether an allow-list keeps the client from starting an entry. Call it only for a client whose
// [Client.AllowList] is not nil.
func (s *SettingsReader) Unlisted(e PlacedEntry) bool {
	return strings.HasSuffix(e.Client.loadRules.checkSettings(s, e).Setting, e.Client.AllowList().Key)
}

func switchedOff(path, setting string) Obstacle {
	return Obstacle{Kind: SwitchedOff, Path: path, Setting: setting}
}

func hasName(list *tree.Node, name string) bool {
	return slices.ContainsFunc(tree.ChildrenOf(list), func(item *tree.Node) bool { return item.Text == name })
}

// besideUserFile returns the path of a file in the folder of the client's user file.
func (s *SettingsReader) besideUserFile(c *Client, name string) string {
	return filepath.Join(filepath.Dir(s.locate(c, stack.ScopeUser)), name)
}

// systemFile returns the path of the named file in whichever of the folders applies to this machine.
func (s *SettingsReader) systemFile(folders []location, name string) string {
	return filepath.Join(choosePath(folders, s.machine.resolve), name)
}

// checkClaudeSettings returns the setting that keeps Claude Code from starting the entry, or the zero value. The
// similar functions below do the same for other clients.
func checkClaudeSettings(s *SettingsReader, e PlacedEntry) Obstacle {
	// If the administrator's file lists servers, Claude Code starts only those.
	managedFile := s.systemFile(claudeAdminDirs, "managed-mcp.json")
	servers := s.setting(managedFile, "mcpServers")
	if servers != nil && !startsSameServer(mcpJSON.Read(tree.Value(servers, e.Name)), e.Entry) {
		return switchedOff(managedFile, "mcpServers")
	}
	keys := []string{"disabledMcpServers"}
	if e.Scope == stack.ScopeProject {
		keys = append(keys, "disabledMcpjsonServers")
	}
	userFile := s.locate(e.Client, stack.ScopeUser)
	for _, project := range s.projectsIn(userFile, "projects") {
		for _, key := range keys {
			if hasName(tree.Value(project, key), e.Name) {
				return switchedOff(userFile, key)
			}
		}
	}
	files := s.claudeSettingsFiles(e.Client)
	for _, file := range files {
		if e.Scope == stack.ScopeProject && hasName(tree.Value(s.setting(file, ""), "disabledMcpjsonServers"), e.Name) {
			return switchedOff(file, "disabledMcpjsonServers")
		}
	}
	dropIns, _ := filepath.Glob(s.systemFile(claudeAdminDirs, "managed-settings.d/*.json")) // The pattern is valid.
	adminFiles, otherFiles := slices.Concat(dropIns, files[:1]), files[1:]
	return s.checkAllowAndDenyLists(adminFiles, otherFiles, e)
}

// checkAllowAndDenyLists applies the allowedMcpServers and deniedMcpServers settings of Claude Code and Copilot. A deny
// list in any file stops the entry. The allow-lists of all files are joined, unless an administrator's file says that
// only the administrator's lists count.
func (s *SettingsReader) checkAllowAndDenyLists(adminFiles, otherFiles []string, e PlacedEntry) Obstacle {
	var allowed []*tree.Node
	var allowFile string
	onlyManaged := slices.ContainsFunc(adminFiles, func(file string) bool {
		return tree.TextOf(s.setting(file, ""), "allowManagedMcpServersOnly") == "true"
	})
	for i, file := range slices.Concat(adminFiles, otherFiles) {
		settings := s.setting(file, "")
		if slices.ContainsFunc(tree.MembersOf(settings, "deniedMcpServers"), e.matches) {
			return switchedOff(file, "deniedMcpServers")
		}
		if list := tree.Value(settings, "allowedMcpServers"); list != nil && (i < len(adminFiles) || !onlyManaged) {
			allowed, allowFile = append(allowed, list.Children...), file
		}
	}
	// Once the list has any item with a command, items with only a name no longer allow command servers. The same
	// rule applies to URLs.
	preciseKey := "serverCommand"
	if e.Entry.URL != "" {
		preciseKey = "serverUrl"
	}
	isPrecise := func(item *tree.Node) bool { return tree.Value(item, preciseKey) != nil }
	allowsByName := !slices.ContainsFunc(allowed, isPrecise)
	admits := func(item *tree.Node) bool { return e.matches(item) && (allowsByName || isPrecise(item)) }
	if allowFile != "" && !slices.ContainsFunc(allowed, admits) {
		return switchedOff(allowFile, "allowedMcpServers")
	}
	return Obstacle{}
}

// matches reports whether an item of an allow list or a deny list matches the entry, by URL, name or command.
func (e PlacedEntry) matches(item *tree.Node) bool {
	if pattern := tree.TextOf(item, "serverUrl"); pattern != "" {
		patterns := guarding.Patterns{pattern}
		if strings.Count(pattern, "/") < 3 {
			patterns = append(patterns, pattern+"/*") // A pattern without a path matches every path.
		}
		return e.Entry.URL != "" && patterns.Match(e.Entry.URL)
	}
	command := configfile.Strings(tree.Value(item, "serverCommand"))
	return tree.TextOf(item, "serverName") == e.Name ||
		slices.Equal(command, append([]string{e.Entry.Command}, e.Entry.Args...))
}

func checkCopilotSettings(s *SettingsReader, e PlacedEntry) Obstacle {
	if file := s.besideUserFile(e.Client, "settings.json"); hasName(s.setting(file, "disabledMcpServers"), e.Name) {
		return switchedOff(file, "disabledMcpServers")
	}
	return s.checkAllowAndDenyLists([]string{s.systemFile(copilotAdminDirs, "managed-settings.json")}, nil, e)
}

func checkCodexSettings(s *SettingsReader, e PlacedEntry) Obstacle {
	file := s.systemFile(codexAdminDirs, "requirements.toml")
	if servers := s.setting(file, "mcp_servers"); servers != nil && tree.Value(servers, e.Name) == nil {
		return switchedOff(file, "mcp_servers")
	}
	return Obstacle{}
}

func checkGeminiSettings(s *SettingsReader, e PlacedEntry) Obstacle {
	enablementFile := s.besideUserFile(e.Client, "mcp-server-enablement.json")
	for _, server := range tree.ChildrenOf(s.setting(enablementFile, "")) {
		if strings.EqualFold(server.Key, e.Name) && tree.TextOf(server, "enabled") == "false" {
			return switchedOff(enablementFile, "enabled")
		}
	}
	for _, file := range s.geminiSettingsFiles(e.Client) {
		setting := s.setting(file, "mcp")
		if hasName(tree.Value(setting, "excluded"), e.Name) {
			return switchedOff(file, "mcp.excluded")
		}
		if allowed := tree.Value(setting, "allowed"); len(tree.ChildrenOf(allowed)) > 0 && !hasName(allowed, e.Name) {
			return switchedOff(file, "mcp.allowed")
		}
	}
	return Obstacle{}
}

// claudeSettingsFiles returns Claude Code's settings files, highest precedence first. The first is the administrator's.
func (s *SettingsReader) claudeSettingsFiles(c *Client) []string {
	return []string{
		s.systemFile(claudeAdminDirs, "managed-settings.json"),
		filepath.Join(s.root, ".claude", "settings.local.json"),
		c.LocateHooks(s.machine, stack.ScopeProject, s.root),
		c.LocateHooks(s.machine, stack.ScopeUser, s.root),
	}
}

// geminiSettingsFiles returns Gemini CLI's settings files, highest precedence first.
func (s *SettingsReader) geminiSettingsFiles(c *Client) []string {
	return []string{
		choosePath(geminiAdminFiles, s.machine.resolve), s.locate(c, stack.ScopeProject), s.locate(c, stack.ScopeUser),
	}
}
