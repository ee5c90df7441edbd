package testscripts

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpm/providers/clients"
	"mcpm/spec/stack"
	"mcpm/testscripts/scratch"
)

// serverNames is short, so that a stack's servers often collide with existing entries.
var serverNames = []string{"a", "b", "c", "d"}

// clientFile is one client's file in one scope.
type clientFile struct {
	client *clients.Client
	scope  stack.Scope
	path   string
}

func (f clientFile) entries(t *rapid.T) map[string]clients.Entry {
	data, _ := os.ReadFile(f.path) // A missing file counts as empty.
	document, err := f.client.Format(f.scope).Parse(data)
	if err != nil {
		t.Fatalf("%s: %v", f.path, err)
	}
	return document.Entries()
}

// randomMachine has up to four clients. Most of them have a file with entries that mcpm does not manage.
type randomMachine struct {
	*scratch.Machine
	files []clientFile
}

func drawMachine(t *rapid.T, m *scratch.Machine) randomMachine {
	drawn := randomMachine{Machine: m}
	machine := clients.Machine{OS: runtime.GOOS, Home: m.Home, Getenv: func(string) string { return "" }}
	for _, client := range rapid.SliceOfNDistinct(rapid.SampledFrom(clients.All()), 1, 4, func(c *clients.Client) string {
		return c.ID
	}).Draw(t, "clients") {
		file := clientFile{client: client, scope: stack.ScopeUser}
		if client.HasProjectScope() && rapid.Bool().Draw(t, "in the project") {
			file.scope = stack.ScopeProject
		}
		file.path = client.Locate(machine, file.scope, m.Project)
		drawn.files = append(drawn.files, file)

		var edits []clients.Edit
		for _, name := range drawSome(t, serverNames, 0) {
			edits = append(edits, clients.Edit{Name: name, Entry: &clients.Entry{Command: "theirs", Args: []string{name}}})
		}
		if len(edits) == 0 && file.scope == stack.ScopeProject {
			continue
		}
		empty, _ := client.Format(file.scope).Parse(nil)
		content, err := empty.Edit(edits, clients.EditOptions{})
		if err != nil {
			t.Fatal(err)
		}
		name, _ := filepath.Rel(m.Home, file.path)
		m.Write(name,
			strings.ReplaceAll(string(content), "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line end")))
	}
	return drawn
}

func drawSome[T comparable](t *rapid.T, from []T, least int) []T {
	return rapid.SliceOfNDistinct(rapid.SampledFrom(from), least, len(from), rapid.ID).Draw(t, "some")
}

func (m randomMachine) drawStack(t *rapid.T) {
	text := "stack \"demo\" {}\nsecret \"token\" { env = \"TOKEN\" }\n"
	var declared []string
	for _, file := range drawSome(t, m.files, 1) {
		text += fmt.Sprintf("client %q { scope = %q }\n", file.client.ID, file.scope)
		declared = append(declared, "client."+file.client.ID)
	}
	for _, name := range drawSome(t, serverNames, 1) {
		text += fmt.Sprintf("server %q {\n%s\n", name, rapid.SampledFrom([]string{
			`command = ["cat"]`,
			`command = ["cat", "-u"]` + "\nenv = { TOKEN = secret.token }",
			`command = ["cat", "a \"b\": #c"]` + "\nlaunch = \"direct\"",
			`command = ["cat"]` + "\nenabled = false",
		}).Draw(t, "server"))
		if rapid.Bool().Draw(t, "for some clients") {
			text += "clients = [" + strings.Join(drawSome(t, declared, 1), ", ") + "]\n"
		}
		text += "}\n"
	}
	m.Write("project/stack.hcl", text)
}

type change struct {
	Address, Action string
	Before, After   map[string]json.RawMessage
}

func (m randomMachine) changes(t *rapid.T, args ...string) []change {
	var report struct{ Changes []change }
	output, err := m.Command("mcpm", append(args, "--format", "json")...).Output()
	if err = cmp.Or(err, json.Unmarshal(output, &report)); err != nil {
		t.Fatalf("mcpm %s: %v\n%s\n%s", args[0], err, output, m.Read("project/stack.hcl"))
	}
	return report.Changes
}

