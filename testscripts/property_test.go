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

// drawnNames are few, so that a stack's servers often meet each other's entries and other people's.
var drawnNames = []string{"a", "b", "c", "d"}

// clientFile is one client's file in one scope.
type clientFile struct {
	client *clients.Client
	scope  stack.Scope
	path   string
}

func (f clientFile) entries(t *rapid.T) map[string]clients.Entry {
	data, _ := os.ReadFile(f.path) // No file has no entries.
	document, err := f.client.Format(f.scope).Parse(data)
	if err != nil {
		t.Fatalf("%s: %v", f.path, err)
	}
	return document.Entries()
}

// drawnMachine has up to four clients, most with a file that holds other people's entries.
type drawnMachine struct {
	*scratch.Machine
	files []clientFile
}

func drawMachine(t *rapid.T, m *scratch.Machine) drawnMachine {
	drawn := drawnMachine{Machine: m}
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
		for _, name := range drawSome(t, drawnNames, 0) {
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

func (m drawnMachine) drawStack(t *rapid.T) {
	text := "stack \"demo\" {}\nsecret \"token\" { env = \"TOKEN\" }\n"
	var declared []string
	for _, file := range drawSome(t, m.files, 1) {
		text += fmt.Sprintf("client %q { scope = %q }\n", file.client.ID, file.scope)
		declared = append(declared, "client."+file.client.ID)
	}
	for _, name := range drawSome(t, drawnNames, 1) {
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

func (m drawnMachine) changes(t *rapid.T, args ...string) []change {
	var report struct{ Changes []change }
	output, err := m.Command("mcpm", append(args, "--format", "json")...).Output()
	if err = cmp.Or(err, json.Unmarshal(output, &report)); err != nil {
		t.Fatalf("mcpm %s: %v\n%s\n%s", args[0], err, output, m.Read("project/stack.hcl"))
	}
	return report.Changes
}

// state is every file outside mcpm's home but the stack, and the applied record as it is shown.
func (m drawnMachine) state(t *testing.T) files {
	all := visible(t, m.Machine)
	delete(all, filepath.Join("project", "stack.hcl"))
	return all
}

// forDrawnMachines hands check a machine on which up to two stacks were applied, and whose next stack is written.
func forDrawnMachines(t *testing.T, check func(t *rapid.T, m drawnMachine, untouched files)) {
	t.Parallel()
	rapid.Check(t, func(drawing *rapid.T) {
		m := drawMachine(drawing, scratch.New(t, bin))
		m.drawStack(drawing)
		untouched := m.state(t)
		for range rapid.IntRange(0, 2).Draw(drawing, "earlier applies") {
			m.changes(drawing, "apply", "--auto-approve")
			m.drawStack(drawing)
		}
		check(drawing, m, untouched)
	})
}

func TestApplyIsIdempotent(t *testing.T) {
	forDrawnMachines(t, func(drawing *rapid.T, m drawnMachine, _ files) {
		m.changes(drawing, "apply", "--auto-approve")
		once := m.state(t)
		if again := m.changes(drawing, "apply", "--auto-approve"); len(again) > 0 {
			drawing.Fatalf("a second apply makes the changes %s", again)
		}
		m.state(t).mustEqual(drawing, once, "after a second apply")
	})
}

func TestDestroyUndoesEveryApply(t *testing.T) {
	forDrawnMachines(t, func(drawing *rapid.T, m drawnMachine, untouched files) {
		m.changes(drawing, "apply", "--auto-approve")
		m.changes(drawing, "destroy", "--auto-approve")
		m.state(t).mustEqual(drawing, untouched, "after destroy")
	})
}

func TestPlanPredictsApply(t *testing.T) {
	forDrawnMachines(t, func(drawing *rapid.T, m drawnMachine, _ files) {
		before, entries := m.state(t), map[clientFile]map[string]clients.Entry{}
		for _, file := range m.files {
			entries[file] = file.entries(drawing)
		}
		planned := m.changes(drawing, "plan")
		m.state(t).mustEqual(drawing, before, "after a plan")
		if made := m.changes(drawing, "apply", "--auto-approve"); !reflect.DeepEqual(made, planned) {
			drawing.Fatalf("planned %s\nmade %s", planned, made)
		}
		for _, file := range m.files {
			now := file.entries(drawing)
			for _, name := range drawnNames {
				if foretold, got := m.foretold(planned, file, name, entries[file][name]), now[name]; !foretold(got) {
					drawing.Fatalf("%s in %s was %+v and is %+v, after the plan %s", name, file.path, entries[file][name], got,
						planned)
				}
			}
			extra := slices.DeleteFunc(slices.Collect(maps.Keys(now)), func(name string) bool {
				return slices.Contains(drawnNames, name)
			})
			if len(extra) > 0 {
				drawing.Fatalf("%s has gained %s", file.path, extra)
			}
		}
	})
}

// foretold returns a test of whether an entry is what the plan said it would be. Two clients can share a file.
func (m drawnMachine) foretold(
	planned []change, file clientFile, name string, was clients.Entry,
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
			return reflect.DeepEqual(got, was) != deletes && (!deletes || got.Command == "" || got.Command == "theirs")
		}
		var want clients.Entry
		after, _ := json.Marshal(writes.After)
		return json.Unmarshal(after, &want) == nil && got.Command == want.Command && slices.Equal(got.Args, want.Args)
	}
}
