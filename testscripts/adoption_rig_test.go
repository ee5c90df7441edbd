package testscripts

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpm/providers/clients"
	"mcpm/providers/variables"
	"mcpm/spec/stack"
	"mcpm/testscripts/index"
	"mcpm/testscripts/registry"
	"mcpm/testscripts/scratch"
)

// sight is what a witness saw when its tool was called, and what the client got back.
type sight struct {
	Code, Cwd string
	Args      []string
	Env       map[string]string
	Starts    []int
	Reply     string
	// Programs are the files called projtool on its PATH, in order.
	Programs []string
}

// habits is how one client starts a server. It is written from what the real
// clients do, and shares no code with what import believes of them.
type habits struct {
	references string
	// keepsUnset leaves a reference to an unset variable as it is written.
	keepsUnset, ignoresCwd bool
	withholds              func(name string) bool
}

var clientHabits = map[string]habits{
	"claude-code": {references: `\$\{(\w+)(:-[^}]*)?\}`, keepsUnset: true, ignoresCwd: true},
	"copilot-cli": {references: `\$\{(\w+)(:-[^}]*)?\}|\$(\w+)`, keepsUnset: true},
	"gemini-cli": {
		references: `\$\{(\w+)(:-[^}]*)?\}|\$(\w+)`, withholds: regexp.MustCompile(`TOKEN|KEY|AUTH`).MatchString,
	},
	"cursor":   {references: `\$\{(?:env:)?(\w+)\}`},
	"vscode":   {references: `\$\{(?:env:(\w+)|(workspaceFolder|userHome))\}`},
	"opencode": {references: `\{env:(\w+)\}`},
	// The tests' own settings must reach npx, uvx and mcpm.
	"codex": {withholds: func(name string) bool {
		return !regexp.MustCompile(`^(HOME|PATH|MCPM_.*|UV_.*|npm_.*)$`).MatchString(name)
	}},
}

func (h habits) expand(text string, environ []string) string {
	if h.references == "" {
		return text
	}
	pattern := regexp.MustCompile(h.references)
	return pattern.ReplaceAllStringFunc(text, func(written string) string {
		groups := slices.DeleteFunc(pattern.FindStringSubmatch(written)[1:], func(group string) bool { return group == "" })
		value, set := variables.Lookup(environ, groups[0])
		switch {
		case set:
			return value
		case len(groups) > 1:
			return strings.TrimPrefix(groups[1], ":-")
		case h.keepsUnset:
			return written
		}
		return ""
	})
}

// adoptionMachine has a repository, a second project, and registries that have the witness as some-tool.
func adoptionMachine(t *testing.T) (m *scratch.Machine, privateRegistry string) {
	t.Helper()
	m = scratch.New(t, bin)
	public, private := registry.Start(registry.Options{}), registry.Start(registry.Options{})
	wheels := index.Start(index.Options{})
	for _, stop := range []func(){public.Close, private.Close, wheels.Close} {
		t.Cleanup(stop)
	}
	released := time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
	publish := func(to *registry.Registry, name, more, code string) error {
		manifest := fmt.Sprintf(`{"name": %q, "version": "1.0.0", "bin": "server.js"%s}`, name, more)
		return to.Publish(map[string][]byte{"package.json": []byte(manifest), "server.js": []byte(code)}, released)
	}
	const starter = "#!/usr/bin/env node\nrequire('child_process').spawnSync(process.argv[2], process.argv.slice(3), " +
		"{stdio: 'inherit'})"
	err := errors.Join(
		publish(public, "some-tool", "", scratch.Witness("public")),
		publish(private, "some-tool", "", scratch.Witness("private")),
		publish(public, "with-env", "", starter),
		publish(public, "built-tool", `, "scripts": {"install": "sed -i s/unbuilt/built/ server.js"}`,
			scratch.Witness("unbuilt")),
		publish(public, "protobufjs", `, "scripts": {"postinstall": "echo thanks"}`, scratch.Witness("needless")),
		wheels.Publish(index.Release{
			Name: "some-tool", Version: "1.0.0", Released: released,
			Scripts: map[string]string{"some-tool": "some_tool:main"},
			Files:   map[string][]byte{"some_tool/__init__.py": []byte(scratch.PythonWitness("wheel"))},
		}),
	)
	if err != nil {
		t.Fatal(err)
	}
	m.Env = append(m.Env, "UV_DEFAULT_INDEX="+wheels.URL, "NO_PROXY=127.0.0.1")
	m.Write(".npmrc", "registry="+public.URL+"/\nupdate-notifier=false\naudit=false\nfetch-retries=0\n")
	// The programs that uv installs need these two.
	for _, tool := range []string{"dirname", "realpath"} {
		path, _ := exec.LookPath(tool)
		writeProgram(t, m, "tools/"+tool, "#!/bin/sh\nexec "+path+` "$@"`)
	}
	m.Env = append(m.Env, "PATH="+bin+":"+filepath.Join(m.Home, "tools"))
	m.Write("project/s.js", scratch.Witness("project"))
	m.Write("other/s.js", scratch.Witness("other project"))
	return m, private.URL
}

