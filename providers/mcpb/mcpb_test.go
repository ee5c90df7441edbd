package mcpb

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"mcpm/providers/source"
	"mcpm/spec/stack"
)

func TestListFilesRefusesWhatIsUnsafe(t *testing.T) {
	link := zip.FileHeader{Name: "lib"}
	link.SetMode(fs.ModeSymlink)
	for want, headers := range map[string][]zip.FileHeader{
		`"../x" would not stay`:     {{Name: "../x"}},
		`"/x" would not stay`:       {{Name: "/x"}},
		`"..\\x" would not stay`:    {{Name: `..\x`}},
		`"c:x" would not stay`:      {{Name: "c:x"}},
		`"a/NUL" would not stay`:    {{Name: "a/NUL"}},
		"is a link":                 {link},
		"a file and a folder":       {{Name: "A"}, {Name: "a/b/c"}},
		"more than 100000 files":    slices.Repeat([]zip.FileHeader{{Name: "a"}}, maxFiles+1),
		"two files":                 {{Name: "a"}, {Name: "./A"}},
		"unpacks to more than 1024": {{Name: "a", UncompressedSize64: 600 << 20}, {Name: "b", UncompressedSize64: 1 << 63}},
	} {
		var data bytes.Buffer
		archive := zip.NewWriter(&data)
		for _, header := range headers {
			if _, err := archive.CreateRaw(&header); err != nil {
				t.Fatal(err)
			}
		}
		if err := archive.Close(); err != nil {
			t.Fatal(err)
		}
		if _, err := listFiles(data.Bytes()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestBind(t *testing.T) {
	const settings = `"user_config": {"dirs": {"type": "directory", "multiple": true, "default": ["${HOME}/a", "b"]},
		"key": {"type": "string", "sensitive": true}, "size": {"type": "number", "default": 5, "max": 9}}`
	type inputs = map[string][]stack.Text
	for _, c := range []struct {
		config, goos string
		inputs       inputs
		want         string
	}{
		{config: `"command": "node", "args": ["./main.js", "${user_config.dirs}", "-n${user_config.size}"]`,
			want: `node  ["./main.js" "${path.home}/a" "b" "-n5"] map[]`},
		{config: `"command": "node", "args": ["-k", "${user_config.key}", "${secret.x}"], "env": {"K": "${user_config.key}"}`,
			want: `node  ["-k" "" "$${secret.x}"] map[]`},
		{config: `"command": "python", "env": {"PYTHONPATH": "${__dirname}${/}lib", "NODE_PATH": "/x", "LD_PRELOAD": "x"}`,
			want: `python3  [] map[PYTHONPATH:${path.bundle}/lib]`},
		{config: `"command": "node", "platform_overrides": {"win32": {"command": "${__dirname}\\bin\\s"}}`, goos: "windows",
			want: ` bin/s.exe [] map[]`},
		{config: `"command": "node", "platform_overrides": {"linux": {"args": ["server${/}linux", "stdio"]}}`, goos: "linux",
			want: `["server/linux" "stdio"]`},
		{config: `"command": "python", "env": {"PYTHONPATH": "lib:${__dirname}", "NODE_PATH": "lib/../.."}`,
			want: `map[PYTHONPATH:lib:${path.bundle}]`},
		{config: `"command": "python", "env": {"PYTHONPATH": "C:\\lib", "NODE_PATH": "${HOME}"}`, want: `map[]`},
		{config: `"command": "node", "args": ["${user_config.dirs}"]`,
			inputs: inputs{"dirs": {"a", "/b", "C:/c", "${path.home}"}},
			want:   `["${path.root}/a" "/b" "C:/c" "${path.home}"]`},
		{config: `"command": "node", "env": {"D": "${user_config.dirs}"}`, want: "Give that input a single value"},
		{config: `"command": "npx"`, want: "does not pin. Add the server's package as npm:NAME, or ask"},
		{config: `"command": "uv", "args": ["run", "main.py"]`, want: "has uv download its dependencies"},
		{config: `"command": "./serve"`, want: " serve []"},
		{config: `"command": "/bin/sh"`, want: "the lock does not pin"},
		{config: `"command": "${__dirname}/../x"`, want: "the lock does not pin"},
		{config: `"command": "node"`, inputs: inputs{"key": {"hunter2"}}, want: "needs a secret"},
		{config: `"command": "node"`, inputs: inputs{"size": {"10"}}, want: "at most 9"},
		{config: `"command": "node"`, inputs: inputs{"sise": {"1"}}, want: `Did you mean "size"`},
	} {
		manifest, err := parseManifest(fmt.Appendf(nil,
			`{"name": "a", "version": "1", "server": {"entry_point": "main.js", "mcp_config": {%s}}, %s}`, c.config, settings))
		if err != nil {
			t.Fatal(err)
		}
		launch, err := manifest.Bind(c.inputs, c.goos)
		var args []string
		for _, arg := range launch.Args {
			args = append(args, string(arg))
		}
		got := fmt.Sprintf("%s %s %q %v %v", launch.Runtime, launch.Entry, args, launch.Env, err)
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.config, got, c.want)
		}
	}
}

func TestResolveRefusesATooLargeFile(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(maxBundleSize+1))
	}))
	defer server.Close()
	want := stack.Package{Source: stack.Source{Kind: stack.BundleKind, Name: server.URL}}
	_, _, err := New(t.TempDir(), false).Resolve(t.Context(), source.Request{Want: want})
	if err == nil || !strings.Contains(err.Error(), "larger than 256 MiB") {
		t.Errorf("got %v", err)
	}
}
