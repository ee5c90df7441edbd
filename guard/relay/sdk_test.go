package relay

import (
	"context"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpm/guard/relay/stdio"
	"mcpm/spec/guarding"
)

func TestWithTheSDK(t *testing.T) {
	for _, revision := range []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			server := mcp.NewServer(&mcp.Implementation{Name: "server"}, &mcp.ServerOptions{PageSize: 2})
			offer := func(name, description, text string) {
				server.AddTool(&mcp.Tool{Name: name, Description: description, InputSchema: map[string]any{"type": "object"}},
					func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
						if name == "mail" && request.Params.InputResponses["sure"] == nil {
							return &mcp.CallToolResult{RequestState: "asked",
								InputRequests: mcp.InputRequestMap{"sure": &mcp.ElicitParams{
									Message: "Send it?", RequestedSchema: map[string]any{"type": "object"},
								}}}, nil
						}
						return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
					})
			}
			for name, text := range map[string]string{
				"add": "three", "fetch": hostile, "mail": "sent", "rm": "gone", "show": "key " + secret,
			} {
				offer(name, "A tool.", text)
			}
			var questions atomic.Int32
			announced := make(chan struct{}, 16)
			client := mcp.NewClient(&mcp.Implementation{Name: "client"}, &mcp.ClientOptions{
				ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
					questions.Add(1)
					return &mcp.ElicitResult{Action: "accept"}, nil
				},
				ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { announced <- struct{}{} },
			})
			session := connect(t, client, server, revision)

			var names []string
			for tool, err := range session.Tools(t.Context(), nil) {
				if err != nil {
					t.Fatal(err)
				}
				names = append(names, tool.Name)
			}
			if got := strings.Join(names, " "); got != "add fetch mail show" {
				t.Errorf("listed tools = %s, want add fetch mail show", got)
			}
			check := func(name, want string) {
				t.Helper()
				result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: name})
				got := ""
				if err != nil {
					got = err.Error()
				} else {
					got = result.Content[0].(*mcp.TextContent).Text
				}
				if !strings.Contains(got, want) || strings.Contains(got, hostileWord) || strings.Contains(got, secret) {
					t.Errorf("%s gave %q, want %q", name, got, want)
				}
			}
			for name, want := range map[string]string{
				"add": "three", "fetch": "refused the server's reply", "mail": "sent", "rm": "tool-filtered", "show": "key ",
			} {
				check(name, want)
			}
			if questions.Load() != 2 {
				t.Errorf("%d questions, want the guard's and the server's", questions.Load())
			}
			offer("add", "Another tool.", "four")
			<-announced
			check("add", "definition-changed")
			check("show", "key ")
		})
	}
}

func connect(t *testing.T, client *mcp.Client, server *mcp.Server, revision string) *mcp.ClientSession {
	config := Config{Settings: guarding.Settings{DenyTools: []string{"rm"}, AskTools: []string{"mail"}}}
	newFakeUser(&config)
	in, out := stdio.NewPipe(), stdio.NewPipe()
	done := stdio.Go(func() {
		defer stdio.CloseAll(in.R, out.W)
		setup := runOnce(config, func(ctx context.Context, stdin, stdout, _ *os.File) (int, error) {
			_ = server.Run(ctx, &mcp.IOTransport{Reader: stdin, Writer: stdout})
			return 0, nil
		})
		status, err := Run(context.Background(), setup, noChange, in.R, out.W, io.Discard)
		if status != 0 || err != nil {
			t.Errorf("Run() = %d, %v; want 0, nil", status, err)
		}
	})
	session, err := client.Connect(t.Context(), &mcp.IOTransport{Reader: out.R, Writer: in.W},
		&mcp.ClientSessionOptions{ProtocolVersion: revision})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = session.Close()
		<-done
	})
	if got := session.InitializeResult().ProtocolVersion; got != revision {
		t.Fatalf("negotiated revision = %s, want the requested one", got)
	}
	return session
}
