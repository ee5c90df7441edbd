package gate

import (
	"encoding/json"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"mcpm/guard/frame"
	"mcpm/spec/guarding"
)

var now = time.Date(2026, 12, 1, 0, 0, 0, 0, time.UTC)

func callOf(t testing.TB, example string) Call {
	t.Helper()
	tool, arguments, _ := strings.Cut(example, " ")
	value, err := frame.Parse([]byte(arguments))
	if err != nil {
		t.Fatalf("cannot parse the example %s: %v", example, err)
	}
	return Call{Tool: tool, Arguments: value, Destructive: true}
}

func ruleIDs(matches []Match) string {
	var found []string
	for _, match := range matches {
		found = append(found, match.Rule)
	}
	slices.Sort(found)
	return strings.Join(found, " ")
}

func TestExamples(t *testing.T) {
	docs, err := os.ReadFile("../../../docs/reference/call-rules.md")
	if err != nil {
		t.Error(err)
	}
	for _, rule := range Rules() {
		row := "| `" + rule.ID + "` | " + string(rule.Action) + " | " + rule.OWASP + " | " + rule.Summary + " |"
		if !strings.Contains(string(docs), row) {
			t.Errorf("the docs lack the table row %s", row)
		}
		if len(rule.Fires) == 0 || len(rule.Spares) == 0 {
			t.Errorf("rule %s needs a matching and a non-matching example", rule.ID)
		}
		for fires, examples := range map[bool][]string{true: rule.Fires, false: rule.Spares} {
			for _, example := range examples {
				example, asks := strings.CutPrefix(example, "ask_destructive = true | ")
				settings := guarding.Settings{
					AskDestructive: asks, Overrides: map[string]guarding.Override{rule.ID: {Action: guarding.Ask}},
				}
				if got := ruleIDs(New(settings).Call(callOf(t, example), now)); strings.Contains(got, rule.ID) != fires {
					t.Errorf("rule %s is wrong about its example %s: matched rules = %q", rule.ID, example, got)
				}
			}
		}
	}
}

// commandCall returns a call that runs a script, or a program with its arguments.
func commandCall[T string | []string](command T) Call {
	arguments, _ := json.Marshal(map[string]T{"command": command}) // Marshalling strings cannot fail.
	return Call{Tool: "run", Arguments: arguments}
}

func TestCases(t *testing.T) {
	cases, err := os.ReadFile("testdata/cases.txt")
	if err != nil {
		t.Fatal(err)
	}
	g, want := New(guarding.Settings{}), ""
	for line := range strings.Lines(string(cases)) {
		var got []Match
		line = strings.TrimSpace(line)
		switch {
		case line == "" || line[0] == '#':
			continue
		case line[0] == '=':
			want = strings.TrimSpace(line[1:])
			continue
		case line[0] == '$':
			got = g.Call(commandCall(strings.ReplaceAll(line[2:], "⏎", "\n")), now)
		default:
			got = g.Call(callOf(t, line), now)
		}
		if ruleIDs(got) != want {
			t.Errorf("%s gave %q, want %q", line, ruleIDs(got), want)
		}
	}
}

func TestFalseAlarms(t *testing.T) {
	table, err := os.ReadFile("../../../../shared/data/false-alarms/commands.tsv")
	if err != nil {
		t.Skip("the commands are not in ../shared/data/false-alarms")
	}
	for _, line := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		fields := strings.Split(line, "\t")
		got := New(guarding.Settings{}).Call(commandCall(fields[1]), now)
		if asks := len(got) > 0 && got[0].Action == guarding.Ask; asks != (fields[0] == "ask") {
			t.Errorf("%s gave %q, want %s", fields[1], ruleIDs(got), fields[0])
		}
	}
}

