package testscripts

import (
	"cmp"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"mcpm/providers/disk"
	"mcpm/testscripts/scratch"
)

// adoption is a test case: one entry in a client's file, and the expected result of importing it.
type adoption struct {
	// The default client is Claude Code, and the default name is "s". The entry is JSON, or TOML for Codex.
	client, name, entry string
	// personal puts the entry into the user-scope file, and starts the server in another project.
	personal bool
	// files are created as executables below the home folder. The word PRIVATE in them becomes a second registry's
	// URL.
	files map[string]string
	// env is the environment of the client and of import. If laterEnv is set, the original and adopted entries are
	// compared again with those variables added.
	env, laterEnv []string
	// inStack must appear in the stack, and inOutput in import's output. If inStack is empty, import must not adopt
	// the entry.
	inStack, inOutput string
	// hidden lists credentials that must not be in any file of the project afterwards.
	hidden []string
	// withheld lists variables that become the sources of secrets. The adopted server must not inherit them.
	withheld []string
}

const (
	fakeHex   = "0a1b2c3d4e5f60718293a4b5c6d7e8f9"
	asCommand = `command = ["npx"]`
	asSource  = `source = "npm:some-tool"`
	plainNPX  = `{"command": "npx", "args": ["-y", "some-tool"]}`
)

func withEnv(env string) string { return `{"command": "node", "args": ["s.js"], "env": ` + env + `}` }

