package allowlist

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"mcpm/providers/clients"
	"mcpm/spec/diag"
	"mcpm/spec/remedy"
)

// File describes the administrator's file of one client.
type File struct {
	Client string
	// Linux, MacOS and Windows are the file's paths.
	Linux, MacOS, Windows string
	// Limits says in whole sentences whether a user can get round the list.
	Limits string

	// render returns the file's content for the servers that are to be admitted.
	render func(admitted) ([]byte, error)
}

// Files lists the clients that have an administrator's file.
var Files = []File{
	{
		Client:  "claude-code",
		Linux:   "/etc/claude-code/managed-settings.d/mcpm.json",
		MacOS:   "/Library/Application Support/ClaudeCode/managed-settings.d/mcpm.json",
		Windows: `C:\Program Files\ClaudeCode\managed-settings.d\mcpm.json`,
		Limits: "A user cannot widen it, but can widen the list that enforce writes. " +
			"Settings from the vendor's console or from device management replace it.",
		render: func(all admitted) ([]byte, error) {
			const ignoreUserLists = true
			return renderCommands(all, ignoreUserLists)
		},
	},
	{
		Client:  "codex",
		Linux:   "/etc/codex/requirements.toml",
		MacOS:   "/etc/codex/requirements.toml",
		Windows: `%ProgramData%\OpenAI\Codex\requirements.toml`,
		Limits: "A user cannot widen it. Requirements from the vendor's cloud or from device management replace it. " +
			"A project has no list.",
		render: renderCodex,
	},
	{
		Client:  "copilot-cli",
		Linux:   "/etc/github-copilot/managed-settings.json",
		MacOS:   "/Library/Application Support/GitHubCopilot/managed-settings.json",
		Windows: `%ProgramFiles%\GitHubCopilot\managed-settings.json`,
		Limits: "A user cannot widen it. It counts only if it is root's, no link, and not writable by others. " +
			"Built-in servers are exempt. A project has no list.",
		render: func(all admitted) ([]byte, error) {
			const ignoreUserLists = false
			return renderCommands(all, ignoreUserLists)
		},
	},
	{
		Client:  "gemini-cli",
		Linux:   "/etc/gemini-cli/settings.json",
		MacOS:   "/Library/Application Support/GeminiCli/settings.json",
		Windows: `C:\ProgramData\gemini-cli\settings.json`,
		Limits: "A user can get round it, and round the list that enforce writes: both match only names, and " +
			"--allowed-mcp-server-names replaces them.",
		render: renderGemini,
	},
}

// CommonLimit describes the weakness that every client's list has.
const CommonLimit = "No list compares an entry's environment, so a user can make a listed command run other code. " +
	"Install a machine policy too, since only mcpm pins what a server runs."

// Lookup returns the administrator's file of a client.
func Lookup(id string) (File, error) {
	var ids []string
	for _, file := range Files {
		if file.Client == id {
			return file, nil
		}
		ids = append(ids, file.Client)
	}
	choices := "Choose one of " + strings.Join(ids, ", ")
	if client, known := clients.Lookup(id); known {
		return File{}, remedy.With(fmt.Errorf("%s has no allow-list that mcpm can write", client.Title), "%s", choices)
	}
	return File{}, remedy.With(fmt.Errorf("there is no client %q", id), "%s", diag.DidYouMean(id, ids, choices))
}

func indentedJSON[T any](value T) ([]byte, error) {
	data, err := json.MarshalIndent(value, "", "  ")
	return append(data, '\n'), err
}

// renderCommands writes the format of Claude Code and Copilot. It admits no server by name, since any server could take
// that name. If ignoreUserLists is true, the file also tells the client to ignore the allow-lists in the user's and the
// project's settings.
func renderCommands(all admitted, ignoreUserLists bool) ([]byte, error) {
	type item struct {
		Command []string `json:"serverCommand,omitempty"`
		URL     string   `json:"serverUrl,omitempty"`
	}
	settings := struct {
		OnlyManaged bool   `json:"allowManagedMcpServersOnly,omitempty"`
		Allowed     []item `json:"allowedMcpServers"`
	}{ignoreUserLists, []item{}}
	for _, s := range all.servers {
		if s.entry.URL != "" {
			settings.Allowed = append(settings.Allowed, item{URL: s.entry.URL})
		} else if s.entry.Command != "" {
			settings.Allowed = append(settings.Allowed, item{Command: append([]string{s.entry.Command}, s.entry.Args...)})
		}
		for _, run := range s.runTargets {
			for _, program := range all.programs {
				settings.Allowed = append(settings.Allowed, item{Command: []string{program, "run", run}})
			}
		}
	}
	return indentedJSON(settings)
}

func renderGemini(all admitted) ([]byte, error) {
	var items []clients.Admission
	for _, s := range all.servers {
		items = append(items, clients.Admission{Name: s.name})
	}
	gemini, _ := clients.Lookup("gemini-cli")
	list := gemini.AllowList().Entry(items)
	empty, err := gemini.HookFormat().Parse(nil)
	if err != nil {
		return nil, err
	}
	return empty.Edit([]clients.Edit{{Name: clients.AllowList, Entry: &list}}, clients.EditOptions{})
}

// renderCodex gives each argument a matcher, because Codex ignores the arguments of a plain command. Codex allows one
// command for each server name, so only the likeliest path of mcpm is admitted.
func renderCodex(all admitted) ([]byte, error) {
	text := []byte("[mcp_servers]\n")
	for _, s := range all.servers {
		text = fmt.Appendf(text, "\n[mcp_servers.%s.identity]\n", tomlString(s.name))
		if s.entry.URL != "" {
			text = fmt.Appendf(text, "url = %s\n", tomlString(s.entry.URL))
			continue
		}
		if len(s.runTargets) > 0 {
			s.entry = clients.Entry{Command: all.programs[0], Args: []string{"run", s.runTargets[0]}}
		}
		var matchers []string
		for _, arg := range s.entry.Args {
			matchers = append(matchers, fmt.Sprintf(`{ match = "exact", value = %s }`, tomlString(arg)))
		}
		if len(s.runTargets) > 1 {
			var choices []string
			for _, run := range s.runTargets {
				choices = append(choices, regexp.QuoteMeta(run))
			}
			pattern := "^(?:" + strings.Join(choices, "|") + ")$"
			matchers[1] = fmt.Sprintf(`{ match = "regex", expression = %s }`, tomlString(pattern))
		}
		text = fmt.Appendf(text, "command = { executable = %s, args = [%s] }\n", tomlString(s.entry.Command),
			strings.Join(matchers, ", "))
	}
	return text, nil
}

// tomlString quotes a text. TOML has all of JSON's escapes that Go writes, and also needs one for DEL.
func tomlString(text string) string {
	quoted, _ := json.Marshal(text) // A string always encodes.
	return strings.ReplaceAll(string(quoted), "\x7f", `\u007f`)
}
