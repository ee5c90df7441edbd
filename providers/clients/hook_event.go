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
)

// MaxHookInput is the size in bytes of the largest event that is read.
const MaxHookInput = 8 << 20

// HookEvent is what a client tells a hook.
type HookEvent struct {
	// Hook is [ShellHook] or [PromptHook]; empty for an event that is none of mcpm's concern.
	Hook string
	// Text is the command or the prompt.
	Text string
	// Edit has the arguments of a file tool, in the place of a command.
	Edit    json.RawMessage
	Session string
	// Dir is where the agent now works, and Project where the client was started. Either may be unknown.
	Dir, Project string
	// CanAsk says that the client would put a question to its user.
	CanAsk bool
}

// hookInput has the fields of every dialect; none gives another's name a different meaning.
type hookInput struct {
	Event        string          `json:"hook_event_name"`
	Session      string          `json:"session_id"`
	Conversation string          `json:"conversation_id"`
	Dir          string          `json:"cwd"`
	Roots        []string        `json:"workspace_roots"`
	Mode         string          `json:"permission_mode"`
	Tool         string          `json:"tool_name"`
	ToolInput    json.RawMessage `json:"tool_input"`
	Command      string          `json:"command"`
	Prompt       string          `json:"prompt"`
}

// ReadHookEvent reads the one JSON object that the client sends. An error quotes nothing of it.
func (c *Client) ReadHookEvent(r io.Reader, m Machine) (HookEvent, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxHookInput+1))
	if err != nil {
		return HookEvent{}, err
	}
	if len(data) > MaxHookInput {
		return HookEvent{}, fmt.Errorf("it is longer than %d MiB", MaxHookInput>>20)
	}
	var in hookInput
	if json.Unmarshal(bytes.TrimPrefix(data, []byte(byteOrderMark)), &in) != nil || in.Event == "" {
		return HookEvent{}, errors.New("it is not the JSON object of a hook's event")
	}
	h := c.hooks.format.hooks
	event := HookEvent{
		Session: cmp.Or(in.Conversation, in.Session), Dir: in.Dir, CanAsk: slices.Contains(h.askModes, in.Mode),
	}
	event.Project = m.variable(h.projectVariable)
	if event.Project == "" && len(in.Roots) > 0 {
		event.Project = in.Roots[0]
	}
	switch {
	case in.Event == h.promptEvent:
		event.Hook, event.Text = PromptHook, in.Prompt
	case in.Event != h.shellEvent:
	case len(h.shellTools) == 0:
		event.Hook, event.Text = ShellHook, in.Command
	case slices.Contains(h.fileTools, in.Tool) && in.ToolInput != nil:
		event.Hook, event.Edit = ShellHook, in.ToolInput
	case slices.Contains(h.shellTools, in.Tool):
		var arguments map[string]json.RawMessage
		if json.Unmarshal(in.ToolInput, &arguments) != nil ||
			arguments[keyCommand] != nil && json.Unmarshal(arguments[keyCommand], &event.Text) != nil {
			return HookEvent{}, errors.New("its tool_input does not hold the command as a string")
		}
		event.Hook = ShellHook
	}
	return event, nil
}

// HookObjection returns the answer that stops a command, or that has the client ask.
// There is none that allows one: in some clients that would skip the user's own prompt.
func (c *Client) HookObjection(reason string, ask bool) string {
	answer := c.hooks.format.hooks.deny
	if ask {
		answer = cmp.Or(c.hooks.format.hooks.ask, answer)
	}
	quoted, _ := json.Marshal(reason) //nolint:errchkjson // A string always can be.
	return strings.ReplaceAll(answer, "REASON", string(quoted))
}
