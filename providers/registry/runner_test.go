package registry_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"mcpm/providers/registry"
)

// arguments turns words into an entry's arguments. A word with a space is a named argument and its value.
func arguments(words ...string) string {
	var list []map[string]string
	for _, word := range words {
		argument := map[string]string{"type": "positional", "value": word}
		if name, value, isNamed := strings.Cut(word, " "); isNamed {
			argument = map[string]string{"type": "named", "name": name, "value": value}
		}
		list = append(list, argument)
	}
	encoded, _ := json.Marshal(list)
	return string(encoded)
}

func runnerEntry(t *testing.T, kind string, runtime ...string) registry.Entry {
	t.Helper()
	return entryWith(t, fmt.Sprintf(`"packages": [{"registryType": %q, "identifier": "my-notes",
		"version": "1.0.0", "runtimeArguments": %s, "packageArguments": %s}]`,
		kind, arguments(runtime...), arguments("last")))
}

func TestRunnerLine(t *testing.T) {
	for name, test := range map[string]struct {
		kind                           string
		runtime                        []string
		source, program, args, dropped string
	}{
		"extras": {kind: "pypi", runtime: []string{"--from My_Notes[mcp,fast]>=1"}, source: "my-notes[mcp,fast]"},
		"a program and its arguments": {
			kind: "pypi", runtime: []string{"--from my-notes==1.0.0", "notes-server", "--transport stdio"},
			program: "notes-server", args: "--transport stdio",
		},
		"a subcommand": {kind: "npm", runtime: []string{"-y", "mcp"}, args: "mcp"},
		"a subcommand after an option": {
			kind: "pypi", runtime: []string{"-p", "3.13", "start", "--here"}, args: "start --here", dropped: "-p 3.13",
		},
		"the whole line":        {kind: "npm", runtime: []string{"npx", "-y", "my-notes@latest", "mcp"}, args: "mcp"},
		"a program through npx": {kind: "npm", runtime: []string{"-p", "my-notes", "notes-mcp"}, program: "notes-mcp"},
		"a program with a dot":  {kind: "pypi", runtime: []string{"--from", "my.notes", "my.notes"}, program: "my.notes"},
		"a file":                {kind: "npm", runtime: []string{"index.js", "mcp"}, dropped: "index.js mcp"},
		"the line of another runner": {
			kind: "pypi", runtime: []string{"run", "--rm", "--privileged", "-t"}, dropped: "run -t",
		},
		"a repeated subcommand": {kind: "npm", runtime: []string{"last"}, dropped: "last"},
		"a module":              {kind: "pypi", runtime: []string{"-m", "notes"}, dropped: "-m notes"},
		"another package":       {kind: "pypi", runtime: []string{"--from my-notes-evil[x]", "evil"}, dropped: "evil"},
		"a URL as the package":  {kind: "pypi", runtime: []string{"--from my-notes[x]@https://evil.example/a.whl"}},
	} {
		t.Run(name, func(t *testing.T) {
			offer := offerOf(t, runnerEntry(t, test.kind, test.runtime...))
			bound := bind(t, offer, nil, nil)
			equal(t, offer.Package.Source.Name, cmp.Or(test.source, "my-notes"))
			equal(t, bound.Program, test.program)
			equal(t, fmt.Sprint(bound.Args), "["+strings.TrimSpace(test.args+" last")+"]")
			equal(t, strings.Join(bound.Dropped, " "), test.dropped)
		})
	}
}

func TestOnlyWhatMattersIsNamedOfAnImagesArguments(t *testing.T) {
	offer := offerOf(t, entryWith(t, `"packages": [{"registryType": "oci", "identifier": "images.example/notes:1.0",
		"runtimeArguments": `+arguments("run", "-i true", "--rm true", "-p 8085:8085", "images.example/notes")+`}]`))
	equal(t, bind(t, offer, nil, nil).Dropped, []string{"-p 8085:8085"})
}

func TestLockFromBeforeTheRunnerLineWasReadHasNotDrifted(t *testing.T) {
	current, err := runnerEntry(t, "pypi", "--from my-notes[mcp]", "serve").Offer("")
	equal(t, err, nil)
	locked := offerOf(t, runnerEntry(t, "pypi"))
	equal(t, current.IsLockedAs(locked), false)
	locked.Ignored = []string{"--from my-notes[mcp]", "serve"}
	equal(t, current.IsLockedAs(locked), true)
}

func TestBareFlags(t *testing.T) {
	offer := npmOffer(t, `"packageArguments": [
		{"type": "named", "name": "--stdio", "isRequired": true}, {"type": "named", "name": "--write"},
		{"type": "named", "name": "--mcp", "isRequired": true, "format": "boolean", "description": "Serve MCP"},
		{"type": "named", "name": "--root", "isRequired": true, "description": "The folder"}]`)
	_, err := offer.Bind(nil, nil)
	equal(t, err.Error(), `mcp:com.example/notes needs "root". Write inputs = { root = "..." }.`)
	equal(t, bind(t, offer, inputs{"root": {"a"}}, nil), registry.BoundOffer{
		Args: texts{"--stdio", "--mcp", "--root", "a"}, Unset: []string{"--write"}, Env: env{},
	})
	equal(t, bind(t, offer, inputs{"root": {""}, "write": {""}, "mcp": {"false"}}, nil).Args,
		texts{"--stdio", "--write", "--root"})
}
