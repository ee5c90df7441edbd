//go:build real && linux

package real

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mcpm/testscripts/ociregistry"
	"mcpm/testscripts/pypiindex"
	"mcpm/testscripts/scratch"
)

const (
	fakeKey = "not a real key"
	strict  = `
confine "box" {
  tier  = "strict"
  read  = ["../notes"]
  write = [path.root]
}
`
)

// applyStack applies a stack of the given blocks. It first writes a note that tests grant to servers, and a key
// that they do not.
func applyStack(m *scratch.Machine, blocks string) {
	m.Write("notes/today", "buy milk")
	m.Write(".ssh/id_ed25519", fakeKey)
	m.Write("project/stack.hcl", `stack "demo" {}`+blocks)
	m.Mcpm("apply", "--auto-approve")
}

// referenceServer returns the block for one of MCP's reference servers, which all share a version number.
func referenceServer(name, attribute string) string {
	return fmt.Sprintf(`
server %[1]q {
  source  = "npm:@modelcontextprotocol/server-%[1]s"
  version = %[2]q
  %[3]s
}
`, name, filesVersion, attribute)
}

func wantIn(t *testing.T, m *scratch.Machine, name, want string) {
	t.Helper()
	if got := m.Read(name); !strings.Contains(got, want) {
		t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func TestRealFilesystemServerServesOnlyItsGrants(t *testing.T) {
	m := onlineMachine(t)
	server := referenceServer("filesystem", fmt.Sprintf("args = [%q]", m.Home))
	argumentsFor := func(name string) string {
		return fmt.Sprintf(`{"path":%q,"content":"written"}`, filepath.Join(m.Home, name))
	}
	applyStack(m, server)
	connect(t, m, "demo/filesystem").succeeds("read_text_file", argumentsFor(".ssh/id_ed25519"), fakeKey)

	applyStack(m, server+strict)
	s := connect(t, m, "demo/filesystem")
	s.succeeds("read_text_file", argumentsFor("notes/today"), "buy milk")
	s.succeeds("write_file", argumentsFor("project/result"), "Successfully")
	s.fails("read_text_file", argumentsFor(".ssh/id_ed25519"), ".ssh")
	s.fails("write_file", argumentsFor("notes/today"), "notes/today")
	s.fails("write_file", argumentsFor("project/stack.hcl"), "stack.hcl")
	wantIn(t, m, "project/result", "written")
	wantIn(t, m, "notes/today", "buy milk")
	wantIn(t, m, "project/stack.hcl", strict)
}

func TestRealMemoryServerRemembersUnderStrict(t *testing.T) {
	m := onlineMachine(t)
	applyStack(m, referenceServer("memory", `env = { MEMORY_FILE_PATH = "${path.root}/memory.jsonl" }`)+strict)
	first := connect(t, m, "demo/memory")
	first.succeeds("create_entities", `{"entities":[{"name":"Ada","entityType":"person","observations":["likes tea"]}]}`,
		"Ada")
	first.close()
	connect(t, m, "demo/memory").succeeds("read_graph", `{}`, "likes tea")
	wantIn(t, m, "project/memory.jsonl", "likes tea")
}

func TestRealEverythingServerWorksUnderStrict(t *testing.T) {
	m := onlineMachine(t)
	applyStack(m, referenceServer("everything", `env = { GREETING = "declared" }`)+strict)
	s := connect(t, m, "demo/everything")
	s.succeeds("echo", `{"message":"hello"}`, "hello")
	s.succeeds("get-sum", `{"a":19,"b":23}`, "42")
	s.succeeds("get-env", `{}`, `"GREETING": "declared"`)
	s.succeeds("trigger-long-running-operation", `{"duration":0.1,"steps":2}`, "completed")
}

// pythonServer and shellServer both have the tools "read" and "write", which take a path that may start with ~.
const pythonServer = `import json, pathlib, sys

def call(name, arguments):
    path = pathlib.Path(arguments["path"]).expanduser()
    try:
        if name == "write":
            path.write_text("written")
        return {"content": [{"type": "text", "text": path.read_text()}]}
    except OSError as error:
        return {"content": [{"type": "text", "text": str(error)}], "isError": True}

def main():
    for request in map(json.loads, sys.stdin):
        result = {"protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": {"name": "notes", "version": "1"}}
        if request["method"] == "tools/call":
            result = call(**request["params"])
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
`

const shellServer = `#!/bin/sh
call() {
	path=${1#*'"path":"'} path=${path%%'"'*}
	case $path in '~'*) path=$HOME${path#?} ;; esac
	case $1 in *'"name":"write"'*) echo "$WORD" >"$path" || return ;; esac
	cat "$path"
}
while read -r request; do
	case $request in
	*tools/call*)
		text=$(call "$request" 2>&1) && failed=false || failed=true
		result='{"content":[{"type":"text","text":"'$text'"}],"isError":'$failed'}' ;;
	*'"id":'*) result='{"protocolVersion":"2025-11-25","capabilities":{},"serverInfo":{"name":"notes","version":"1"}}' ;;
	*) continue ;;
	esac
	id=${request#*'"id":'}
	echo '{"jsonrpc":"2.0","id":'"${id%%[,\}]*}"',"result":'"$result"'}'
done
`

// checkNotesServer checks that the server demo/notes can use its granted paths and its private home, and nothing
// else.
func checkNotesServer(t *testing.T, m *scratch.Machine) {
	argumentsFor := func(name string) string { return fmt.Sprintf(`{"path":%q}`, filepath.Join(m.Home, name)) }
	s := connect(t, m, "demo/notes")
	s.succeeds("read", argumentsFor("notes/today"), "buy milk")
	s.succeeds("write", argumentsFor("project/result"), "written")
	s.succeeds("write", `{"path":"~/kept"}`, "written")
	s.fails("read", argumentsFor(".ssh/id_ed25519"), "id_ed25519")
	s.fails("write", argumentsFor("notes/today"), "notes/today")
	s.close()
	connect(t, m, "demo/notes").succeeds("read", `{"path":"~/kept"}`, "written")
	wantIn(t, m, "project/result", "written")
	if _, err := os.Lstat(filepath.Join(m.Home, "kept")); err == nil {
		t.Error("the server wrote in the user's own home")
	}
}

func TestRealPythonServerWorksUnderStrict(t *testing.T) {
	m := scratch.New(t, bin)
	pypi := pypiindex.Start(pypiindex.Options{})
	defer pypi.Close()
	err := pypi.Publish(pypiindex.Release{
		Name: "notes", Version: "1.0.0", Released: time.Now().AddDate(-1, 0, 0),
		Scripts: map[string]string{"notes": "notes:main"}, Files: map[string][]byte{"notes.py": []byte(pythonServer)},
	})
	if err != nil {
		t.Fatal(err)
	}
	m.Env = append(m.Env, "UV_DEFAULT_INDEX="+pypi.URL)
	applyStack(m, "\n"+`server "notes" { source = "pypi:notes" }`+strict)
	checkNotesServer(t, m)
}

func TestRealImageWorksUnderStrictWithoutAnEngine(t *testing.T) {
	m := scratch.New(t, bin)
	registry := ociregistry.Start(ociregistry.Options{})
	defer registry.Close()
	registry.Push("acme/notes", "latest", ociregistry.Image{
		Files: map[string]string{"app/notes": shellServer}, Layers: [][]byte{ociregistry.System("sh", "cat")},
		Entrypoint: []string{"sh"}, Cmd: []string{"notes"}, WorkingDir: "/app", Env: []string{"PATH=/bin", "WORD=written"},
	})
	applyStack(m, fmt.Sprintf("\n"+`server "notes" { source = "oci:%s/acme/notes" }`, registry.Host)+strict)
	checkNotesServer(t, m)
	connect(t, m, "demo/notes").fails("write", `{"path":"/app/notes"}`, "/app/notes")
}

func TestRealMemoryServerRemembersWithNoSettings(t *testing.T) {
	for name, block := range map[string]string{"unconfined": "", "confined": `confine "c" {}`} {
		t.Run(name, func(t *testing.T) {
			m := onlineMachine(t)
			applyStack(m, referenceServer("memory", "")+block)
			const ada = `{"entities":[{"name":"Ada","entityType":"person","observations":["likes tea"]}]}`
			connect(t, m, "demo/memory").succeeds("create_entities", ada, "likes tea")
			m.Mcpm("apply", "--auto-approve")
			m.Mcpm("gc")
			connect(t, m, "demo/memory").succeeds("read_graph", `{}`, "likes tea")
		})
	}
}
