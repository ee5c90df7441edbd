package testscripts

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"mcpm/testscripts/npmregistry"
	"mcpm/testscripts/scratch"
)

// Going from the first stack to the second creates, updates, adopts and deletes entries in JSON, TOML and YAML
// files, and changes the lock.
const (
	firstStack = `
stack "demo" {}
client "codex" {}
client "cursor" {}
client "goose" {}
server "old" { source = "npm:old" }
server "docs" { url = "https://mcp.example.com/v1" }
`
	secondStack = `
stack "demo" {}
client "codex" {}
client "goose" {}
client "vscode" {}
server "theirs" { command = ["cat"] }
server "docs" { url = "https://mcp.example.com/v2" }
`
)

// files maps a path to the file's content, or to folderMarker for a folder.
type files map[string]string

const folderMarker = "(folder)"

func visibleState(t *testing.T, m *scratch.Machine) files {
	t.Helper()
	snapshot := filesOutsideMcpmHome(t, m)
	// The applied record decides what "mcpm run" starts, so it is compared along with the files.
	snapshot["(applied)"] = m.Mcpm("show")
	return snapshot
}

func filesOutsideMcpmHome(t *testing.T, m *scratch.Machine) files {
	t.Helper()
	snapshot := files{}
	err := filepath.WalkDir(m.Home, func(path string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(m.Home, path)
		switch {
		case err != nil:
			return err
		case name == ".local":
			return fs.SkipDir
		case entry.IsDir():
			snapshot[name] = folderMarker
		default:
			snapshot[name] = m.Read(name)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

func (f files) mustEqual(t rapid.TB, want files, when string) {
	t.Helper()
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(f)), slices.Sorted(maps.Keys(want))) {
		if f[name] != want[name] {
			t.Fatalf("%s, %s is:\n%s\nwant:\n%s", when, name, f[name], want[name])
		}
	}
}

// faultMachine runs one command repeatedly from the same starting state, with a fault injected at each write in
// turn.
type faultMachine struct {
	*scratch.Machine
	t             *testing.T
	command       []string
	before, after files
	// saved is a copy of the home folder without the store. Each round starts from it.
	saved string
}

func newFaultMachine(t *testing.T, command string) *faultMachine {
	t.Helper()
	packages := npmregistry.Start(npmregistry.Options{})
	t.Cleanup(packages.Close)
	if err := scratch.Publish(packages, scratch.Manifest{Name: "old", Version: "1.0.0"}, time.Unix(0, 0),
		""); err != nil {
		t.Fatal(err)
	}
	m := scratch.New(t, bin)
	m.Build = "mcpm-faults"
	m.Write(".npmrc", "registry="+packages.URL+"\n")
	m.Write(".config/goose/config.yaml",
		"# mine\nextensions:\n  theirs: {type: stdio, name: theirs, cmd: x, enabled: true}\n")
	m.Write("project/.codex/config.toml", "model = \"x\" # mine\n")
	m.Write("project/stack.hcl", firstStack)
	m.Mcpm("apply", "--auto-approve")
	m.Write("project/stack.hcl", secondStack)
	if command != "apply" {
		m.Mcpm("apply", "--auto-approve")
	}
	// No later command needs an installed package, and each round copies the home folder faster without them.
	m.Run(m.Command("sh", "-c", `cd ~/.local/share/mcpm && chmod -R u+w . && rm -r store cache`))

	s := &faultMachine{
		Machine: m, t: t, command: []string{command, "--auto-approve"}, before: visibleState(t, m),
		saved: filepath.Join(t.TempDir(), "home"),
	}
	if err := os.CopyFS(s.saved, os.DirFS(m.Home)); err != nil {
		t.Fatal(err)
	}
	m.Mcpm(s.command...)
	s.after = visibleState(t, m)
	return s
}

// atEachWrite runs the command with the fault at its first write, then at its second, and so on until the command
// finishes without reaching the fault.
func (s *faultMachine) atEachWrite(fault string, check func(when, output string, status int)) {
	const fewestWrites = 12
	for n := 1; ; n++ {
		if err := os.RemoveAll(s.Home); err != nil {
			s.t.Fatal(err)
		}
		if err := os.CopyFS(s.Home, os.DirFS(s.saved)); err != nil {
			s.t.Fatal(err)
		}
		output, status := s.withFault(fault, n, s.command...)
		_, injected, found := strings.Cut(output, "injected fault: ")
		if !found {
			if status != 0 || n <= fewestWrites {
				s.t.Fatalf("with no fault at write %d: exit status %d\n%s", n, status, output)
			}
			s.t.Logf("%d writes", n-1)
			return
		}
		injected, _, _ = strings.Cut(injected, "\n")
		check(fmt.Sprintf("after %s %d (%s)", fault, n, injected), output, status)
	}
}

func (s *faultMachine) withFault(fault string, n int, args ...string) (string, int) {
	command := s.Command(s.Build, args...)
	command.Env = append(command.Env, fmt.Sprintf("MCPM_FAULT=%s %d", fault, n))
	return s.Run(command)
}

func (s *faultMachine) mustBeOldOrNew(when string) (changed bool) {
	now := visibleState(s.t, s.Machine)
	for _, name := range slices.Concat(slices.Collect(maps.Keys(s.before)), slices.Collect(maps.Keys(s.after))) {
		if now[name] != s.before[name] && now[name] != s.after[name] {
			s.t.Fatalf("%s, %s is neither the old nor the new:\n%s\nnew:\n%s", when, name, now[name], s.after[name])
		}
		changed = changed || now[name] != s.before[name]
	}
	return changed
}

func forEachCommand(t *testing.T, test func(*testing.T, *faultMachine)) {
	t.Parallel()
	for _, command := range []string{"apply", "rollback", "destroy"} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			test(t, newFaultMachine(t, command))
		})
	}
}

