package clients

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"mcpm/spec/diag"
)

// MaxHookInput is the size in bytes of the largest event that a hook reads.
const MaxHookInput = 8 << 20

// HookEvent is an event that a client sends to a hook.
type HookEvent struct {
	// Hook is the name of one of mcpm's hooks. It is empty for an event that mcpm ignores.
	Hook string
	// Text is the command, the address, the query or the prompt.
	Text string
	// Tool is set for [ShellHook] and [ResultHook].
	Tool    ToolUse
	Session string
	// Dir is the agent's current folder, and Project is the folder where the client was started. Either may be empty.
	Dir, Project string
	// CanAsk is true if the client would show a question to its user.
	CanAsk bool
	// NoObjection is the answer that leaves the decision to the client. For most clients it is no output at all.
	NoObjection string
}

// hookInput has the fields of every client's events. No two clients use a field name with different meanings.
type hookInput struct {
	Event         string          `json:"hook_event_name"`
	Session       string          `json:"session_id"`
	Conversation  string          `json:"conversation_id"`
	Dir           string          `json:"cwd"`
	Roots         []string        `json:"workspace_roots"`
	Mode          string          `json:"permission_mode"`
	Tool          string          `json:"tool_name"`
	ToolInput     json.RawMessage `json:"tool_input"`
	ToolResponse  json.RawMessage `json:"tool_response"`
	ToolOutput    json.RawMessage `json:"tool_output"`
	Command       string          `json:"command"`
	Prompt        string          `json:"prompt"`
	Source        string          `json:"source"`
	CursorVersion string          `json:"cursor_version"`
}

// ReadHookEvent reads the single JSON object that the client sends. Errors never quote the input.
func (c *Client) ReadHookEvent(r io.Reader, m Machine) (HookEvent, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxHookInput+1))
	if err != nil {
		return HookEvent{}, err
	}
	if len(data) > MaxHookInput {
		return HookEvent{}, fmt.Errorf("it is longer than %d MiB", MaxHookInput>>20)
	}
	var in hookInput
	if json.Unmarshal(bytes.TrimPrefix(data, []byte(diag.BOM)), &in) != nil || in.Event == "" {
		return HookEvent{}, errors.New("it is not the JSON object of a hook's event")
	}
	dialect := c.hooks.format.Hooks
	event := HookEvent{
		Session: cmp.Or(in.Conversation, in.Session), Dir: in.Dir, CanAsk: slices.Contains(dialect.AskModes, in.Mode),
	}
	// Cursor, which also runs Claude Code's hooks, may take no output for invalid JSON and stop the command. An object
	// without a permission is valid, and approves nothing.
	if c == &cursor || in.CursorVersion != "" {
		event.NoObjection = "{}"
	}
	event.Project = m.pathFromEnv(dialect.ProjectVariable)
	if event.Project == "" && len(in.Roots) > 0 {
		event.Project = in.Roots[0]
	}
	switch {
	case in.Event == dialect.PromptEvent:
		event.Hook, event.Text = PromptHook, in.Prompt
	case in.Event == dialect.SessionEvent && in.Source != "compact" && in.Source != "clear":
		event.Hook = SessionHook
	case in.Event == dialect.ShellEvent && dialect.Flat:
		event.Hook, event.Text, event.Tool = ShellHook, in.Command, ToolUse{Kind: ShellTool, Name: dialect.ShellTools[0]}
	case kindOfTool(dialect, in.Tool) == OtherTool:
	case in.Event == dialect.ShellEvent:
		event.Hook = ShellHook
		event.Tool, event.Text, err = readToolUse(dialect, in)
	case in.Event == dialect.ResultEvent:
		event.Hook = ResultHook
		event.Tool, event.Text, _ = readToolUse(dialect, in) // The tool has run, so there is nothing to refuse.
	}
	return event, err
}

// HookRefusal returns the answer that blocks a command or, if ask is true, makes the client ask its user. There
// is deliberately no answer that allows a command, because in some clients that would skip the user's own
// permission prompt.
func (c *Client) HookRefusal(reason string, ask bool) string {
	answer := c.hooks.format.Hooks.Deny
	if ask {
		answer = cmp.Or(c.hooks.format.Hooks.Ask, answer)
	}
	return fillAnswer(answer, reason)
}

// HookNotice returns the answer that shows the user a line at the start of a session.
func (c *Client) HookNotice(line string) string { return fillAnswer(c.hooks.format.Hooks.Notice, line) }

func fillAnswer(template, text string) string {
	quoted, _ := json.Marshal(text) //nolint:errchkjson // Encoding a string cannot fail.
	return strings.ReplaceAll(template, "REASON", string(quoted))
}
