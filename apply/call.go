package apply

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"mcpm/apply/probe"
	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/plan/change"
	"mcpm/spec/remedy"
)

// Caller uses an applied server through "mcpm run", as a client does.
type Caller struct {
	// Executable is mcpm's own path, and Target is the server as [STACK/]SERVER.
	Executable, Target string
}

// ToolList holds the tools that a client gets from a server.
type ToolList struct {
	FormatVersion int          `json:"format_version"`
	Tools         []probe.Tool `json:"tools"`
}

// ToolResult holds the result of a call, as a client gets it.
type ToolResult struct {
	FormatVersion int             `json:"format_version"`
	Result        json.RawMessage `json:"result"`
}

// IsError reports whether the tool said that the call failed.
func (r ToolResult) IsError() bool { return mcp.IsError(frame.Value(r.Result)) }

// ListTools lists the server's tools.
func (c Caller) ListTools(ctx context.Context) (ToolList, error) {
	tools, err := probe.ListTools(ctx, c.run)
	return ToolList{change.FormatVersion, tools}, c.explain(err)
}

// CallTool calls a tool. arguments is the text that the user gave.
func (c Caller) CallTool(ctx context.Context, tool, arguments string) (ToolResult, error) {
	const advice = `Write them like '{"path": "README.md"}'`
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(arguments)); err != nil {
		return ToolResult{}, remedy.With(fmt.Errorf("the arguments of %s are not JSON: %w", tool, err), advice)
	}
	if frame.Value(compact.Bytes()).Kind() != frame.Object {
		return ToolResult{}, remedy.With(fmt.Errorf("the arguments of %s are not a JSON object", tool), advice)
	}
	result, err := probe.CallTool(ctx, c.run, tool, compact.Bytes())
	return ToolResult{change.FormatVersion, json.RawMessage(result)}, c.explain(err)
}

// run implements [relay.Server]. It ignores ctx, because "mcpm run" exits by itself when its input ends, and the server
// then has time to save its data.
func (c Caller) run(_ context.Context, stdin, stdout, stderr *os.File) (status int, err error) {
	command := exec.Command(c.Executable, "run", "--", c.Target)
	command.Stdin, command.Stdout, command.Stderr = stdin, stdout, stderr
	if err := command.Run(); command.ProcessState == nil {
		return 0, err
	}
	return command.ProcessState.ExitCode(), nil
}

// explain turns the error from talking to the server into one for the user. An error reply is passed on as it is.
func (c Caller) explain(err error) error {
	if reply, ok := errors.AsType[probe.ReplyError](err); ok {
		return errors.New(strings.TrimPrefix(reply.Error(), "mcpm: "))
	}
	if err != nil {
		// The server's own lines are left out, because those of an unguarded server are not redacted.
		return remedy.With(fmt.Errorf("%s failed: %w", c.Target, err), `"mcpm logs %s" shows what it wrote`, c.Target)
	}
	return nil
}
