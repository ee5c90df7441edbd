//go:build real && linux

package real

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpm/spec/lock"
)

// guardRefusal is the code of the JSON-RPC error with which a guard blocks a request.
const guardRefusal = -31001

// capturedTools returns the sorted names of the tools in the lock, which must hold each definition whole.
func (m *userMachine) capturedTools(lockOutput string) []string {
	locked, err := lock.Parse([]byte(m.Read("project/" + lock.FileName)))
	must(m.t, err)
	want := lock.Listed
	if m.row.probed {
		want = lock.Probed
	}
	capture := locked.Captures[m.row.name]
	if capture.State != want {
		m.t.Fatalf("the capture is %q, want %q:\n%s", capture.State, want, lockOutput)
	}
	if capture.Reason != "" {
		m.t.Errorf("the capture is not whole: %s\n%s", capture.Reason, lockOutput)
	}
	var definitions struct{ Tools []mcp.Tool }
	must(m.t, json.Unmarshal([]byte(m.Read("project/"+lock.FilePath(m.row.name, lock.ToolsName))), &definitions))
	var names []string
	for _, tool := range definitions.Tools {
		if tool.InputSchema == nil {
			m.t.Errorf("the lock has only the name of the tool %s", tool.Name)
		}
		names = append(names, tool.Name)
	}
	slices.Sort(names)
	return names
}

// inSession starts the server as a desktop app would, and calls use with the session and the process of "mcpm run".
func (m *userMachine) inSession(use func(context.Context, *mcp.ClientSession, *os.Process)) {
	ctx, cancel := context.WithTimeout(m.t.Context(), 90*time.Second)
	defer cancel()
	command := m.Command("mcpm", "run", "demo/"+m.row.name)
	command.Env, command.Stderr = m.desktopEnv, os.Stderr
	client := mcp.NewClient(&mcp.Implementation{Name: "desktop", Version: "1"}, nil)
	client.AddRoots(&mcp.Root{URI: "file://" + m.Project}) //nolint:staticcheck // Clients of this revision send roots.
	session, err := client.Connect(ctx, &mcp.CommandTransport{Command: command},
		&mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"})
	must(m.t, err)
	defer func() {
		// A server's exit status at the end of its input does not matter.
		if err := session.Close(); !errors.As(err, new(*exec.ExitError)) && err != nil {
			m.t.Errorf("closing the session: %v", err)
		}
	}()
	use(ctx, session, command.Process)
}

// useServer lists the tools and makes the calls in one session, and checks that the server is guarded and confined.
func (m *userMachine) useServer(captured []string, calls []rowCall) {
	m.inSession(func(ctx context.Context, session *mcp.ClientSession, mcpm *os.Process) {
		listed := slices.Clone(m.row.conditionalTools)
		for tool, err := range session.Tools(ctx, nil) {
			must(m.t, err)
			listed = append(listed, tool.Name)
		}
		slices.Sort(listed)
		if !slices.Equal(listed, captured) {
			m.t.Errorf("the server lists %v, but the lock has %v", listed, captured)
		}

		answeredBefore := m.internet.Answered()
		for _, call := range calls {
			text, failed := m.call(ctx, session, call)
			if failed || !strings.Contains(text, call.want) {
				m.t.Errorf("%s %s: want a success with %q, got:\n%s", call.tool, call.arguments, call.want, text)
			}
		}
		if len(m.row.routes) > 0 && m.internet.Answered() == answeredBefore {
			m.t.Error("the calls did not reach the service with the right credentials")
		}

		m.checkConfined(mcpm.Pid)
		_, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "no_such_tool"})
		if refusal, ok := errors.AsType[*jsonrpc.Error](err); !ok || refusal.Code != guardRefusal {
			m.t.Errorf("no guard refused the call of an unlisted tool: %v", err)
		}
	})
}

// call returns the text of a tool's result or of the protocol error, and whether the call failed.
func (m *userMachine) call(ctx context.Context, session *mcp.ClientSession, call rowCall) (text string, failed bool) {
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: call.tool, Arguments: json.RawMessage(call.arguments)})
	if err != nil {
		return err.Error(), true
	}
	for _, content := range result.Content {
		if part, ok := content.(*mcp.TextContent); ok {
			text += part.Text + "\n"
		}
	}
	return text, result.IsError
}

// checkStatus checks that "mcpm status" reports no held tool, no failed start and no refusal by the sandbox.
func (m *userMachine) checkStatus() {
	output, status := m.Run(m.Command("mcpm", "status"))
	if status != 0 || strings.Contains(output, "sandbox-refused") {
		m.t.Errorf("mcpm status: exit status %d\n%s", status, output)
	}
}

// checkDiaryIsRefused makes a call that would return the user's diary if the server were not confined.
func (m *userMachine) checkDiaryIsRefused(call rowCall) {
	m.inSession(func(ctx context.Context, session *mcp.ClientSession, _ *os.Process) {
		text, _ := m.call(ctx, session, call)
		if strings.Contains(text, diary) || !strings.Contains(text, call.want) {
			m.t.Errorf("%s %s: want a refusal with %q, got:\n%s", call.tool, call.arguments, call.want, text)
		}
	})
}
