//go:build real && linux

package real

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mcpm/testscripts/scratch"
)

// A check is one requirement in one scenario of the official suite.
type check struct{ scenario, id string }

// results maps each check that ran to the reason for its failure, or to "" if it passed.
type results map[check]string

// runSuite runs the conformance suite. It reads the results from the suite's files, because the exit status has no
// detail.
func (m isolatedMachine) runSuite(arguments string) (results, string) {
	m.t.Helper()
	dir := m.t.TempDir()
	output, _ := m.Run(m.command(fmt.Sprintf("exec timeout 300 conformance %s --output-dir '%s'", arguments, dir)))
	got, stamp := results{}, regexp.MustCompile(`-\d{4}-\d\d-\d\dT.*`)
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Base(name) != "checks.json" {
			return err
		}
		var checks []struct{ ID, Status, ErrorMessage string }
		content, _ := os.ReadFile(filepath.Join(dir, name))
		err = json.Unmarshal(content, &checks)
		for _, c := range checks {
			if key := (check{stamp.ReplaceAllString(name, ""), c.ID}); c.Status == "FAILURE" || c.Status == "WARNING" {
				got[key] = c.Status + " " + c.ErrorMessage
			} else if _, ran := got[key]; c.Status == "SUCCESS" && !ran {
				got[key] = ""
			}
		}
		return err
	})
	if err != nil || len(got) == 0 {
		m.t.Fatalf("conformance %s: %v\n%s", arguments, err, output)
	}
	return got, output
}

func (r results) passes(c check) bool {
	why, ran := r[c]
	return ran && why == ""
}

func (r results) passed() (count int) {
	for c := range r {
		if r.passes(c) {
			count++
		}
	}
	return count
}

func buildFixture(t testing.TB, name string) {
	t.Helper()
	if err := scratch.BuildFixture(bin, name); err != nil {
		t.Fatal(err)
	}
}

// The suite supports only HTTP, so it reaches mcpm through httpadapter. A check that also fails with the adapter
// alone does not count against mcpm.
func TestRealServerConformsThroughGuardAndBridge(t *testing.T) {
	buildSDKProgram(t, "everything-server")
	buildFixture(t, "httpadapter")
	for revision, stateless := range map[string]bool{"2025-11-25": false, "2026-07-28": true} {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			m := newIsolatedMachine(t)
			// The suite changes a server's lists, so each run gets a separate server.
			for _, port := range []int{3001, 3004} {
				m.serve(port, fmt.Sprintf("everything-server -http=127.0.0.1:%d -stateless=%t", port, stateless))
			}
			m.apply("http://127.0.0.1:3004/mcp", "")
			m.serve(3002, "httpadapter 127.0.0.1:3002 everything-server")
			m.serve(3003, "httpadapter 127.0.0.1:3003 mcpm run demo/remote")
			runOnPort := func(port int) results {
				got, _ := m.runSuite(fmt.Sprintf("server --url http://127.0.0.1:%d/mcp --requirements %s", port, revision))
				return got
			}
			direct, adapted, guarded := runOnPort(3001), runOnPort(3002), runOnPort(3003)
			for c := range direct {
				switch {
				case !direct.passes(c) || guarded.passes(c):
				case adapted.passes(c):
					t.Errorf("%v passes only without mcpm: %s", c, guarded[c])
				default:
					t.Logf("%v also fails with the adapter alone: %.150s", c, guarded[c])
				}
			}
			t.Logf("of %d checks, %d pass directly, %d through the adapter, and %d through the adapter and mcpm", len(direct),
				direct.passed(), adapted.passed(), guarded.passed())
		})
	}
}

func TestRealClientConformsThroughRunAndLogin(t *testing.T) {
	buildSDKProgram(t, "everything-client")
	buildFixture(t, "conformanceclient")
	m := newIsolatedMachine(t)
	passing := func(client string) (scenarios map[string]bool, got results) {
		got, output := m.runSuite("client --suite all --timeout 240000 --command " + client)
		// This scenario times a reconnection, so it runs again without the load of the other scenarios.
		const timed = "sse-retry"
		alone, verdict := m.runSuite("client --scenario " + timed + " --command " + client)
		maps.Copy(got, alone)
		scenarios = map[string]bool{}
		if strings.Contains(verdict, "OVERALL: PASSED") {
			scenarios[timed] = true
		}
		for _, line := range regexp.MustCompile(`(?m)^✓ (\S+): [1-9]\d* passed, 0 failed`).FindAllStringSubmatch(output,
			-1) {
			scenarios[line[1]] = true
		}
		return scenarios, got
	}
	theirs, theirChecks := passing("everything-client")
	ours, ourChecks := passing("conformanceclient")
	for _, scenario := range slices.Sorted(maps.Keys(theirs)) {
		if !ours[scenario] {
			t.Errorf("%s passes only with the SDK's own client", scenario)
		}
	}
	for c, why := range ourChecks {
		if why != "" && theirs[c.scenario] && theirChecks[c] == "" {
			t.Errorf("%v: %s", c, why)
		}
	}
	for c := range theirChecks {
		if _, ran := ourChecks[c]; !ran && theirs[c.scenario] && !strings.HasPrefix(c.scenario, "auth/") {
			t.Errorf("%v was not reached", c)
		}
	}
	t.Logf("%d scenarios pass with the SDK's own client, and %d through mcpm", len(theirs), len(ours))
	if len(theirs) == 0 {
		t.Error("the suite passed nothing, so nothing was compared")
	}
}
