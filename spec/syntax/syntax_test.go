package syntax

import (
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"mcpm/spec/diag"
)

func TestParseNamesTheCause(t *testing.T) {
	const many = 100_000
	for name, test := range map[string]struct{ text, want string }{
		"utf-16":  {"\xff\xfea\x00=\x001\x00", "Save it as UTF-8."},
		"latin-1": {"a = \"caf\xe9\"\n", "Save the file as UTF-8."},
		"merge": {
			"a = 1\r\n<<<<<<< HEAD\r\nb = 1\r\n=======\r\n>>>>>>> x\r\n", "f:2:1: Unresolved merge conflict",
		},
		"curly quotes":    {"a = “b”\n", "straight quotes"},
		"single quotes":   {"a = 'b'\n", "double quotes"},
		"unclosed string": {"a = \"b\nc = \"d\"\ne = \"f\"\n", "f:1:7: Unclosed string"},
		"windows path":    {`a = "C:\Users\me"`, `write \\ or /`},
		"client's syntax": {`a = "${env:HOME}"`, "write $${"},
		"one line":        {"a { b = 1, c = 2 }\n", "a line of its own"},
		"json":            {`{"a": 1}`, "Write NAME = VALUE"},
		"unclosed block":  {"a {\n", "Add the closing }."},
		"missing comma":   {`a = ["b" "c"]`, "Add the comma"},
		"set twice":       {"a = 1\na = 2\n", "Keep one"},

		"heredoc":      {"a = <<-EOT \n  b\n  EOT \n", "start of a heredoc"},
		"large":        {strings.Repeat("#", MaxFileSize+1), "too large"},
		"brackets":     {"a = " + strings.Repeat("[", many), "too deeply"},
		"mismatched":   {"a = " + strings.Repeat("(]", many), "too deeply"},
		"blocks":       {strings.Repeat("a {\n", many), "too deeply"},
		"strings":      {"a = " + strings.Repeat(`"${`, many), "too deeply"},
		"negations":    {"a = " + strings.Repeat("!", many), "too deeply"},
		"conditionals": {"a = (" + strings.Repeat("a ? b :\n", many), "too deeply"},
		"sums":         {"a = " + strings.Repeat("(1)+", many), "too deeply"},
		"indexes":      {"a = b" + strings.Repeat("[c]", many), "too deeply"},
		"directives":   {`a = "` + strings.Repeat("%{if a}", many), "too deeply"},
		"pieces":       {`a = "` + strings.Repeat("$ ", many) + `"`, "too many pieces"},
		"digits":       {"a = " + strings.Repeat("9", many), "too long"},
	} {
		t.Run(name, func(t *testing.T) {
			body, problems := Parse(diag.File{Name: "f", Data: []byte(test.text)})
			got := (&diag.Error{Diagnostics: problems}).Error()
			if body != nil || len(problems) != 1 || !strings.Contains(got, test.want) {
				t.Errorf("got:\n%s\nwant one problem with %q", got, test.want)
			}
		})
	}
}

func TestLongFlatFilesAreWithinTheDepthLimit(t *testing.T) {
	for _, text := range []string{
		"a = [" + strings.Repeat(`[-1], b ? "${c}" : d[0],`, 1000) + "]",
		strings.Repeat("a {\n b = [!c]\n}\n", 1000),
		"# " + strings.Repeat("(", 1000) + "\na = \"" + strings.Repeat("[", 1000) + `"`,
		"a = " + strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth),
	} {
		if _, problems := Parse(diag.File{Data: []byte(text)}); problems.HasErrors() {
			t.Errorf("%.40q: %v", text, problems)
		}
	}
}

func FuzzQuote(f *testing.F) {
	for _, seed := range []string{
		"", "a\"\\\n\t\r", "${a}", "$${a}", "$$${", "%{if}", "%%{", "$%{", "%${", "$", "$\"", "%\n", "${~",
		"\u202e\U000e0001",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		if !utf8.ValidString(s) || len(s) > maxPieces/2 {
			t.Skip()
		}
		if got, ok := Unquote(Quote(s)); !ok || got != s {
			t.Fatalf("%s is read back as %q", Quote(s), got)
		}
		for source, want := range map[string]string{Quote(s): s, `"` + EscapeBeforeInterpolation(s) + `${"!"}"`: s + "!"} {
			expr, problems := ParseExpression(diag.File{Data: []byte(source)})
			if problems.HasErrors() {
				t.Fatalf("%s: %v", source, problems)
			}
			if got, problems := expr.Value(nil); problems.HasErrors() || got.AsString() != norm.NFC.String(want) {
				t.Fatalf("%s is %#v, want %q", source, got, want)
			}
		}
	})
}
