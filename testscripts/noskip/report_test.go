package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The cases run through the real "go test", so that a change in its JSON events cannot go unnoticed.
func TestReport(t *testing.T) {
	const skipped = `--- FAIL: TestCase\S* \(skipped\)\nFAIL\texample\t\[1 skipped\]\n\z`
	for name, c := range map[string]struct {
		body, want string
		skips      bool
	}{
		"pass":           {`t.Log("quiet")`, `\Aok  \texample\t.*\n\z`, false},
		"failure":        {`t.Error("wrong")`, `(?s)wrong\n--- FAIL: TestCase .*\nFAIL\texample\t`, false},
		"exit":           {`t.Log("last words"); syscall.Exit(3)`, `(?s)last words.*\nFAIL\texample\t`, false},
		"compile error":  {`missing()`, `(?s)undefined: missing.*FAIL\texample \[build failed\]`, false},
		"optional data":  {`t.Skip("no samples in ../shared/data/x")`, `\Aok  \texample\t.*\n\z`, false},
		"skip":           {`t.Skip("needs uv")`, `(?s)needs uv.*` + skipped, true},
		"Windows path":   {`t.Skip("no samples in ..\\shared\\data")`, `\Aok  \texample\t.*\n\z`, false},
		"silent skip":    {`t.Run("shared/data", func(t *testing.T) { t.SkipNow() })`, skipped, true},
		"earlier log":    {`t.Log("read ../shared/data"); t.Skip("needs uv")`, skipped, true},
		"script stops":   {`t.Log("\n> [!uv] stop\nstop\n")`, skipped, true},
		"script goes on": {`t.Log("\n> [!uv] stop\n> exec true\n")`, `\Aok  \t`, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var output strings.Builder
			err := report(strings.NewReader(eventsOf(t, c.body)), &output)
			if (err != nil) != c.skips || !regexp.MustCompile(c.want).MatchString(output.String()) {
				t.Errorf("got the error %v; want %s in:\n%s", err, c.want, &output)
			}
		})
	}
}

// eventsOf runs a test with the given body, and returns the output of "go test -json".
func eventsOf(t *testing.T, body string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range map[string]string{
		"go.mod": "module example\n",
		"example_test.go": `package example; import ("syscall"; "testing"); var _ = syscall.Exit
			func TestCase(t *testing.T) { ` + body + ` }`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	command := exec.Command("go", "test", "-json", "-vet=off", ".")
	command.Dir = dir
	events, _ := command.Output() // Some cases are meant to fail.
	return string(events)
}
