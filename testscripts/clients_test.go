package testscripts

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"mcpm/providers/clients"
	"mcpm/spec/stack"
	"mcpm/testscripts/scratch"
)

func TestEveryClientInEveryScope(t *testing.T) {
	t.Parallel()
	for _, client := range clients.All() {
		for _, scope := range []stack.Scope{stack.ScopeUser, stack.ScopeProject} {
			if scope == stack.ScopeProject && !client.HasProjectScope() {
				continue
			}
			t.Run(client.ID+"/"+string(scope), func(t *testing.T) {
				t.Parallel()
				m := scratch.New(t, bin)
				machine := clients.Machine{OS: runtime.GOOS, Home: m.Home, Getenv: func(string) string { return "" }}
				name, _ := filepath.Rel(m.Home, client.Locate(machine, scope, m.Project))
				if scope == stack.ScopeUser {
					m.Write(name, "")
				}
				m.Write("project/stack.hcl", fmt.Sprintf(
					"stack \"demo\" {}\nclient %q { scope = %q }\nserver \"a\" { command = [\"sh\"] }\n", client.ID, scope))
				before := visibleState(t, m)

				m.Mcpm("apply", "--auto-approve")
				written := m.Read(name)
				staysOnMachine := scope == stack.ScopeUser && !client.Syncs(scope)
				if !strings.Contains(written, "demo/a") || strings.Contains(written, bin) != staysOnMachine {
					t.Fatalf("%s holds:\n%s", name, written)
				}
				m.Mcpm("plan", "--detailed-exitcode")
				m.Mcpm("destroy", "--auto-approve")
				visibleState(t, m).mustEqual(t, before, "after destroy")
			})
		}
	}
}

// The first apply adds an entry to each sample file, and the second adopts the file's own entries. A destroy must
// then restore the file's bytes.
func TestDestroyRestoresSampleFiles(t *testing.T) {
	t.Parallel()
	samples, _ := filepath.Glob("testdata/client-files/*")
	if len(samples) == 0 {
		t.Fatal("testdata/client-files is empty")
	}
	// This optional folder is outside the repository, and only adds cases.
	more, _ := filepath.Glob("../../shared/data/client-configs/*/*")
	samples = append(samples, more...)
	const added = "server \"added\" { command = [\"sh\"] }\n"
	for _, sample := range samples {
		t.Run(filepath.Base(sample), func(t *testing.T) {
			t.Parallel()
			original, err := os.ReadFile(sample)
			if err != nil {
				t.Fatal(err)
			}
			m := scratch.New(t, bin)
			m.Write("project/config", string(original))
			head := fmt.Sprintf("stack \"demo\" {}\nclient %q { path = \"config\" }\n", clientOfSample(filepath.Base(sample)))

			m.Write("project/stack.hcl", head+added)
			m.Mcpm("apply", "--auto-approve")
			adopting := head + added
			for _, name := range []string{"u", "r", "p", "notes", "wiki", "dotted", "db"} {
				// Another entry of that sample refers to an anchor in this one, so it cannot be replaced.
				if name != "notes" || !strings.HasPrefix(filepath.Base(sample), "anchors") {
					adopting += fmt.Sprintf("server %q { command = [\"sh\"] }\n", name)
				}
			}
			m.Write("project/stack.hcl", adopting)
			m.Mcpm("apply", "--auto-approve")
			m.Mcpm("plan", "--detailed-exitcode")

			m.Mcpm("destroy", "--auto-approve")
			if got := m.Read("project/config"); got != string(original) {
				t.Errorf("after destroy:\n%s\nwant:\n%s", got, original)
			}
		})
	}
}

// clientOfSample returns the client that a sample file's name mentions, or Cursor if it mentions none.
func clientOfSample(sample string) string {
	for _, client := range clients.All() {
		if slices.Contains(strings.Split(sample, "."), strings.TrimSuffix(client.ID, "-cli")) {
			return client.ID
		}
	}
	return "cursor"
}
