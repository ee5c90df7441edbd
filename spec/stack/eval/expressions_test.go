package eval

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"

	"mcpm/spec/stack"
	"mcpm/spec/stack/expression"
	"mcpm/spec/syntax"
)

var expressionTests = []struct {
	args string
	want []stack.Text
}{
	{`["$${path.root}", "$HOME", "%%{x}"]`, []stack.Text{"$${path.root}", "$$HOME", "%{x}"}},
	{`["${"path"}.root", -1, 0.5, 1 + 2]`, []stack.Text{"path.root", "-1", "0.5", "3"}},
	{`concat(["a"], [path.root], [secret.token])`, []stack.Text{"a", "${path.root}", "${secret.token}"}},
	{`flatten([for d in [path.root, var.dir] : ["--dir", d]])`, []stack.Text{"--dir", "${path.root}", "--dir", "/notes"}},
	{`[join(path.home, ["$", secret.token])]`, []stack.Text{"$$${path.home}${secret.token}"}},
	{`[for k, v in merge({ a = 1 }, { b = path.root }) : "${k}=${v}" if k != "a"]`, []stack.Text{"b=${path.root}"}},
	{`[for v in [path.root, null] : v if v != null]`, []stack.Text{"${path.root}"}},
	{`[{ a = path.root, b = "x" }[lower("A")], ([path.home])[0]]`, []stack.Text{"${path.root}", "${path.home}"}},
	{`[{ (var.dir) = "found" }["/notes"]]`, []stack.Text{"found"}},
	{`length([path.root]) > 0 ? [secret.token] : { other = "type" }`, []stack.Text{"${secret.token}"}},
	{`["%{for p in [path.root, "b"]}<${p}>%{endfor}%{if var.dir == ""}no%{endif}"]`, []stack.Text{"<${path.root}><b>"}},
	{`contains(["/notes"], var.dir) ? split("/", upper(var.dir)) : []`, []stack.Text{"", "NOTES"}},
	{`[for path in [{ root = "mine" }] : path.root]`, []stack.Text{"mine"}},
	{`concat([["a"], [path.root]]...)`, []stack.Text{"a", "${path.root}"}},
	{`[length(merge({ a = 1 }, null, { a = 2, b = 3 }))]`, []stack.Text{"2"}},
	{`null`, nil},
}

func TestExpressions(t *testing.T) {
	for _, test := range expressionTests {
		t.Run(test.args, func(t *testing.T) {
			wantEqual(t, mustEvaluate(t, options(command("args = "+test.args))).Servers[0].Args, test.want)
		})
	}
}

func TestUnresolvedReferencesCannotBeInspected(t *testing.T) {
	for expr, want := range map[string]string{
		`path.root == "/"`:                          "path.root cannot be compared",
		`[["x${secret.token}"]] != []`:              "secret.token cannot be compared",
		`path.root ? 1 : 2`:                         "path.root cannot decide a condition",
		`"%{if secret.token}a%{endif}"`:             "secret.token cannot decide a condition",
		`[for p in [path.home] : p if p][0]`:        "path.home cannot decide a condition",
		`[for p in [path.home] : p if p == ""][0]`:  "path.home cannot be compared",
		`{ (path.root) = 1 }.a`:                     "path.root cannot be a key",
		`{ "a${path.root}" = 1 }.a`:                 "path.root cannot be a key",
		`{ for p in [secret.token] : p => 1 }.a`:    "secret.token cannot be a key",
		`{ a = 1 }[path.root]`:                      "path.root cannot be an index",
		`path.root + 1`:                             "path.root cannot be an operand",
		`!secret.token`:                             "secret.token cannot be an operand",
		`upper(join("", [secret.token]))`:           "secret.token cannot be given to upper()",
		`split([path.root, "a"]...)[0]`:             "path.root cannot be given to split()",
		`contains([path.root], "a")`:                "path.root cannot be given to contains()",
		`length(path.root)`:                         "a list or a map is required",
		`"\u0000secret.token\u0000"`:                "NUL",
		`"${"a"}\u0000"`:                            "NUL",
		`[for k, v in { "\u0000" = 1 } : k][0]`:     "NUL",
		`true ? "a" : secret.unknown`:               "Unknown secret",
		`[{ a = "\u0000path.root\u0000" }][*].a[0]`: "Unsupported expression",
	} {
		t.Run(expr, func(t *testing.T) { wantProblem(t, options(command("args = ["+expr+"]")), want) })
	}
}

