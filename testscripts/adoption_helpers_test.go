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
	"mcpm/testscripts/npmregistry"
	"mcpm/testscripts/pypiindex"
	"mcpm/testscripts/scratch"
)

// observation holds what the recording server saw when its tool was called, and the reply that the client got.
type observation struct {
	Code, Cwd string
	Args      []string
	Env       map[string]string
	Starts    []int
	Reply     string
	// Programs lists the files named projtool on the server's PATH, in order.
	Programs []string
}

// clientBehaviour describes how a client starts a server. It follows the real clients and shares no code with
// mcpm's import, so that the tests can catch a wrong assumption there.
type clientBehaviour struct {
	// references is a regular expression for the placeholders that the client expands.
	references string
	// keepsUnset leaves a reference to an unset variable as it is written.
	keepsUnset, ignoresCwd bool
	withholds              func(name string) bool
}

var clientBehaviours = map[string]clientBehaviour{
	"claude-code": {references: `\$\{(\w+)(:-[^}]*)?\}`, keepsUnset: true, ignoresCwd: true},
	"copilot-cli": {references: `\$\{(\w+)(:-[^}]*)?\}|\$(\w+)`, keepsUnset: true},
	"gemini-cli": {
		references: `\$\{(\w+)(:-[^}]*)?\}|\$(\w+)`, withholds: regexp.MustCompile(`TOKEN|KEY|AUTH`).MatchString,
	},
	"cursor":   {references: `\$\{(?:env:)?(\w+)\}`},
	"vscode":   {references: `\$\{(?:env:(\w+)|(workspaceFolder|userHome))\}`},
	"opencode": {references: `\{env:(\w+)\}`},
	// Codex withholds most variables, but the tests' own settings must still reach npx, uvx and mcpm.
	"codex": {withholds: func(name string) bool {
		return !regexp.MustCompile(`^(HOME|PATH|MCPM_.*|UV_.*|npm_.*)$`).MatchString(name)
	}},
}

func (behaviour clientBehaviour) expand(text string, environ []string) string {
	if behaviour.references == "" {
		return text
	}
	pattern := regexp.MustCompile(behaviour.references)
	return pattern.ReplaceAllStringFunc(text, func(written string) string {
		groups := slices.DeleteFunc(pattern.FindStringSubmatch(written)[1:], func(group string) bool { return group == "" })
		value, set := variables.Lookup(environ, groups[0])
		switch {
		case set:
			return value
		case len(groups) > 1:
			return strings.TrimPrefix(groups[1], ":-")
		case behaviour.keepsUnset:
			return written
		}
		return ""
	})
}

// adoptionMachine returns a machine with two projects, and with registries that publish the recording server as
// some-tool.
func adoptionMachine(t *testing.T) (m *scratch.Machine, privateRegistry string) {
	t.Helper()
	m = scratch.New(t, bin)
	public, private := npmregistry.Start(npmregistry.Options{}), npmregistry.Start(npmregistry.Options{})
	wheels := pypiindex.Start(pypiindex.Options{})
	for _, stop := range []func(){public.Close, private.Close, wheels.Close} {
		t.Cleanup(stop)
	}
	released := time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
	publish := func(to *npmregistry.Registry, name, extraMembers, code string) error {
		manifest := fmt.Sprintf(`{"name": %q, "version": "1.0.0", "bin": "server.js"%s}`, name, extraMembers)
		return to.Publish(map[string][]byte{"package.json": []byte(manifest), "server.js": []byte(code)}, released)
	}
	const starter = "#!/usr/bin/env node\nrequire('child_process').spawnSync(process.argv[2], process.argv.slice(3), " +
		"{stdio: 'inherit'})"
	err := errors.Join(
		publish(public, "some-tool", "", scratch.RecordingServer("public")),
		publish(private, "some-tool", "", scratch.RecordingServer("private")),
		publish(public, "with-env", "", starter),
		publish(public, "built-tool", `, "scripts": {"install": "sed -i s/unbuilt/built/ server.js"}`,
			scratch.RecordingServer("unbuilt")),
		publish(public, "protobufjs", `, "scripts": {"postinstall": "echo thanks"}`, scratch.RecordingServer("needless")),
		wheels.Publish(pypiindex.Release{
			Name: "some-tool", Version: "1.0.0", Released: released,
			Scripts: map[string]string{"some-tool": "some_tool:main"},
			Files:   map[string][]byte{"some_tool/__init__.py": []byte(scratch.PythonRecordingServer("wheel"))},
		}),
	)
	if err != nil {
		t.Fatal(err)
	}
	m.Env = append(m.Env, "UV_DEFAULT_INDEX="+wheels.URL, "NO_PROXY=127.0.0.1")
	m.Write(".npmrc", "registry="+public.URL+"/\nupdate-notifier=false\naudit=false\nfetch-retries=0\n")
	// The launcher scripts that uv installs call these two programs.
	for _, tool := range []string{"dirname", "realpath"} {
		path, _ := exec.LookPath(tool)
		writeProgram(t, m, "tools/"+tool, "#!/bin/sh\nexec "+path+` "$@"`)
	}
	m.Env = append(m.Env, "PATH="+bin+":"+filepath.Join(m.Home, "tools"))
	m.Write("project/s.js", scratch.RecordingServer("project"))
	m.Write("other/s.js", scratch.RecordingServer("other project"))
	return m, private.URL
}

