package condition

import (
	"strings"
	"testing"

	"mcpm/spec/diag"
	"mcpm/spec/syntax"
)

func TestCheck(t *testing.T) {
	for source, want := range map[string]string{
		"(\r\n  tool==\"a  b\" # why\r\n  && !args.force\r\n)": `(tool == "a  b" && !args.force)`,
		`contains(["$${a}","é"],args.to[0])||args.n>-1`:        `contains(["$${a}", "é"], args.to[0]) || args.n > -1`,
		`args.a.0 == null`:            `args.a.0 == null`,
		`"tool == query"`:             "This is a string where a bool is needed",
		`tool == query`:               "Unknown name",
		`var.x`:                       "Unknown name",
		`tool.name == "a"`:            "Invalid reference",
		`tool == ["a"]`:               "This compares a string with a list",
		`args.a[1.5]`:                 "Invalid index",
		`args.a + 1 > 2`:              "A condition cannot hold this",
		`[for a in args.a : a] == []`: "A condition cannot hold this",
		`args.a == "x${tool}"`:        "A condition cannot hold this",
		`contains(tool, "a")`:         "This is a string where a list is needed",
		`regex("a", tool)`:            "Unknown function regex()",
		`lower()`:                     "Wrong number of arguments",
		`matches(tool, "(")`:          "Invalid pattern",
		`matches(tool, args.pattern)`: "Invalid pattern",
		"(args.a == <<E\nx\nE\n)":     "A condition cannot hold a heredoc",
		strings.Repeat("(length(lower(upper(lower(upper(lower(upper(lower(upper(tool))))))))) > 1) ||", 20) +
			"true": "Condition is too long",
	} {
		file := diag.File{Name: "when", Data: []byte(source)}
		expr, problems := syntax.ParseExpression(file)
		if problems.HasErrors() {
			t.Fatalf("%s: %v", source, problems)
		}
		got, problems := Check(expr, file.Text())
		if problems.HasErrors() {
			got = problems[0].Summary
		}
		if got != want {
			t.Errorf("%s gave %q, want %q", source, got, want)
		}
	}
}
