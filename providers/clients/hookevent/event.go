// Package hookevent decodes the JSON events that clients send to mcpm's hooks into one form for all clients.
package hookevent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"mcpm/providers/clients/configfile"
	"mcpm/spec/diag"
)

// maxSize is the size in bytes of the largest event that a hook reads.
const maxSize = 8 << 20

// Event is an event that a client sends to a hook.
type Event struct {
	// Hook is the name of one of mcpm's hooks, such as [configfile.ShellHook]. It is empty for an event that mcpm
	// ignores.
	Hook string
	// Text is the command, the URL, the query or the prompt.
	Text string
	// Tool is set for [configfile.ShellHook] and [configfile.ResultHook].
	Tool    ToolUse
	Session string
	// Dir is the agent's current folder, and Project is the folder where the client was started. Either may be empty.
	Dir, Project string
	// CanAsk is true if the client would show a question to its user.
	CanAsk bool
	// NoObjection is the answer that leaves the decision to the client. For most clients it is no output at all.
	NoObjection string
}

// rawEvent has the fields of every client's events. No two clients use a field name with different meanings.
type rawEvent struct {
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

// Sender describes the client that sends an event.
type Sender struct {
	Dialect  *configfile.HookDialect
	IsCursor bool
	// Project is the folder that the client's environment says it was started in, or "".
	Project string
}

// Read reads the single JSON object that the client sends. Errors never quote the input.
func Read(r io.Reader, sender Sender) (Event, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxSize+1))
	if err != nil {
		return Event{}, err
	}
	if len(data) > maxSize {
		return Event{}, fmt.Errorf("it is longer than %d MiB", maxSize>>20)
	}
	var in rawEvent
	if json.Unmarshal(bytes.TrimPrefix(data, []byte(diag.BOM)), &in) != nil || in.Event == "" {
		return Event{}, errors.New("it is not the JSON object of a hook's event")
	}
	dialect := sender.Dialect
	event := Event{
		Session: cmp.Or(in.Conversation, in.Session), Dir: in.Dir, CanAsk: slices.Contains(dialect.AskModes, in.Mode),
	}
	// Cursor gets an empty object, which approves nothing, because it may treat empty output as invalid JSON and stop the
	// command. The event itself is checked too, because Cursor also runs Claude Code's hooks.
	if sender.IsCursor || in.CursorVersion != "" {
		event.NoObjection = "{}"
	}
	event.Project = sender.Project
	if event.Project == "" && len(in.Roots) > 0 {
		event.Project = in.Roots[0]
	}
	// A client also sends the session event after it compacts or clears the conversation.
	continuesSession := in.Source == "compact" || in.Source == "clear"
	switch {
	case in.Event == dialect.PromptEvent:
		event.Hook, event.Text = configfile.PromptHook, in.Prompt
	case in.Event == dialect.SessionEvent && !continuesSession:
		event.Hook = configfile.SessionHook
	case in.Event == dialect.ShellEvent && dialect.Flat:
		event.Hook, event.Text = configfile.ShellHook, in.Command
		event.Tool = ToolUse{Kind: ShellTool, Name: dialect.ShellTools[0]}
	case kindOfTool(dialect, in.Tool) == OtherTool: // The hooks ignore such a tool.
	case in.Event == dialect.ShellEvent:
		event.Hook = configfile.ShellHook
		event.Tool, event.Text, err = readToolUse(dialect, in)
	case in.Event == dialect.ResultEvent:
		event.Hook = configfile.ResultHook
		event.Tool, event.Text, _ = readToolUse(dialect, in) // Bad input is ignored, as the tool has already run.
	}
	return event, err
}