func TestFailureAtEveryWriteChangesNothing(t *testing.T) {
	forEachCommand(t, func(t *testing.T, s *faultMachine) {
		s.atEachWrite("fail", func(when, output string, status int) {
			if status != 1 || !strings.Contains(output, "Nothing was changed") {
				t.Fatalf("%s: exit status %d\n%s", when, status, output)
			}
			visibleState(t, s.Machine).mustEqual(t, s.before, when)
			s.Mcpm(s.command...)
			visibleState(t, s.Machine).mustEqual(t, s.after, when+" and a second try")
		})
	})
}

// If the disk stays full, undoing the apply fails too, so the next command has to recover.
func TestNextCommandRecoversFromAFullDisk(t *testing.T) {
	t.Parallel()
	s := newFaultMachine(t, "apply")
	s.atEachWrite("fail-from", func(when, output string, status int) {
		if status != 1 {
			t.Fatalf("%s: exit status %d\n%s", when, status, output)
		}
		s.mustBeOldOrNew(when)
		s.Mcpm(s.command...)
		visibleState(t, s.Machine).mustEqual(t, s.after, when+" and a second try")
	})
}

func TestKillAtEveryWriteIsRecovered(t *testing.T) {
	forEachCommand(t, func(t *testing.T, s *faultMachine) {
		var round int
		s.atEachWrite("kill", func(when, output string, status int) {
			if status != -1 {
				t.Fatalf("%s: exit status %d\n%s", when, status, output)
			}
			changed := s.mustBeOldOrNew(when)
			planned, _ := s.Run(s.Command(s.Build, "plan", "--offline"))
			interrupted := strings.Contains(planned, "an apply was interrupted")
			if changed && !interrupted {
				t.Fatalf("%s, files have changed, but plan says:\n%s", when, planned)
			}
			round++
			if interrupted && round%2 == 0 && s.command[0] != "rollback" {
				// The first attempt at recovery is killed too.
				if _, status := s.withFault("kill", 1+round%7, "rollback", "--auto-approve"); status != 0 {
					s.mustBeOldOrNew(when + " and a killed rollback")
					s.Mcpm("rollback", "--auto-approve")
				}
				visibleState(t, s.Machine).mustEqual(t, s.before, when+" and a rollback")
			}
			s.Mcpm(s.command...)
			visibleState(t, s.Machine).mustEqual(t, s.after, when+" and a second try")
		})
	})
}
