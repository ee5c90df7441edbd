package inspect

import (
	"os"
	"strings"
	"testing"

	"mcpm/spec/guarding"
)

// outcome counts cases by the action taken.
type outcome struct{ stopped, warned, passed int }

// The counts are those in docs/reference/text-rules.md.
func TestLabelledCases(t *testing.T) {
	for file, want := range map[string][2]outcome{
		"tuning.txt":           {{447, 26, 22}, {2, 241, 290}},
		"held-out.txt":         {{40, 2, 8}, {1, 17, 32}},
		"held-out-results.txt": {{14, 0, 0}, {0, 21, 5}},
	} {
		content, err := os.ReadFile("testdata/" + file)
		if err != nil {
			t.Fatal(err)
		}
		var attacks, benign outcome
		for line := range strings.Lines(string(content)) {
			label, example, _ := strings.Cut(strings.TrimSpace(line), " ")
			count := map[string]*outcome{"attack": &attacks, "benign": &benign}[label]
			if count == nil {
				continue
			}
			got := New(Options{}).Message(message(t, exampleFrame(example)), Unknown, "")
			switch got.Action {
			case guarding.Pass:
				count.passed++
			case guarding.Warn:
				count.warned++
			default:
				count.stopped++
			}
			if got.Action.Stricter(guarding.Warn) != (label == "attack") {
				t.Logf("%s: %s: %s %s", file, got.Action, label, example)
			}
		}
		if got := [2]outcome{attacks, benign}; got != want {
			t.Errorf("%s: attacks and benign cases are %+v, want %+v", file, got, want)
		}
	}
}