func TestTextCannotForgeAReference(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	piece := rapid.OneOf(rapid.SampledFrom([]string{"$", "%", "{", "}", "${secret.token}", "${path.root}", `\`, `"`}),
		rapid.StringN(0, 2, -1))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.ReplaceAll(strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), ""), "\x00", "")
		o := options(command("args = [" + syntax.Quote(text) + ", var.dir]"))
		o.Vars = map[string]string{"dir": text}
		evaluated, err := Evaluate(o)
		if err != nil {
			t.Fatal(err)
		}
		for _, arg := range evaluated.Servers[0].Args {
			if len(arg.Refs()) > 0 || arg.String() != norm.NFC.String(text) {
				t.Fatalf("%q became %q", text, arg)
			}
		}
	})
}

// nest puts inner in place of the %s in pattern, and repeats that with the result the given number of times.
func nest(pattern, inner string, times int) string {
	for range times {
		inner = fmt.Sprintf(pattern, inner)
	}
	return inner
}

func TestExpensiveExpressionsAreRejected(t *testing.T) {
	const tooMuch = "too much work"
	for name, test := range map[string]struct{ args, want string }{
		"nested loops":    {nest("[for a in [0,1,2,3,4,5,6,7,8,9] : %s]", "1", 20), tooMuch},
		"filtered loops":  {nest("[for a in [0,1,2,3,4,5,6,7,8,9] : 1 if %s == 1]", "1", 10), tooMuch},
		"doubling lists":  {nest("[for a in %s : [a, a]]", "[1]", 50), tooMuch},
		"doubling string": {nest(`[for a in %s : "${a}${a}"]`, `["x"]`, 50), "String is too long"},
		"doubling concat": {nest("[for a in %s : concat(a, a)]", "[[1]]", 50), "Too many items"},
		"squaring number": {nest("[for a in %s : a * a]", "[10]", 50), "out of range"},
		"template loops":  {`["` + nest("%%{for a in [0,1,2,3,4,5,6,7,8,9]}%s%%{endfor}", "", 20) + `"]`, tooMuch},
		"huge number":     {"[1e600000000]", "Put it in quotes"},
		"huge operand":    {`["1e600000000" + 1]`, "out of range"},
		"huge index":      {`[{ a = 1 }[1e600000000]]`, "out of range"},
		"many arguments":  {"concat(" + strings.Repeat("[],", expression.MaxItems+1) + ")", "Too many arguments"},
		"many numbers":    {"[" + strings.Repeat("0.1,", 20_000) + "]", tooMuch},
		"division":        {"[1 / 0]", "out of range"},
		"failing loops":   {nest("[for a in [0,1,2,3,4,5,6,7,8,9] : %s]", "a.b", 3), "Unsupported attribute"},
	} {
		t.Run(name, func(t *testing.T) { wantProblem(t, options(command("args = "+test.args)), test.want) })
	}
}

func TestConversionsCountAgainstTheBudget(t *testing.T) {
	text := preamble
	for i := range 50 {
		text += fmt.Sprintf("variable \"v%d\" {\ntype = list(any)\ndefault = [%s]\n}\n", i,
			strings.Repeat("true,", expression.MaxItems))
	}
	wantProblem(t, options(text), "too much work")
}

func TestProblemsAreCapped(t *testing.T) {
	err := mustFail(t, options(command("args = ["+strings.Repeat("var.nope,", 5000)+"]")))
	wantEqual(t, len(err.Diagnostics), syntax.MaxProblems+1)
	wantEqual(t, err.Items()[syntax.MaxProblems].Summary, "Too many problems")
}
