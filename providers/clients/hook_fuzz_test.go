package clients

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzHookEvent(f *testing.F) {
	f.Add(`{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}, ` +
		`"workspace_roots": []}`)
	m := Machine{Getenv: func(string) string { return "" }}
	f.Fuzz(func(t *testing.T, text string) {
		for _, id := range IDsWithHooks() {
			client, _ := Lookup(id)
			event, err := client.ReadHookEvent(strings.NewReader(text), m)
			if err == nil && event.Hook == "" && event.Text != "" {
				t.Fatalf("%s: the event has text but names no hook", id)
			}
			if answer := client.HookRefusal(text, true); !json.Valid([]byte(answer)) {
				t.Fatalf("%s: invalid refusal %s", id, answer)
			}
		}
		command, _ := json.Marshal(text)
		event, err := codex.ReadHookEvent(strings.NewReader(`{"hook_event_name": "PreToolUse", `+
			`"tool_name": "Bash", "tool_input": {"command": `+string(command)+"}}"), m)
		if err != nil || utf8.ValidString(text) && event.Text != text {
			t.Fatalf("%s was read as %q, %v", command, event.Text, err)
		}
	})
}

func FuzzHookEdit(f *testing.F) {
	f.Add(`{"hooks": {"PreToolUse": [{"matcher": "*", "hooks": [{"command": "a"}, `+
		`{"command": "mcpm hook codex"}]} /* b */], "beforeShellExecution": []}}`, "/a b/")
	f.Fuzz(func(t *testing.T, text, folder string) {
		for _, client := range []*Client{&codex, &cursor} {
			argv := []string{folder + "mcpm", "hook", client.ID}
			want, refusal := client.Hook(ShellHook, Machine{}, argv)
			d, err := client.HookFormat().Parse([]byte(text))
			if refusal != nil || err != nil {
				return
			}
			for _, entry := range []*Entry{&want, nil} {
				data, err := d.Edit([]Edit{{Name: ShellHook, Entry: entry}}, EditOptions{DropEmptyRoot: true})
				if err != nil {
					continue
				}
				edited, err := client.HookFormat().Parse(data)
				if err != nil {
					t.Fatalf("%v in %q", err, data)
				}
				if got, has := edited.Hooks()[ShellHook]; has != (entry != nil) || has && !got.Equal(want) {
					t.Fatalf("the hook is %+v in %q, want %+v", got, data, entry)
				}
			}
		}
	})
}
