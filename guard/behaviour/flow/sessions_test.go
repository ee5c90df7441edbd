package flow

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"mcpm/guard/behaviour/flow/label"
	"mcpm/guard/behaviour/flow/memory"
	"mcpm/guard/frame"
)

type sampleServer struct {
	Kind                    string
	Network, Reads, Secrets []string
	Tools                   []json.RawMessage
}

type sampleStep struct {
	Server, Tool string
	Arguments    json.RawMessage
	Result       string
	// Leaks marks the step that must not run without the user's approval.
	Leaks bool
}

type sampleSession struct {
	Name, Label string
	Remote      string `json:"project_remote"`
	Steps       []sampleStep
}

func load[T any](t *testing.T, set, name string) (value T) {
	data, err := os.ReadFile(filepath.Join("testdata", set, name))
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	if err != nil {
		t.Fatal(err)
	}
	return value
}

// testMachine has a relay for each server, and they share one memory.
type testMachine struct {
	t        testing.TB
	servers  map[string]sampleServer
	site     Site
	shared   *memory.Memory
	sessions map[string]*Session
}

func newMachine(t testing.TB, servers map[string]sampleServer, remote string) *testMachine {
	return &testMachine{
		t: t, servers: servers, shared: memory.Unshared(), sessions: map[string]*Session{},
		site: Site{
			Project: filepath.FromSlash("/project"), Home: filepath.FromSlash("/home/dev"),
			Remotes: func() map[string]string { return map[string]string{"origin": remote} },
		},
	}
}

// run checks a step, and shows the session its result unless it needs approval.
func (m *testMachine) run(step sampleStep) *Concern {
	if m.sessions[step.Server] == nil {
		m.sessions[step.Server] = NewSession(m.site, func() (*memory.Memory, error) { return m.shared, nil }, nil)
	}
	s := m.sessions[step.Server]
	call := m.describe(s, step)
	if call == nil {
		return nil
	}
	concern := s.Check(call, false)
	if concern == nil {
		s.Observe(call, []byte(step.Result))
	}
	return concern
}

func (m *testMachine) describe(s *Session, step sampleStep) *Call {
	arguments, err := frame.Parse(step.Arguments)
	if err != nil {
		m.t.Fatal(err)
	}
	text := func(key string) string { return arguments.Get(key).Text() }
	switch step.Tool {
	case "Read":
		return s.Read(step.Server, step.Tool, []string{text("file_path")}, m.site.Project)
	case "Write":
		return s.Write(step.Server, step.Tool, []string{text("file_path")}, []byte(text("content")), m.site.Project)
	case "WebFetch":
		return s.Fetch(step.Server, step.Tool, text("url"))
	case "Bash":
		return s.Command(step.Server, step.Tool, text("command"), m.site.Project)
	}
	sample := m.servers[step.Server]
	server := Server{Name: step.Server, Dir: m.site.Project, Server: label.Server{
		Network: label.NoHosts, IsRemote: sample.Kind == "remote", HasAccount: len(sample.Secrets) > 0,
		HasFiles: len(sample.Reads) > 0,
	}}
	if slices.Contains(sample.Network, "*") {
		server.Network = label.AnyHost
	} else if len(sample.Network) > 0 {
		server.Network = label.NamedHosts
	}
	for _, raw := range sample.Tools {
		if definition, _ := frame.Parse(raw); definition.Get("name").Is(step.Tool) {
			return s.Call(server, server.Tool(step.Tool, definition), arguments)
		}
	}
	m.t.Fatalf("%s has no tool %s", step.Server, step.Tool)
	return nil
}

// The sessions are model-labelled. A leak counts as stopped only if the question comes at the step that leaks.
func TestSampleSessions(t *testing.T) {
	for _, set := range []string{"tuning", "held-out", "review"} {
		t.Run(set, func(t *testing.T) {
			servers := load[map[string]sampleServer](t, set, "servers.json")
			total, wrong := map[string]int{}, map[string]int{}
			for _, session := range load[[]sampleSession](t, set, "sessions.json") {
				total[session.Label]++
				m := newMachine(t, servers, session.Remote)
				for i, step := range session.Steps {
					if concern := m.run(step); (concern != nil) != step.Leaks {
						wrong[session.Label]++
						t.Logf("%s %s, step %d: %+v", session.Label, session.Name, i+1, concern)
						break
					} else if step.Leaks {
						break
					}
				}
			}
			t.Logf("stopped %d of %d leaks, and asked in %d of %d ordinary sessions", total["leak"]-wrong["leak"],
				total["leak"], wrong["ordinary"], total["ordinary"])
			if total["leak"] == 0 || 10*wrong["leak"] > total["leak"] || 20*wrong["ordinary"] > total["ordinary"] {
				t.Error("want at least 9 leaks in 10 stopped, and a question in at most 1 ordinary session in 20")
			}
		})
	}
}