var adoptions = map[string]adoption{
	"a package, with the arguments that npx passed": {
		entry:   `{"command": "npx", "args": ["-y", "some-tool", "--", "run", "-y", ".", "~/notes", "", "$5 or 50%{"]}`,
		inStack: asSource,
	},
	"a package behind npm exec": {
		entry: `{"command": "npm", "args": ["exec", "--yes", "some-tool", "a", "--", "--flag"]}`, inStack: asSource,
	},
	"a program of the project's": {
		entry: plainNPX, files: map[string]string{"project/node_modules/.bin/some-tool": scratch.RecordingServer("local")},
		inStack: asCommand, inOutput: "npx starts the copy in node_modules",
	},
	"a package that starts the project's programs": {
		entry: plainNPX, inStack: asSource,
		files: map[string]string{
			"project/node_modules/.bin/projtool": "", "node_modules/.bin/projtool": "", "tools/projtool": "",
		},
	},
	"a package that starts them with a PATH of its own": {
		entry: `{"command": "npx", "args": ["-y", "some-tool"], "env": {"PATH": "BIN:HOME/tools"}}`, inStack: asSource,
		files: map[string]string{"project/node_modules/.bin/projtool": "", "tools/projtool": ""},
	},
	"a program that is installed globally": {
		entry: plainNPX, files: map[string]string{"global/bin/some-tool": scratch.RecordingServer("global")},
		env: []string{"npm_config_prefix=HOME/global"}, inStack: asCommand, inOutput: "installed in ~/global",
	},
	"the project's registry": {
		entry: plainNPX, files: map[string]string{"project/.npmrc": "registry=PRIVATE/", "project/package.json": "{}"},
		inStack: asCommand, inOutput: ".npmrc chooses its registry",
	},
	"state beside the code": {
		entry: `{"command": "npx", "args": ["-y", "some-tool", "--save-beside-code"]}`, inStack: asCommand,
		inOutput: "beside its code",
	},
	"an install script": {
		entry: `{"command": "npx", "args": ["-y", "built-tool"]}`, inStack: asCommand,
		inOutput: "built-tool has an install script",
	},
	"a wrapper that starts npx": {
		entry:   `{"command": "npx", "args": ["-y", "with-env", "npx", "-y", "some-tool"]}`,
		inStack: `source = "npm:with-env"`, inOutput: "only npm:with-env is pinned",
	},
	"a wheel": {
		entry: `{"command": "uv", "args": ["tool", "run", "some-tool", "--", "a"]}`, inStack: `source = "pypi:some-tool"`,
	},
	"a wheel with state beside its code": {
		entry:   `{"command": "uv", "args": ["tool", "run", "some-tool", "--save-beside-code"]}`,
		inStack: `command = ["uv"]`, inOutput: "beside its code",
	},
	"an entry name that is not a valid block name": {
		name: "Prod_DB", entry: withEnv(`{}`), inStack: `entry_name = "Prod_DB"`,
	},
	"settings": {
		entry:    withEnv(`{"SHOWN": "${SHOWN}", "X": "${X:-}", "MODE": "${MODE:-write}", "API_TOKEN": "${API_TOKEN:-}"}`),
		env:      []string{"SHOWN=eu-west-1", "AWS_PROFILE=work"},
		laterEnv: []string{"X=1", "MODE=readonly", "API_TOKEN=" + fakeHex},
		inStack:  `pass_env = ["API_TOKEN", "MODE", "SHOWN", "X"]`,
	},
	"a setting under another name": {
		entry: withEnv(`{"SHOWN": "${REGION}"}`), env: []string{"REGION=eu-west-1"}, inOutput: "the setting REGION",
	},
	"credentials from variables": {
		entry: `{"command": "node", "args": ["s.js", "--key=${A_KEY}"],
			"env": {"B_TOKEN": "${B_TOKEN}", "C_TOKEN": "${OTHER}"}}`,
		env:      []string{"A_KEY=a" + fakeHex, "B_TOKEN=b" + fakeHex, "OTHER=c" + fakeHex},
		inStack:  "B_TOKEN = secret.b_token",
		withheld: []string{"A_KEY", "OTHER"},
	},
	"a credential that the server inherits from the client": {
		name: "acme", entry: withEnv(`{}`), env: []string{"ACME_TOKEN=" + fakeHex}, inStack: `pass_env = ["ACME_TOKEN"]`,
	},
	"keys and passwords": {
		entry: `{"command": "node", "args": ["s.js", "napi_` + fakeHex +
			`", "3f786850e387550fdab836ed7e6dc881de23001b", "-u", "root", "-p", "hunter1"],
			"env": {"JIRA_PAT": "hunter2", "DB_PASSWORD": "$hunter5", "NEO4J_AUTH": "neo4j/hunter3",
			"ORACLE_CONN": "scott/hunter4@db:1521/x"}}`,
		inStack: `"3f786850e387550fdab836ed7e6dc881de23001b"`, hidden: []string{fakeHex, "hunter"},
	},
	"credentials in a file that git does not track yet": {
		entry: `{"command": "node", "args": ["s.js", "start", "dapi` + fakeHex + `", "-u", "bob:hunter"],
			"env": {"DB_PASSWORD_PROD": "hunter-of-horses", "ETH_PK": "0x` + fakeHex + fakeHex + `"}}`,
		inStack: "ETH_PK = secret.eth_pk", hidden: []string{fakeHex, "hunter"},
	},
	"a possible credential, which the server shows": {
		entry: withEnv(`{"SHOWN": "` + fakeHex + `"}`), inStack: `secret "shown" { redact = false }`,
		hidden: []string{fakeHex},
	},
	"settings with a credential's word": {
		entry:   withEnv(`{"CACHE_KEY": "myapp-production-v2", "MAX_TOKEN": "10000000", "SHOWN": "myapp-production-v2"}`),
		env:     []string{"GOOGLE_APPLICATION_CREDENTIALS=/no/k.json", "GIT_SSL_KEY=/k", "HF_HUB_DISABLE_IMPLICIT_TOKEN=1"},
		inStack: `CACHE_KEY = "myapp-production-v2" MAX_TOKEN = "10000000"`,
	},
	"a credential named with the vendor's abbreviation": {
		name: "github", entry: withEnv(`{}`), env: []string{"GH_TOKEN=" + fakeHex}, inStack: `pass_env = ["GH_TOKEN"]`,
	},
	"a package that finds modules elsewhere": {
		entry: plainNPX, env: []string{"NODE_PATH=HOME/lib"}, inStack: `pass_env = ["NODE_PATH"]`,
	},
	"a file that git ignores": {
		entry: withEnv(`{"UNLOCK": "hunter22"}`), files: map[string]string{"project/.gitignore": ".mcp.json"},
		inStack: "secret.unlock", inOutput: "git ignores .mcp.json", hidden: []string{"hunter"},
	},
	"a password that is a common word": {
		entry:   withEnv(`{"DATABASE_URL": "postgresql://postgres:postgres@localhost/app", "SHOWN": "postgres"}`),
		inStack: `"postgresql://postgres:${secret.s_password}@localhost/app"`,
	},
	"references that Claude Code leaves alone": {
		entry: `{"command": "node", "args": ["s.js", "$HOME", "${env:A}", "Auth:${OWN}"], "env": {"OWN": "x"}, "cwd": "/"}`,
		env:   []string{"A=1"}, inStack: `"$HOME"`, inOutput: "does not read cwd",
	},
	"a shell's line": {
		entry:   `{"command": "sh", "args": ["-c", "exec node s.js \"$A_TOKEN\" $HOME"]}`,
		env:     []string{"A_TOKEN=" + fakeHex},
		inStack: `pass_env = ["A_TOKEN"]`,
	},
	"a program on the entry's own PATH": {
		entry: `{"command": "node", "env": {"PATH": "HOME/own:BIN"}}`, inStack: `"${path.home}/own/node"`,
		files: map[string]string{"own/node": "#!/bin/sh\nexec BIN/node s.js own"},
	},
	"Cursor's references and keys": {
		client: "cursor",
		entry: `{"command": "node", "args": ["${workspaceFolder}/s.js", "${userHome}"],
			"env": {"A": "${env:A}"}, "disabledTools": ["write"]}`,
		inStack: `["${path.root}/s.js", path.home]`, laterEnv: []string{"A=1"},
	},
	"a working folder": {
		client: "vscode", entry: `{"command": "./run", "cwd": "${workspaceFolder}/sub"}`,
		files: map[string]string{"project/sub/run": scratch.RecordingServer("sub")}, inStack: `"${path.root}/sub/run"`,
	},
	"the client's own sandbox": {
		client: "vscode", entry: `{"command": "node", "args": ["s.js"], "sandboxEnabled": true}`,
		inOutput: "sandboxEnabled",
	},
	"a token that Gemini CLI withholds": {
		client: "gemini-cli",
		entry:  `{"command": "node", "args": ["s.js"], "env": {"A_TOKEN": "$A_TOKEN"}, "excludeTools": ["write"]}`,
		env:    []string{"A_TOKEN=" + fakeHex}, inStack: `pass_env = ["A_TOKEN"]`,
	},
	"Codex's variables and keys": {
		client: "codex",
		entry:  "command = 'node'\nargs = ['s.js', '${A}']\nenv_vars = ['A', 'UNSET']\ndisabled_tools = ['write']",
		env:    []string{"A=1", "B=2"}, inStack: `pass_env = ["A", "UNSET"]`, inOutput: "Codex does not fill in",
	},
	"OpenCode's references": {
		client: "opencode",
		entry:  `{"type": "local", "command": ["node", "s.js"], "environment": {"A": "{env:A}"}, "timeout": 9000}`,
		env:    []string{"A=1"}, inStack: `pass_env = ["A"]`,
	},
	"a personal server": {
		personal: true, entry: withEnv(`{"UNLOCK": "hunter22", "SHOWN": "debug"}`), inStack: "cwd = path.project",
		hidden: []string{"hunter"},
	},
	"a personal server that follows the open project": {
		client: "cursor", personal: true, entry: `{"command": "npx", "args": ["-y", "some-tool", "${workspaceFolder}"]}`,
		inStack: "args = [path.project]",
	},
}