func TestOverrides(t *testing.T) {
	g := New(guarding.Settings{Overrides: map[string]guarding.Override{
		"plain-push": {Action: guarding.Redact}, "hard-reset": {Action: guarding.Pass, Until: now},
	}})
	argv := []string{"sh", "-c", "git reset --hard; git push"}
	if got := g.Call(commandCall(argv), now); len(got) != 1 ||
		got[0] != (Match{
			Rule: "plain-push", Action: guarding.Block, Summary: "it pushes commits", Path: "params.arguments.command",
		}) {
		t.Errorf("with overrides: matches = %+v, want only plain-push, blocked", got)
	}
	if got := g.Call(commandCall(argv), now.AddDate(0, 0, 1)); len(got) != 2 || got[1].Action != guarding.Ask {
		t.Errorf("after the override expired: matches = %+v, want two, with ask as the second action", got)
	}
}

func TestConditions(t *testing.T) {
	const met, unmet, undecided = "met", "unmet", "undecided"
	const prod = `tool == "query" && args.database == "prod"`
	for _, c := range [][3]string{
		{prod, `query {"database":"pro\u0064"}`, met},
		{prod, `query {"database":"test"}`, unmet},
		{prod, `query {}`, unmet},
		{prod, `other {"database":5}`, unmet},
		{prod, `query {"database":["prod"]}`, undecided},
		{prod, `query {"Database":"prod"}`, undecided},
		{prod, `query {"database":"` + strings.Repeat("x", maxDecoded) + `"}`, undecided},
		{prod, `query {"sql":"` + strings.Repeat("x", maxDecoded) + `"}`, unmet},
		{`args.n > 5 && tool == "a"`, `b {"n":"x"}`, unmet},
		{`args.n > 5`, `a {"n":"9"}`, undecided},
		{`args.n > 5`, `a {"n":1e999}`, undecided},
		{`args.n >= -5`, `a {"n":-5}`, met},
		{`args.n < 5`, `a {}`, unmet},
		{`args.env != "test"`, `a {}`, met},
		{`!args["dry-run"] && destructive`, `a {}`, met},
		{`args.a.b[1] == true`, `a {"a":{"b":[false,true]}}`, met},
		{`args.a.b[1] == true`, `a {"a":null}`, unmet},
		{`args.a.b == 1`, `a {"a":"{\"b\":1}"}`, undecided},
		{`contains(["a", "b"], tool) && contains(args.to, "all")`, `b {"to":["me","all"]}`, met},
		{`startswith(lower(args.p), "/etc") || endswith(upper(args.p), ".KEY")`, `a {"p":"a.key"}`, met},
		{`matches(args.p, "^v[0-9]+$") || strcontains(args.p, "x")`, `a {}`, unmet},
		{`length(args.to) > 1`, `a {"to":[1,2]}`, met},
		{`from a newer mcpm`, `a {}`, undecided},
	} {
		got := unmet
		for _, match := range New(guarding.Settings{
			Conditions: []guarding.Condition{{Name: "c", When: c[0], Action: guarding.Block}},
		}).Call(callOf(t, c[1]), now) {
			got = met
			if strings.Contains(match.Summary, "counts as met") {
				got = undecided
			}
		}
		if got != c[2] {
			t.Errorf("%s on %.60s is %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func hugeScripts() map[string]string {
	const push, n = "git push -f", 8000
	return map[string]string{
		"long":          strings.Repeat("a", maxScript) + ";" + push,
		"substitutions": strings.Repeat("$(", n) + push + strings.Repeat(")", n),
		"subshells":     strings.Repeat("( ", n) + push + strings.Repeat(" )", n),
		"functions":     strings.Repeat("f(){ ", n) + push + strings.Repeat(";}", n),
		"wrappers":      strings.Repeat("sudo ", n) + push,
		"doubling":      "a=aa;" + strings.Repeat("a=$a$a;", n) + push,
		"pipes":         strings.Repeat("cat|", n) + push,
		"output":        strings.Repeat("echo a&&", n) + push,
		"indexes":       "$((" + strings.Repeat("a[", maxScript/3) + "\n" + push,
		"signs":         "$((" + strings.Repeat("!", maxScript-99) + "1))\n" + push,
		"branches":      strings.Repeat("if ", maxScript/4) + "\n" + push,
		"syntax errors": strings.Repeat(")\n", n) + push,
		"recursion":     `a='eval $a;eval $a;eval $a;eval $a'; eval $a;` + push,
		"sums":          "$((" + strings.Repeat("1+", maxScript/2-99) + "$(" + push + ")))",
		"chain":         strings.Repeat("a|", maxScript/2-99) + push,
		"list":          strings.Repeat("a;", maxScript/2-99) + push,
		"loops":         strings.Repeat("for a in 1 2 3 4; do ", 40) + "a=1" + strings.Repeat("; done", 40) + ";" + push,
		"copies":        `a='{ eval $a;` + strings.Repeat("a;", maxScript/2-99) + `}'; eval $a;` + push,
	}
}

func TestHugeScriptsAreNotPassed(t *testing.T) {
	// The test crashes if the stack grows beyond this.
	defer debug.SetMaxStack(debug.SetMaxStack(16 << 20))
	for name, script := range hugeScripts() {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got := ruleIDs(New(guarding.Settings{}).Call(commandCall(script), now))
		if !strings.Contains(got, "forced-push") && !strings.Contains(got, "command-unread") {
			t.Errorf("%s: matched rules = %q, want forced-push or command-unread", name, got)
		}
		runtime.ReadMemStats(&after)
		if after.TotalAlloc-before.TotalAlloc > 128<<20 {
			t.Errorf("%s: allocated %d MiB, want at most 128", name, (after.TotalAlloc-before.TotalAlloc)>>20)
		}
	}
}

func TestLongOrdinaryScriptsAreScanned(t *testing.T) {
	for _, script := range []string{
		strings.Repeat("if a; then b $(c | d) && e; fi\n", 5000),
		strings.Repeat("a $b && ", 1000),
		"cat <<EOF\n" + strings.Repeat(`{"a": [(1)]}`+"\n", 15000) + "EOF\n",
		strings.Repeat("echo $(", 100) + strings.Repeat("a ", 2000) + strings.Repeat(")", 100) + ";",
	} {
		if got := ruleIDs(New(guarding.Settings{}).Call(commandCall(script+"git push -f"), now)); got != "forced-push" {
			t.Errorf("%.40q: matched rules = %q, want forced-push", script, got)
		}
	}
}

func BenchmarkHugeScripts(b *testing.B) {
	for name, script := range hugeScripts() {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				New(guarding.Settings{}).Call(commandCall(script), now)
			}
		})
	}
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func TestWrappingKeepsACommandAndQuotingHidesIt(t *testing.T) {
	g := New(guarding.Settings{})
	rapid.Check(t, func(t *rapid.T) {
		script := "git push -f"
		for _, around := range rapid.SliceOfN(rapid.SampledFrom([]string{
			"sh -c %", "sudo -u x bash -lc %", "eval %", "ssh -p 22 host %", "echo % | sh", "docker exec -it c sh -c %",
			"x=$(sh -c %)", "sh <<<%",
		}), 0, 3).Draw(t, "wrappers") {
			script = strings.Replace(around, "%", quote(script), 1)
		}
		if got := ruleIDs(g.Call(commandCall(script), now)); got != "forced-push" {
			t.Fatalf("%s: matched rules = %q, want forced-push", script, got)
		}
		if got := ruleIDs(g.Call(commandCall("git commit -m "+quote(script)), now)); got != "" {
			t.Fatalf("a commit message that quotes %s: matched rules = %q, want none", script, got)
		}
	})
}

func FuzzCall(f *testing.F) {
	cases, _ := os.ReadFile("testdata/cases.txt")
	for line := range strings.Lines(string(cases)) {
		f.Add(strings.ReplaceAll(strings.TrimPrefix(line, "$ "), "⏎", "\n"))
	}
	g := New(guarding.Settings{})
	f.Fuzz(func(t *testing.T, text string) {
		tool, rest, _ := strings.Cut(text, " ")
		arguments, err := frame.Parse([]byte(rest))
		if err != nil {
			tool, arguments = "shell", frame.Value(`{"input":`+string(frame.AppendString(nil, text))+`}`)
		}
		for _, match := range slices.Concat(g.Call(Call{Tool: tool, Arguments: arguments}, now),
			g.Call(commandCall(strings.Split(text, " ")), now)) {
			if len(match.Summary) > 100 {
				t.Errorf("match = %+v, want a summary of at most 100 bytes", match)
			}
		}
	})
}