// state returns the applied record and every file outside mcpm's home, except the stack.
func (m randomMachine) state(t *testing.T) files {
	snapshot := visibleState(t, m.Machine)
	delete(snapshot, filepath.Join("project", "stack.hcl"))
	return snapshot
}

// forRandomMachines calls check with generated machines. On each, up to two stacks were applied and the next stack
// is written.
func forRandomMachines(t *testing.T, check func(t *rapid.T, m randomMachine, untouched files)) {
	t.Parallel()
	rapid.Check(t, func(rt *rapid.T) {
		m := drawMachine(rt, scratch.New(t, bin))
		m.drawStack(rt)
		untouched := m.state(t)
		for range rapid.IntRange(0, 2).Draw(rt, "earlier applies") {
			m.changes(rt, "apply", "--auto-approve")
			m.drawStack(rt)
		}
		check(rt, m, untouched)
	})
}

func TestApplyIsIdempotent(t *testing.T) {
	forRandomMachines(t, func(rt *rapid.T, m randomMachine, _ files) {
		m.changes(rt, "apply", "--auto-approve")
		once := m.state(t)
		if again := m.changes(rt, "apply", "--auto-approve"); len(again) > 0 {
			rt.Fatalf("a second apply makes the changes %s", again)
		}
		m.state(t).mustEqual(rt, once, "after a second apply")
	})
}

func TestDestroyUndoesEveryApply(t *testing.T) {
	forRandomMachines(t, func(rt *rapid.T, m randomMachine, untouched files) {
		m.changes(rt, "apply", "--auto-approve")
		m.changes(rt, "destroy", "--auto-approve")
		m.state(t).mustEqual(rt, untouched, "after destroy")
	})
}

func TestPlanPredictsApply(t *testing.T) {
	forRandomMachines(t, func(rt *rapid.T, m randomMachine, _ files) {
		before, entries := m.state(t), map[clientFile]map[string]clients.Entry{}
		for _, file := range m.files {
			entries[file] = file.entries(rt)
		}
		planned := m.changes(rt, "plan")
		m.state(t).mustEqual(rt, before, "after a plan")
		if made := m.changes(rt, "apply", "--auto-approve"); !reflect.DeepEqual(made, planned) {
			rt.Fatalf("planned %s\nmade %s", planned, made)
		}
		for _, file := range m.files {
			now := file.entries(rt)
			for _, name := range serverNames {
				if matches, got := m.matchesPlan(planned, file, name, entries[file][name]), now[name]; !matches(got) {
					rt.Fatalf("%s in %s was %+v and is %+v, after the plan %s", name, file.path, entries[file][name], got,
						planned)
				}
			}
			extra := slices.DeleteFunc(slices.Collect(maps.Keys(now)), func(name string) bool {
				return slices.Contains(serverNames, name)
			})
			if len(extra) > 0 {
				rt.Fatalf("%s has gained %s", file.path, extra)
			}
		}
	})
}

// matchesPlan returns a function that reports whether an entry is what the plan predicted. It considers every
// client that uses the file, because two clients can share one.
func (m randomMachine) matchesPlan(
	planned []change, file clientFile, name string, before clients.Entry,
) func(clients.Entry) bool {
	var writes *change
	var deletes bool
	for _, reader := range m.files {
		at := slices.IndexFunc(planned, func(c change) bool {
			return c.Address == fmt.Sprintf("client.%s[%q]", reader.client.ID, name)
		})
		switch {
		case at < 0 || reader.path != file.path:
		case planned[at].Action == "delete":
			deletes = true
		default:
			writes = &planned[at]
		}
	}
	return func(got clients.Entry) bool {
		if writes == nil {
			return reflect.DeepEqual(got, before) != deletes && (!deletes || got.Command == "" || got.Command == "theirs")
		}
		var want clients.Entry
		after, _ := json.Marshal(writes.After)
		return json.Unmarshal(after, &want) == nil && got.Command == want.Command && slices.Equal(got.Args, want.Args)
	}
}
