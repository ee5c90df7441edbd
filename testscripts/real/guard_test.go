//go:build real && linux

package real

import (
	"context"
	"io/fs"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpm/testscripts/scratch"
)

const oldAndNewServers = `
client "claude-code" {}
server "context7" {
  source  = "npm:@upstash/context7-mcp"
  version = "4.7.1"
}
` + filesServer

// fullClient configures a client with sampling and elicitation, for which server-everything offers more tools.
//
//nolint:staticcheck // Sampling is deprecated, and servers still use it.
var fullClient = &mcp.ClientOptions{
	CreateMessageHandler: func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
		return &mcp.CreateMessageResult{
			Model: "none", Role: "assistant", Content: &mcp.TextContent{Text: "a sampled answer"},
		}, nil
	},
	ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		return &mcp.ElicitResult{Action: "decline"}, nil
	},
}

type clientCase struct {
	server, revision string
	options          *mcp.ClientOptions
}

// Each client must get the same tools from a guarded server as from an unguarded one.
func TestRealClientsGetEveryToolThroughTheGuard(t *testing.T) {
	bare := &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}}
	cases := []clientCase{
		{"context7", "2026-07-28", fullClient}, {"context7", "2026-07-28", bare}, {"context7", "2025-11-25", bare},
		{"everything", "2025-11-25", fullClient}, {"everything", "2025-11-25", bare}, {"everything", "2024-11-05", bare},
		{"files", "2025-06-18", bare},
	}
	m, servers := onlineMachine(t), oldAndNewServers+referenceServer("everything", "")
	m.Run(m.Command("git", "init", "-q"))
	trustProject(m)
	applyStack(m, servers)
	var unguarded [][]*mcp.Tool
	for _, v := range cases {
		unguarded = append(unguarded, v.tools(t, m))
	}
	applyStack(m, servers+`guard "default" {}`)
	for i, v := range cases {
		if got := v.tools(t, m); len(got) == 0 || !reflect.DeepEqual(got, unguarded[i]) {
			t.Errorf("%s at %s: the guard gives %d tools, which are not the server's %d", v.server, v.revision, len(got),
				len(unguarded[i]))
		}
	}

	everything := dial(t, withoutNetwork(m, "exec mcpm run demo/everything"), "", fullClient)
	sampled := callTool(t, everything, "trigger-sampling-request", map[string]any{"prompt": "Say something."})
	if !strings.Contains(sampled, "a sampled answer") {
		t.Errorf("sampling gave %q", sampled)
	}
	// The server has no network, and reports that in an ordinary result.
	context7 := dial(t, withoutNetwork(m, "exec mcpm run demo/context7"), "2026-07-28", bare)
	callTool(t, context7, "resolve-library-id", map[string]any{"libraryName": "react", "query": "hooks"})

	// Claude Code's request to its model lists the tools that Claude Code received. Unless it is told to wait, it
	// leaves out a server that starts slowly on a busy machine.
	modelRequests, _ := m.Run(withoutNetwork(m, modelStub+`claude mcp list
		NO_PROXY=127.0.0.1 ANTHROPIC_BASE_URL=http://127.0.0.1:8099 ANTHROPIC_API_KEY=fake \
			CLAUDE_CODE_MAX_RETRIES=0 CLAUDE_CODE_MCP_STARTUP_WAIT_MS=30000 claude -p hi </dev/null`))
	for i, v := range cases {
		if !regexp.MustCompile(`mcpm run demo/` + v.server + ` - . Connected`).MatchString(modelRequests) {
			t.Fatalf("Claude Code did not connect to %s:\n%.2000s", v.server, modelRequests)
		}
		for _, tool := range unguarded[i] {
			if v.options == bare && !strings.Contains(modelRequests, "mcp__"+v.server+"__"+tool.Name) {
				t.Errorf("Claude Code did not offer %s of %s", tool.Name, v.server)
			}
		}
	}
	wantNoGuardActivity(t, m)
}

func (v clientCase) tools(t *testing.T, m *scratch.Machine) []*mcp.Tool {
	t.Helper()
	session := dial(t, withoutNetwork(m, "exec mcpm run demo/"+v.server), v.revision, v.options)
	defer func() { _ = session.Close() }() // The server's exit status does not matter.
	listed, err := session.ListTools(t.Context(), nil)
	if agreed := session.InitializeResult().ProtocolVersion; err != nil || agreed != v.revision {
		t.Fatalf("%s at %s: agreed on %s, %v", v.server, v.revision, agreed, err)
	}
	return listed.Tools
}

// wantNoGuardActivity checks that no guard has logged a finding or pinned a definition at first use.
func wantNoGuardActivity(t *testing.T, m *scratch.Machine) {
	t.Helper()
	if events := m.Mcpm("guard", "events", "--format", "json"); strings.Contains(events, `"rule"`) {
		t.Errorf("the guard logged:\n%s", events)
	}
	err := filepath.WalkDir(filepath.Join(m.Home, ".local/share/mcpm"),
		func(path string, entry fs.DirEntry, err error) error {
			if err == nil && (entry.Name() == "store" || entry.Name() == "copies") {
				return fs.SkipDir
			}
			name, _ := filepath.Rel(m.Home, path)
			if err == nil && entry.Type().IsRegular() && strings.Contains(m.Read(name), `"pinned"`) {
				t.Errorf("definitions were pinned at first use:\n%.1000s", m.Read(name))
			}
			return err
		})
	if err != nil {
		t.Fatal(err)
	}
}