// write puts the entry into its client's file, and returns that file's name.
func (a adoption) write(m *scratch.Machine, fillIn *strings.Replacer) string {
	file := map[string]string{
		"claude-code": ".mcp.json", "cursor": ".cursor/mcp.json", "vscode": ".vscode/mcp.json",
		"gemini-cli": ".gemini/settings.json", "codex": ".codex/config.toml", "opencode": "opencode.json",
	}[a.client]
	if !a.personal {
		file = "project/" + file
	} else if a.client == "claude-code" {
		file = ".claude.json"
	}
	root := cmp.Or(map[string]string{"vscode": "servers", "opencode": "mcp"}[a.client], "mcpServers")
	text := `{"` + root + `": {"` + a.name + `": ` + a.entry + "}}"
	if a.client == "codex" {
		text = "[mcp_servers." + a.name + "]\n" + a.entry + "\n"
	}
	m.Write(file, fillIn.Replace(text))
	return file
}

// TestAdoptionIsFaithful starts each entry as its client would, before and after import and apply, and compares
// what the server sees.
func TestAdoptionIsFaithful(t *testing.T) {
	t.Parallel()
	for title, a := range adoptions {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			if strings.Contains(a.entry, `"uv"`) && !disk.Exists(filepath.Join(bin, "uv")) {
				t.Skip("uv is not installed")
			}
			a.client, a.name = cmp.Or(a.client, "claude-code"), cmp.Or(a.name, "s")
			a.check(t)
		})
	}
}

