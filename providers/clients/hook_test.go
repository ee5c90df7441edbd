package clients

import (
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpm/providers/clients/configfile"
	"mcpm/spec/diag"
	"mcpm/spec/stack"
)

func drawHookFile(t *rapid.T, h *configfile.HookDialect) string {
	gap := func() string { return oneOf(t, "", " ", "\n  ", "\n\t", "\r\n", " /* , ] */ ", " // \"c\",\n  ") }
	other := oneOf(t, `{"command": "other hook x"}`,
		`{"matcher": "*", "hooks": [{"type": "command", "command": "mcpm guard events"}]}`, `{"hooks": 1}`, `null`)
	list := "[" + gap() + other + oneOf(t, "", ",", ", "+other) + gap() + "]"
	hooks := `"hooks":` + gap() + `{"` + oneOf(t, h.ShellEvent, h.PromptEvent, "Stop") + `": ` + list + gap() + "}"
	return oneOf(t, "", diag.BOM) + "{" + gap() + `"version": 1` +
		oneOf(t, "", ","+gap()+hooks, `, "mcpServers": {"a": {"command": "b"}},`+hooks) + gap() + "}\n"
}

func TestAddingThenRemovingAHookRestoresEveryByte(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		client, _ := Lookup(oneOf(t, IDsWithHooks()...))
		name, format := oneOf(t, ShellHook, PromptHook), client.HookFormat()
		want, err := client.Hook(name, Machine{}, []string{oneOf(t, "mcpm", "/a b/é;/mcpm-1"), "hook", client.ID})
		if err != nil {
			t.Fatal(err)
		}
		parse := func(text string) *Document {
			d, err := format.Parse([]byte(text))
			if err != nil {
				t.Fatalf("%v in\n%s", err, text)
			}
			return d
		}
		edit := func(text string, edit Edit, options EditOptions) string {
			data, err := parse(text).Edit([]Edit{edit}, options)
			if err != nil {
				t.Fatalf("%v in\n%s", err, text)
			}
			return string(data)
		}
		before := drawHookFile(t, format.Hooks)
		added := edit(before, Edit{Name: name, Entry: &want}, EditOptions{})
		if got := parse(added).Hooks(); len(got) != 1 || !got[name].Equal(want) || len(parse(before).Hooks()) > 0 {
			t.Fatalf("got %+v from\n%s", got, added)
		}
		removed := edit(added, Edit{Name: name}, EditOptions{DropEmptyRoot: !parse(before).HasRoot()})
		if removed != before {
			t.Fatalf("got\n%s\nwant\n%s", removed, before)
		}
		restored := edit(removed, Edit{Name: name, Fragment: parse(added).Fragment(name)}, EditOptions{})
		if !parse(restored).Hooks()[name].Equal(want) {
			t.Fatalf("putting it back gave\n%s", restored)
		}
	})
}

func TestAHookIsNotWrittenForAPathThatAShellCouldMisread(t *testing.T) {
	for _, c := range []struct{ os, program, want string }{
		{"linux", "/a b/mcpm", "'/a b/mcpm' hook codex"},
		{"windows", `C:\bin\mcpm.exe`, "C:/bin/mcpm.exe hook codex"},
		{"windows", `C:\Program Files\mcpm.exe`, ""},
		{"linux", "/$HOME/mcpm", ""},
		{"linux", "/it's/mcpm", ""},
		{"linux", "/mcpm/other", ""},
	} {
		got := ""
		if entry, err := codex.Hook(ShellHook, Machine{OS: c.os}, []string{c.program, "hook", "codex"}); err == nil {
			got = codexHooks.Handler(entry).Get(configfile.KeyCommand).Text
		}
		if got != c.want {
			t.Errorf("%s gave %q, want %q", c.program, got, c.want)
		}
	}
}

func TestTheHooksPageMatchesDescriptors(t *testing.T) {
	page, err := os.ReadFile("../../docs/guides/hooks.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, id := range IDsWithHooks() {
		client, _ := Lookup(id)
		h, user := client.HookFormat().Hooks, client.LocateHooks(Machine{
			Home: "~", Getenv: func(string) string { return "" },
		}, stack.ScopeUser, "")
		row := "| `" + strings.Join([]string{id, client.hooks.project, h.ShellEvent, h.PromptEvent}, "` | `") + "` |"
		if !strings.Contains(string(page), row) || strings.ReplaceAll(user, `\`, "/") != "~/"+client.hooks.project {
			t.Errorf("docs/guides/hooks.md lacks the row %s, or is wrong about %s", row, user)
		}
	}
}
