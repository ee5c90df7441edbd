package clients

import (
	"errors"
	"strings"
	"testing"

	"mcpm/spec/stack"
)

func TestNormalizePredictsWhatReadsBack(t *testing.T) {
	entries := []Entry{
		runFiles, withEnv, remote, {Command: "x", PassEnv: []string{"A"}, Transport: stack.TransportHTTP},
		{URL: "https://a"}, {URL: "https://a", Transport: stack.TransportSSE},
	}
	for _, c := range All() {
		f := formatOf(t, c.ID)
		for _, first := range entries {
			for _, second := range entries {
				_, errFirst := f.Normalize(first)
				want, errSecond := f.Normalize(second)
				if err := errors.Join(errFirst, errSecond); errors.Is(err, ErrNoURL) {
					continue
				}
				text := mustEdit(t, f, "", EditOptions{}, set("s", first))
				wantEntries(t, f, mustEdit(t, f, text, EditOptions{}, set("s", second)), map[string]Entry{"s": want})
			}
		}
	}
}

func TestNormalizeRejectsInvalidEntries(t *testing.T) {
	for _, c := range []struct {
		entry Entry
		want  string
	}{
		{Entry{}, "either a command or a URL"},
		{Entry{Command: "x", URL: "u"}, "either a command or a URL"},
		{Entry{Command: "x", Cwd: "/"}, "working folder"},
		{Entry{Command: "/home/$hunter2/x"}, `the command holds "$NAME"`},
		{Entry{Command: "x", Args: []string{"${hunter2}"}}, `an argument holds "${"`},
		{Entry{Command: "x", Args: []string{"hunter2\xff"}}, "not UTF-8"},
		{Entry{Command: "x", Env: map[string]string{"{env:hunter2}": ""}}, "the name of an environment variable"},
		{Entry{URL: "u", Headers: map[string]string{"A": "{file:hunter2}"}}, "the value of a header"},
	} {
		_, err := mcpJSON.Normalize(c.entry)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v: got %v, want an error with %q", c.entry, err, c.want)
		}
	}
	if _, err := mcpJSON.Normalize(Entry{Command: "x", Args: []string{"^a$", "$ 5", "%A%", "{a}"}}); err != nil {
		t.Errorf("text that no client expands: %v", err)
	}
}

func TestCompatible(t *testing.T) {
	if !claudeCode.Format(stack.ScopeProject).Compatible(copilotCLI.Format(stack.ScopeProject)) {
		t.Error("the readers of .mcp.json have different formats")
	}
	for other, want := range map[string]bool{
		"cursor": true, "cline": true, "vscode": false, "continue": false, "codex": false,
	} {
		if got := mcpJSON.Compatible(formatOf(t, other)); got != want {
			t.Errorf("claude-code and %s: Compatible = %t, want %t", other, got, want)
		}
	}
}