func (a adoption) check(t *testing.T) {
	m, private := adoptionMachine(t)
	fillIn := strings.NewReplacer("PRIVATE", private, "HOME/", m.Home+"/", "BIN", bin)
	for name, content := range a.files {
		writeProgram(t, m, name, fillIn.Replace(content))
	}
	for _, variable := range a.env {
		m.Env = append(m.Env, fillIn.Replace(variable))
	}
	dir, file := m.Project, a.write(m, fillIn)
	if a.personal {
		dir = filepath.Join(m.Home, "other")
	} else {
		m.Run(m.Command("git", "init", "-q"))
	}
	original, written := entryIn(t, m, a.client, file, a.name), m.Read(file)
	before := observe(t, m, commandOf(m, a.client, original.Entry, dir, m.Env))
	for _, name := range a.withheld {
		delete(before.Env, name)
	}

	if output := m.Mcpm("import"); !strings.Contains(output, a.inOutput) {
		t.Errorf("import does not say %q:\n%s", a.inOutput, output)
	}
	if a.inStack == "" {
		if disk.Exists(filepath.Join(m.Project, "stack.hcl")) || m.Read(file) != written {
			t.Errorf("the entry was not left alone:\n%s", m.Read("project/stack.hcl"))
		}
		return
	}
	declared := m.Read("project/stack.hcl")
	if !strings.Contains(strings.Join(strings.Fields(declared), " "), a.inStack) ||
		!strings.Contains(declared, `guard "default"`) {
		t.Errorf("the stack lacks a guard or %s:\n%s", a.inStack, declared)
	}
	m.Mcpm("apply", "--auto-approve")
	adopted := entryIn(t, m, a.client, file, a.name)
	if filepath.Base(adopted.Entry.Command) != "mcpm" || !slices.Equal(adopted.OtherKeys, original.OtherKeys) {
		t.Fatalf("the entry is not mcpm's, or has lost a key:\n%s", m.Read(file))
	}
	compareObservations(t, before, observe(t, m, commandOf(m, a.client, adopted.Entry, dir, m.Env)))
	if environ := slices.Concat(m.Env, a.laterEnv); a.laterEnv != nil {
		before = observe(t, m, commandOf(m, a.client, original.Entry, dir, environ))
		compareObservations(t, before, observe(t, m, commandOf(m, a.client, adopted.Entry, dir, environ)))
	}
	for _, credential := range a.hidden {
		if found, _ := m.Run(m.Command("grep", "-rl", credential, ".", filepath.Join(m.Home, file))); found != "" {
			t.Errorf("%s is still in %s", credential, found)
		}
	}

	m.Mcpm("import")
	if m.Read("project/stack.hcl") != declared {
		t.Errorf("a second import changed the stack:\n%s", m.Read("project/stack.hcl"))
	}
	m.Mcpm("destroy", "--auto-approve")
	if restored, _ := os.ReadFile(filepath.Join(m.Home, file)); string(restored) != written {
		t.Errorf("destroy left:\n%s", restored)
	}
}

// compareObservations checks that the adopted server saw everything that the original saw, including the state that
// the original saved.
func compareObservations(t *testing.T, before, after observation) {
	t.Helper()
	for i := range before.Starts {
		before.Starts[i]++
	}
	for name, value := range before.Env {
		if other, set := after.Env[name]; set && other == value {
			delete(before.Env, name)
			delete(after.Env, name)
		}
	}
	if !reflect.DeepEqual(before, after) {
		t.Errorf("the original entry gave\n%+v\nand the adopted one\n%+v", before, after)
	}
}
