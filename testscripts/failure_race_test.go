//go:build linux || darwin

package testscripts

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

// additions describes how each client adds a server to its file: it inserts entry just ahead of anchor.
var additions = map[string]struct{ anchor, entry string }{
	".claude.json":               {`"db":`, `"%s": {"command": "x"}, `},
	".config/goose/config.yaml":  {"  db:", "  %s: {type: stdio, cmd: x}\n"},
	"project/.codex/config.toml": {"[mcp_servers.db]", "[mcp_servers.%s]\ncommand = \"x\"\n\n"},
	"project/.cursor/mcp.json":   {`"db":`, `"%s": {"command": "x"}, `},
}

func withServer(file, content, server string) string {
	add := additions[file]
	return strings.Replace(content, add.anchor, fmt.Sprintf(add.entry, server)+add.anchor, 1)
}

func (m *failureMachine) addServer(file, server string) error {
	content, err := os.ReadFile(m.path(file))
	if err != nil {
		return err
	}
	next := m.path(file) + ".next"
	return errors.Join(os.WriteFile(next, []byte(withServer(file, string(content), server)), 0o644),
		os.Rename(next, m.path(file)))
}

// Two applies run at once. Meanwhile Claude Code keeps adding servers under its lock, and each other client adds
// one server at a random moment.
func TestRacingWriters(t *testing.T) {
	t.Parallel()
	m, random := newFailureMachine(t, applied), rand.New(rand.NewPCG(*seed, 0))
	for round := range rounds(5, 100) {
		m.reset()
		added, done := map[string]int{}, make(chan struct{})
		var writers, applies errgroup.Group
		for _, file := range []string{
			".config/goose/config.yaml", "project/.codex/config.toml", "project/.cursor/mcp.json",
		} {
			delay := time.Duration(random.Float64() * float64(m.applyTime))
			added[file] = 1
			writers.Go(func() error {
				time.Sleep(delay)
				return m.addServer(file, "racer0")
			})
		}
		writers.Go(func() error {
			for lock := m.path(".claude.json.lock"); ; {
				select {
				case <-done:
					return nil
				case <-time.After(5 * time.Millisecond):
				}
				if os.Mkdir(lock, 0o700) != nil {
					continue
				}
				err := errors.Join(m.addServer(".claude.json", fmt.Sprint("racer", added[".claude.json"])), os.Remove(lock))
				if err != nil {
					return err
				}
				added[".claude.json"]++
			}
		})
		for range 2 {
			applies.Go(func() error {
				output, err := m.apply().CombinedOutput()
				if err != nil && !strings.Contains(string(output), "changed after the plan was made") {
					return fmt.Errorf("%w\n%s", err, output)
				}
				return nil
			})
		}
		err := applies.Wait()
		close(done)
		m.must(errors.Join(err, writers.Wait()))

		m.Mcpm("apply", "--auto-approve")
		m.Mcpm("plan", "--offline", "--detailed-exitcode")
		m.Mcpm("destroy", "--auto-approve")
		for file, want := range unmanagedFiles {
			for i := range added[file] {
				want = withServer(file, want, fmt.Sprint("racer", i))
			}
			if got := m.Read(file); got != want {
				t.Fatalf("in round %d, %s is:\n%s\nwant:\n%s", round, file, got, want)
			}
		}
	}
}
