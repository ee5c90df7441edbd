package diag

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
)

// errorMarking returns an error that marks the first occurrence of word in a file.
func errorMarking(data, word string) *Error {
	file := File{Name: "f.hcl", Data: []byte(data)}
	before, _, _ := strings.Cut(string(file.Text()), word)
	subject := hcl.Range{
		Filename: file.Name,
		Start:    hcl.Pos{Line: 1 + strings.Count(before, "\n"), Column: 1, Byte: len(before)},
		End:      hcl.Pos{Byte: len(before) + len(word)},
	}
	return &Error{Diagnostics: hcl.Diagnostics{At(subject, "Wrong", "Fix it.")}, Files: []File{file}}
}

func render(err *Error, color bool) string {
	var out strings.Builder
	err.Write(&out, color)
	return out.String()
}

func TestSourceLine(t *testing.T) {
	long := strings.Repeat("-", 500)
	for name, test := range map[string]struct{ data, word, line, marks string }{
		"windows":    {BOM + "a\r\nb = bad\r\n", "bad", "b = bad", "    ^^^"},
		"tab":        {"a\n\tbad", "bad", "  bad", "  ^^^"},
		"wide":       {"a\n日本 bad", "bad", "日本 bad", "     ^^^"},
		"escapes":    {"a\n\x1b[2J bad\u202e", "bad", `\x1b[2J bad\u202e`, "        ^^^"},
		"many lines": {"a\nx = [\n1]", "[\n1]", "x = [", "    ^"},
		"long": {
			"a\n" + long + "bad" + long, "bad",
			"…" + long[:maxPartLength] + "bad" + long[:maxPartLength] + "…", strings.Repeat(" ", maxPartLength+1) + "^^^",
		},
	} {
		want := "Error: Wrong\n  f.hcl:2:1\n  2 | " + test.line + "\n    | " + test.marks + "\n  Fix it.\n"
		if got := render(errorMarking(test.data, test.word), false); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, want)
		}
	}
}

func TestColor(t *testing.T) {
	if got := render(errorMarking("bad", "bad"), true); !strings.HasPrefix(got, "\x1b[1;31mError:\x1b[0m Wrong") {
		t.Errorf("output = %q, want it to start with a red label", got)
	}
}

func TestItemsAreSortedAndPrintable(t *testing.T) {
	rangeAt := func(file string, offset int) hcl.Range {
		return hcl.Range{Filename: file, Start: hcl.Pos{Line: offset, Column: 2, Byte: offset}}
	}
	err := &Error{
		Files: []File{{Name: "z"}, {Name: "a"}},
		Diagnostics: hcl.Diagnostics{
			{Severity: hcl.DiagWarning, Summary: "4", Detail: "d"},
			At(rangeAt("a", 1), "3", "d"), At(rangeAt("z", 9), "2", "d"), At(rangeAt("z", 5), "1\n", "\x1b"),
		},
	}
	got, _ := json.Marshal(slices.Delete(err.Items(), 1, 3))
	if want := `[{"severity":"error","summary":"1\\n","detail":"\\x1b","file":"z","line":5,"column":2},` +
		`{"severity":"warning","summary":"4","detail":"d"}]`; string(got) != want {
		t.Errorf("Items = %s, want %s", got, want)
	}
	if want := "z:5:2: 1\\n. \\x1b\nz:9:2: 2. d\na:1:2: 3. d\n4. d"; err.Error() != want {
		t.Errorf("Error() = %q, want %q", err, want)
	}
	if got := render(err, false); !strings.HasSuffix(got, "\nError: 3\n  a:1:2\n  d\n\nWarning: 4\n  d\n") {
		t.Errorf("positions beyond the end of a file gave %q", got)
	}
}

func TestMayHoldSecret(t *testing.T) {
	for line, want := range map[string]bool{
		`env = { GITHUB_TOKEN = "abc" }`:                true,
		`PASSWORD = hunter2`:                            true,
		`"apiKey": “abc”`:                               true,
		`args = ["--api-key", "abc"]`:                   true,
		`args = ["--token=abc"]`:                        true,
		`command = "serve --token abc"`:                 true,
		`X = "Bearer abc"`:                              true,
		`url = "https://me:pw@example.com"`:             true,
		`url = "https://example.com/?k=abc"`:            true,
		`x = "sk-abcdefghijk"`:                          true,
		`x = "0123456789abcdef0123456789abcdef"`:        true,
		`env = { A_TOKEN = secret.a, B_TOKEN = "abc" }`: true,

		`secret "github_token" {`:                                   false,
		`env = { GITHUB_TOKEN = secret.github_token, A = "b" }`:     false,
		`env = { API_KEY = "${API_KEY}" }`:                          false,
		`headers = { Authorization = "Bearer ${secret.token}" }`:    false,
		`source = "npm:@modelcontextprotocol/server-filesystem@1"`:  false,
		`args = ["--token", secret.token, "https://example.com/a"]`: false,
	} {
		if mayHoldSecret(line) != want {
			t.Errorf("mayHoldSecret(%s) = %t, want %t", line, !want, want)
		}
	}
}

func TestSuggest(t *testing.T) {
	known := []string{"add", "apply", "claude-code", "claude-desktop", "env", "plan"}
	for name, want := range map[string]string{
		"aply": "apply", "paln": "plan", "PLAN": "plan", "ad": "add", "claude": "claude-code",
		"claude_desktop": "claude-desktop",
		"environment":    "env", "x": "", "": "", "destroy": "", strings.Repeat("plan", 100): "",
	} {
		if got := Suggest(name, known); got != want {
			t.Errorf("Suggest(%q) = %q, want %q", name, got, want)
		}
	}
}
