package clients

import (
	"path/filepath"
	"slices"
	"strings"

	"mcpm/providers/clients/tree"
	"mcpm/spec/guarding"
	"mcpm/spec/stack"
)

// The functions in this file read the settings in which a client lists the servers that it starts, or does not.

func switchedOff(path, setting string) Obstacle {
	return Obstacle{Kind: SwitchedOff, Path: path, Setting: setting}
}

func hasName(list *tree.Node, name string) bool {
	return slices.ContainsFunc(childrenOf(list), func(item *tree.Node) bool { return item.Text == name })
}

// besideUserFile returns the path of a file in the folder of the client's user file.
func (s *Survey) besideUserFile(c *Client, name string) string {
	return filepath.Join(filepath.Dir(s.locate(c, stack.ScopeUser)), name)
}

// systemFile returns the first of the places that this system has, with a name added.
func (s *Survey) systemFile(folders []place, name string) string {
	return filepath.Join(choose(folders, s.machine.resolve), name)
}

func claudeLists(s *Survey, e Placed) Obstacle {
	exclusive := s.systemFile(claudeSystem, "managed-mcp.json")
	servers := s.setting(exclusive, "mcpServers")
	if servers != nil && !startsTheSame(mcpJSON.read(get(servers, e.Name)), e.Entry) {
		return switchedOff(exclusive, "mcpServers")
	}
	keys := []string{"disabledMcpServers"}
	if e.Scope == stack.ScopeProject {
		keys = append(keys, "disabledMcpjsonServers")
	}
	userFile := s.locate(e.Client, stack.ScopeUser)
	for _, project := range s.projectsIn(userFile, "projects") {
		for _, key := range keys {
			if hasName(get(project, key), e.Name) {
				return switchedOff(userFile, key)
			}
		}
	}
	files := []string{
		s.systemFile(claudeSystem, "managed-settings.json"),
		filepath.Join(s.root, ".claude", "settings.local.json"),
		e.Client.LocateHooks(s.machine, stack.ScopeProject, s.root),
		e.Client.LocateHooks(s.machine, stack.ScopeUser, s.root),
	}
	for _, file := range files {
		if e.Scope == stack.ScopeProject && hasName(get(s.setting(file, ""), "disabledMcpjsonServers"), e.Name) {
			return switchedOff(file, "disabledMcpjsonServers")
		}
	}
	return s.allowedAndDenied(files, e)
}

// allowedAndDenied applies the two lists of Claude Code and Copilot. The first file is the administrator's.
func (s *Survey) allowedAndDenied(files []string, e Placed) Obstacle {
	var allowed []*tree.Node
	var allowFile string
	onlyManaged := textOf(s.setting(files[0], ""), "allowManagedMcpServersOnly") == "true"
	for i, file := range files {
		settings := s.setting(file, "")
		if slices.ContainsFunc(membersOf(settings, "deniedMcpServers"), e.matches) {
			return switchedOff(file, "deniedMcpServers")
		}
		if list := get(settings, "allowedMcpServers"); list != nil && (i == 0 || !onlyManaged) {
			allowed, allowFile = append(allowed, list.Children...), file
		}
	}
	// Once the list names a command, a name no longer admits a server that is one. The same holds for URLs.
	precise := "serverCommand"
	if e.Entry.URL != "" {
		precise = "serverUrl"
	}
	isPrecise := func(item *tree.Node) bool { return get(item, precise) != nil }
	namesCount := !slices.ContainsFunc(allowed, isPrecise)
	admits := func(item *tree.Node) bool { return e.matches(item) && (namesCount || isPrecise(item)) }
	if allowFile != "" && !slices.ContainsFunc(allowed, admits) {
		return switchedOff(allowFile, "allowedMcpServers")
	}
	return Obstacle{}
}

func (e Placed) matches(item *tree.Node) bool {
	if pattern := textOf(item, "serverUrl"); pattern != "" {
		patterns := guarding.Patterns{pattern}
		if strings.Count(pattern, "/") < 3 {
			patterns = append(patterns, pattern+"/*") // No path means any path.
		}
		return e.Entry.URL != "" && patterns.Match(e.Entry.URL)
	}
	command := new(reader).stringList(get(item, "serverCommand"))
	return textOf(item, "serverName") == e.Name ||
		slices.Equal(command, append([]string{e.Entry.Command}, e.Entry.Args...))
}

func copilotLists(s *Survey, e Placed) Obstacle {
	if file := s.besideUserFile(e.Client, "settings.json"); hasName(s.setting(file, "disabledMcpServers"), e.Name) {
		return switchedOff(file, "disabledMcpServers")
	}
	return s.allowedAndDenied([]string{s.systemFile(copilotSystem, "managed-settings.json")}, e)
}

func codexLists(s *Survey, e Placed) Obstacle {
	file := s.systemFile(codexSystem, "requirements.toml")
	if servers := s.setting(file, "mcp_servers"); servers != nil && get(servers, e.Name) == nil {
		return switchedOff(file, "mcp_servers")
	}
	return Obstacle{}
}

func geminiLists(s *Survey, e Placed) Obstacle {
	switches := s.besideUserFile(e.Client, "mcp-server-enablement.json")
	for _, server := range childrenOf(s.setting(switches, "")) {
		if strings.EqualFold(server.Key, e.Name) && textOf(server, "enabled") == "false" {
			return switchedOff(switches, "enabled")
		}
	}
	for _, file := range []string{
		choose(geminiSystem, s.machine.resolve),
		s.locate(e.Client, stack.ScopeProject),
		s.locate(e.Client, stack.ScopeUser),
	} {
		lists := s.setting(file, "mcp")
		if hasName(get(lists, "excluded"), e.Name) {
			return switchedOff(file, "mcp.excluded")
		}
		if allowed := get(lists, "allowed"); len(childrenOf(allowed)) > 0 && !hasName(allowed, e.Name) {
			return switchedOff(file, "mcp.allowed")
		}
	}
	return Obstacle{}
}
