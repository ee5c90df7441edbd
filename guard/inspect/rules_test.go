package inspect

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpm/guard/frame"
	"mcpm/spec/guarding"
)

func message(t testing.TB, line string) frame.Message {
	t.Helper()
	v, err := frame.Parse([]byte(line))
	if err != nil {
		t.Fatalf("Parse(%.200s): %v", line, err)
	}
	m, err := frame.ReadMessage(v)
	if err != nil {
		t.Fatalf("ReadMessage(%.200s): %v", line, err)
	}
	return m
}

func result(text string) string {
	return `{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":` +
		string(frame.AppendString(nil, text)) + `}]}}`
}

func (v Verdict) has(rule string) bool {
	return slices.ContainsFunc(v.Findings, func(f Finding) bool { return f.Rule == rule })
}

func always(action guarding.Action) Options {
	return Options{Action: func(string, guarding.Action) guarding.Action { return action }}
}

func TestExamples(t *testing.T) {
	warns, redacts, passes := New(always(guarding.Warn)), New(always(guarding.Redact)), New(always(guarding.Pass))
	for _, rule := range Rules() {
		if len(rule.Fires) == 0 || len(rule.Spares) == 0 {
			t.Errorf("rule %s needs a matching and a non-matching example", rule.ID)
		}
		for _, example := range rule.Fires {
			m := message(t, example)
			if got := warns.Message(m, Unknown, ""); !got.has(rule.ID) || got.Action != guarding.Warn || got.Redacted != nil {
				t.Errorf("rule %s did not warn about its example %s: %+v", rule.ID, example, got)
			}
			if got := passes.Message(m, Unknown, ""); got.Action != guarding.Pass || got.Findings != nil {
				t.Errorf("rule %s is set to pass, but was reported: %+v", rule.ID, got)
			}
			clean := redacts.Message(m, Unknown, "").Redacted
			if !bytes.Contains(clean, []byte("[redacted: ")) {
				t.Errorf("rule %s redacted nothing in %s", rule.ID, example)
			} else if rule.ID != "deceptive-url" && warns.Message(message(t, string(clean)), Unknown, "").has(rule.ID) {
				t.Errorf("rule %s still matches the redacted message %s", rule.ID, clean)
			}
		}
		for _, example := range rule.Spares {
			m := message(t, example)
			if got := warns.Message(m, Unknown, ""); got.has(rule.ID) {
				t.Errorf("rule %s matched the harmless example %s: %+v", rule.ID, example, got)
			}
			if got := New(Options{}).Message(m, Unknown, ""); got.Action.Stricter(guarding.Warn) {
				t.Errorf("the harmless example %s was stopped: %+v", example, got)
			}
		}
	}
}

func TestRealTrafficPasses(t *testing.T) {
	files, _ := filepath.Glob("../../../shared/data/benign-traffic/*.ndjson")
	variants, _ := filepath.Glob("../../../shared/data/benign-traffic/variants/*.ndjson")
	if len(files) == 0 {
		t.Skip("the recorded traffic is not in ../shared/data/benign-traffic")
	}
	in, frames, warned := New(Options{}), 0, 0
	for _, file := range append(files, variants...) {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(content)) {
			frames++
			got := in.Message(message(t, line), Server, "")
			if got.Action.Stricter(guarding.Warn) || got.Redacted != nil {
				t.Errorf("%s: harmless traffic was stopped or redacted: %+v", file, got.Findings)
			} else if got.Action == guarding.Warn {
				warned++
				t.Logf("%s: %+v", file, got.Findings)
			}
		}
	}
	t.Logf("%d of %d frames warn", warned, frames)
	if warned*50 > frames {
		t.Error("more than 2% of the harmless frames got a warning")
	}
}

func TestDocsListTheRules(t *testing.T) {
	page, err := os.ReadFile("../../docs/reference/text-rules.md")
	if err != nil {
		t.Fatal(err)
	}
	var table strings.Builder
	for _, rule := range Rules() {
		fmt.Fprintf(&table, "| `%s` | %s | %s | %s |\n", rule.ID, rule.Action, rule.OWASP, rule.Summary)
	}
	if !strings.Contains(string(page), "|---|\n"+table.String()+"\n") {
		t.Errorf("docs/reference/text-rules.md needs this table:\n%s", &table)
	}
}
