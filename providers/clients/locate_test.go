package clients

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpm/spec/stack"
)

// machineWith returns a machine whose home holds the given files, or folders
// if they end in a slash. In env, ~ stands for that home.
func machineWith(t *testing.T, goos string, env map[string]string, files ...string) Machine {
	t.Helper()
	home := filepath.Join(t.TempDir(), "h[o]me")
	for _, name := range append(files, "/") {
		folder, file := filepath.Split(home + "/" + name)
		if err := os.MkdirAll(folder, 0o700); err != nil {
			t.Fatal(err)
		}
		if file == "" {
			continue
		}
		if err := os.WriteFile(folder+file, []byte(filepath.Join(home, "pointed")+"\n"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return Machine{
		OS: goos, Home: home, Getenv: func(name string) string { return strings.ReplaceAll(env[name], "~", home) },
	}
}

func locateInHome(c *Client, m Machine, scope stack.Scope) string {
	return filepath.ToSlash(strings.TrimPrefix(c.Locate(m, scope, m.Home), m.Home+string(filepath.Separator)))
}

func TestLocate(t *testing.T) {
	const (
		msix      = "AppData/Local/Packages/Claude_abc/LocalCache/Roaming/Claude/"
		extension = ".config/Code/User/globalStorage/saoudrizwan.claude-dev/settings/"
	)
	type env = map[string]string
	for _, c := range []struct {
		client, goos string
		scope        stack.Scope
		env          env
		files        []string
		want         string
	}{
		{
			client: "claude-code", env: env{"CLAUDE_CONFIG_DIR": "~/c"}, files: []string{".claude.json"},
			want: "c/.claude.json",
		},
		{client: "codex", env: env{"CODEX_HOME": "relative"}, want: ".codex/config.toml"},
		{client: "gemini-cli", env: env{"GEMINI_CLI_HOME": "~/g"}, want: "g/.gemini/settings.json"},
		{client: "copilot-cli", env: env{"XDG_CONFIG_HOME": "~/x"}, want: ".copilot/mcp-config.json"},
		{
			client: "opencode", env: env{"XDG_CONFIG_HOME": "~/x"}, files: []string{"x/opencode/"},
			want: "x/opencode/opencode.json",
		},
		{
			client: "opencode", files: []string{".config/opencode/opencode.json", ".config/opencode/opencode.jsonc"},
			want: ".config/opencode/opencode.jsonc",
		},
		{client: "opencode", scope: stack.ScopeProject, files: []string{".opencode/"}, want: "opencode.json"},
		{
			client: "opencode", scope: stack.ScopeProject, files: []string{".opencode/opencode.json"},
			want: ".opencode/opencode.json",
		},
		{client: "copilot-cli", scope: stack.ScopeProject, files: []string{".github/"}, want: ".mcp.json"},
		{client: "copilot-cli", scope: stack.ScopeProject, files: []string{".github/mcp.json"}, want: ".github/mcp.json"},
		{
			client: "claude-desktop", goos: "windows", files: []string{msix, "AppData/Roaming/Claude/"},
			want: msix + "claude_desktop_config.json",
		},
		{
			client: "claude-desktop", goos: "windows", env: env{"APPDATA": "~/r"},
			want: "r/Claude/claude_desktop_config.json",
		},
		{client: "vscode", env: env{"VSCODE_PORTABLE": "~/p", "VSCODE_APPDATA": "~/a"}, want: "p/user-data/User/mcp.json"},
		{client: "vscode", files: []string{".config/Code - Insiders/User/"}, want: ".config/Code - Insiders/User/mcp.json"},
		{client: "windsurf", files: []string{".config/devin/"}, want: ".config/devin/mcp_config.json"},
		{
			client: "windsurf", files: []string{".config/devin/", ".codeium/windsurf/mcp_config.json"},
			want: ".codeium/windsurf/mcp_config.json",
		},
		{client: "cline", files: []string{extension}, want: extension + "cline_mcp_settings.json"},
		{client: "cline", env: env{"CLINE_MCP_SETTINGS_PATH": "~/c.json", "CLINE_DIR": "~/d"}, want: "c.json"},
		{client: "lm-studio", files: []string{".lmstudio-home-pointer"}, want: "pointed/mcp.json"},
		{client: "zed", goos: "darwin", env: env{"XDG_CONFIG_HOME": "~/x"}, want: ".config/zed/settings.json"},
	} {
		client, _ := Lookup(c.client)
		if got := locateInHome(client, machineWith(t, c.goos, c.env, c.files...), c.scope); got != c.want {
			t.Errorf("%s with %v and %v: got %s, want %s", c.client, c.env, c.files, got, c.want)
		}
	}
}

func installedOn(m Machine) []string {
	var ids []string
	for _, c := range All() {
		if c.Installed(m) {
			ids = append(ids, c.ID)
		}
	}
	return ids
}

func TestOneClientsFileMarksOnlyThatClientInstalled(t *testing.T) {
	for _, goos := range []string{"linux", "darwin", "windows"} {
		for _, c := range All() {
			file := locateInHome(c, machineWith(t, goos, nil), stack.ScopeUser)
			if got := installedOn(machineWith(t, goos, nil, file)); !slices.Equal(got, []string{c.ID}) {
				t.Errorf("%s with only %s: installed clients = %v, want only %s", goos, file, got, c.ID)
			}
		}
	}
}

func TestInstalledByProgram(t *testing.T) {
	env := map[string]string{"PATH": "~/bin", "CLINE_MCP_SETTINGS_PATH": "~/bin/cline.json"}
	m := machineWith(t, "windows", env, "bin/codex.cmd", "bin/gemini", "bin/claude.exe/")
	if got := installedOn(m); !slices.Equal(got, []string{"codex"}) {
		t.Errorf("installed clients = %v, want only codex", got)
	}
}

func TestWithholdsEnv(t *testing.T) {
	for _, c := range []struct {
		client *Client
		name   string
		want   bool
	}{
		{&geminiCLI, "github_token", true}, {&geminiCLI, "MCPM_HOME", false},
		{&cline, "MCPM_HOME", true}, {&cline, "PATH", false}, {&codex, "GITHUB_TOKEN", false},
	} {
		if got := c.client.WithholdsEnv(c.name); got != c.want {
			t.Errorf("%s withholds %s: got %t, want %t", c.client.ID, c.name, got, c.want)
		}
	}
}

func TestDescriptorsAreComplete(t *testing.T) {
	if !slices.IsSortedFunc(All(), func(a, b *Client) int { return strings.Compare(a.ID, b.ID) }) {
		t.Error("the clients are not sorted")
	}
	for _, c := range All() {
		for _, scope := range []stack.Scope{stack.ScopeUser, stack.ScopeProject} {
			if c.Title == "" || len(c.Format(scope).Stdio) == 0 || !strings.HasSuffix(c.NextStep(scope), ".") {
				t.Errorf("%s lacks a title, a stdio form or a next step for the %s scope", c.ID, scope)
			}
			want := map[*Client]FileLock{&claudeCode: EmptyFolder, &cline: FolderWithOwner}[c]
			if c == &claudeCode && scope == stack.ScopeProject {
				want = NoLock
			}
			if got := c.Lock(scope); got != want {
				t.Errorf("%s, %s scope: the lock is of kind %d", c.ID, scope, got)
			}
		}
	}
}