func writeProgram(t *testing.T, m *scratch.Machine, name, content string) {
	t.Helper()
	m.Write(name, content)
	if err := os.Chmod(filepath.Join(m.Home, name), 0o755); err != nil {
		t.Fatal(err)
	}
}

// entryIn reads the entry of a name from a file below the home folder.
func entryIn(t *testing.T, m *scratch.Machine, client, file, name string) clients.Listed {
	t.Helper()
	descriptor, _ := clients.Lookup(client)
	listed, err := descriptor.SourceAt(stack.ScopeProject, file).List([]byte(m.Read(file)))
	at := slices.IndexFunc(listed, func(server clients.Listed) bool { return server.Name == name })
	if err != nil || at < 0 {
		t.Fatalf("no entry %q in %s: %v\n%s", name, file, err, m.Read(file))
	}
	return listed[at]
}

// commandOf returns what a client that has the folder dir open would start.
func commandOf(m *scratch.Machine, client string, entry clients.Entry, dir string, environ []string) *exec.Cmd {
	h := clientHabits[client]
	known := append(slices.Clone(environ), "workspaceFolder="+dir, "userHome="+m.Home)
	env := slices.DeleteFunc(slices.Clone(environ), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return h.withholds != nil && h.withholds(name) && !slices.Contains(entry.PassEnv, name)
	})
	for name, value := range entry.Env {
		env = append(env, name+"="+h.expand(value, known))
	}
	if cwd := h.expand(entry.Cwd, known); filepath.IsAbs(cwd) && !h.ignoresCwd {
		dir = cwd
	} else if !h.ignoresCwd {
		dir = filepath.Join(dir, cwd)
	}
	program := h.expand(entry.Command, known)
	if !strings.Contains(program, "/") {
		program, _ = variables.Program(env, program)
	}
	command := exec.Command(program)
	for _, arg := range entry.Args {
		command.Args = append(command.Args, h.expand(arg, known))
	}
	command.Dir, command.Env = dir, env
	return command
}

// runnersOwn matches the variables by which a runner, a shell or mcpm tells a program about itself.
var runnersOwn = regexp.MustCompile(
	`^(npm_|UV$|MCPM_|(PATH|PWD|OLDPWD|SHLVL|_|INIT_CWD|NODE|COLOR|EDITOR|LC_CTYPE|PYTHONDONTWRITEBYTECODE)$)`)

// look starts a server, calls its tool and returns what it saw.
func look(t *testing.T, m *scratch.Machine, command *exec.Cmd) sight {
	t.Helper()
	var stderr strings.Builder
	command.Stderr = &stderr
	requests, inErr := command.StdinPipe()
	replies, outErr := command.StdoutPipe()
	if err := errors.Join(inErr, outErr, os.RemoveAll(filepath.Join(m.Home, "seen.json")), command.Start()); err != nil {
		t.Fatal(err)
	}
	defer time.AfterFunc(2*time.Minute, func() { _ = command.Process.Kill() }).Stop()
	lines := bufio.NewScanner(replies)
	for id, step := range []string{"initialize", "look()"} {
		fmt.Fprintln(requests, request(id+1, step))
		lines.Scan()
	}
	seen := sight{Reply: lines.Text()}
	if err := errors.Join(requests.Close(), command.Wait()); err != nil || !strings.Contains(seen.Reply, `"content"`) {
		t.Fatalf("%s: %v\n%s\n%s", command, err, cmp.Or(seen.Reply, "no reply"), &stderr)
	}
	if err := json.Unmarshal([]byte(m.Read("seen.json")), &seen); err != nil {
		t.Fatal(err)
	}
	maps.DeleteFunc(seen.Env, func(name, _ string) bool { return runnersOwn.MatchString(name) })
	return seen
}