func writeProgram(t *testing.T, m *scratch.Machine, name, content string) {
	t.Helper()
	m.Write(name, content)
	if err := os.Chmod(filepath.Join(m.Home, name), 0o755); err != nil {
		t.Fatal(err)
	}
}

// entryIn reads the named entry from a client's file. The file's path is relative to the home folder.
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

// commandOf returns the command that a client would start for an entry while the folder dir is open.
func commandOf(m *scratch.Machine, client string, entry clients.Entry, dir string, environ []string) *exec.Cmd {
	behaviour := clientBehaviours[client]
	expansions := append(slices.Clone(environ), "workspaceFolder="+dir, "userHome="+m.Home)
	env := slices.DeleteFunc(slices.Clone(environ), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return behaviour.withholds != nil && behaviour.withholds(name) && !slices.Contains(entry.PassEnv, name)
	})
	for name, value := range entry.Env {
		env = append(env, name+"="+behaviour.expand(value, expansions))
	}
	if cwd := behaviour.expand(entry.Cwd, expansions); filepath.IsAbs(cwd) && !behaviour.ignoresCwd {
		dir = cwd
	} else if !behaviour.ignoresCwd {
		dir = filepath.Join(dir, cwd)
	}
	program := behaviour.expand(entry.Command, expansions)
	if !strings.Contains(program, "/") {
		program, _ = variables.Program(env, program)
	}
	command := exec.Command(program)
	for _, arg := range entry.Args {
		command.Args = append(command.Args, behaviour.expand(arg, expansions))
	}
	command.Dir, command.Env = dir, env
	return command
}

// launcherVariables matches the variables that npx, uv, a shell or mcpm sets to describe itself.
var launcherVariables = regexp.MustCompile(
	`^(npm_|UV$|MCPM_|(PATH|PWD|OLDPWD|SHLVL|_|INIT_CWD|NODE|COLOR|EDITOR|LC_CTYPE|PYTHONDONTWRITEBYTECODE)$)`)

// observe starts the recording server, calls its tool and returns what the server saw.
func observe(t *testing.T, m *scratch.Machine, command *exec.Cmd) observation {
	t.Helper()
	var stderr strings.Builder
	command.Stderr = &stderr
	requests, inErr := command.StdinPipe()
	replies, outErr := command.StdoutPipe()
	removeErr := os.RemoveAll(filepath.Join(m.Home, "observed.json"))
	if err := errors.Join(inErr, outErr, removeErr, command.Start()); err != nil {
		t.Fatal(err)
	}
	defer time.AfterFunc(2*time.Minute, func() { _ = command.Process.Kill() }).Stop()
	lines := bufio.NewScanner(replies)
	for id, step := range []string{"initialize", "look()"} {
		fmt.Fprintln(requests, request(id+1, step))
		lines.Scan()
	}
	observed := observation{Reply: lines.Text()}
	if err := errors.Join(requests.Close(), command.Wait()); err != nil ||
		!strings.Contains(observed.Reply, `"content"`) {
		t.Fatalf("%s: %v\n%s\n%s", command, err, cmp.Or(observed.Reply, "no reply"), &stderr)
	}
	if err := json.Unmarshal([]byte(m.Read("observed.json")), &observed); err != nil {
		t.Fatal(err)
	}
	maps.DeleteFunc(observed.Env, func(name, _ string) bool { return launcherVariables.MatchString(name) })
	return observed
}
