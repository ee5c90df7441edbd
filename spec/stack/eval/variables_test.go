package eval

import (
	"strings"
	"testing"

	"mcpm/spec/stack"
)

func withVariable(declaration, args string) Options {
	return options(command("args = "+args) + "variable \"v\" {\n" + declaration + "\n}\n")
}

func argsOf(t *testing.T, o Options) []stack.Text {
	t.Helper()
	return mustEvaluate(t, o).Servers[0].Args
}

func TestVariablePrecedence(t *testing.T) {
	o := withVariable(`default = "default"`, "[var.v]")
	o.Getenv = func(string) string { return "" }
	wantEqual(t, argsOf(t, o), []stack.Text{"default"})
	o = withLocal(o, `v = "${path.home}/local"`)
	wantEqual(t, argsOf(t, o), []stack.Text{"${path.home}/local"})
	o.Getenv = func(name string) string { return map[string]string{"MCPM_VAR_v": "env"}[name] }
	wantEqual(t, argsOf(t, o), []stack.Text{"env"})
	o.Vars = map[string]string{"v": ""}
	wantEqual(t, argsOf(t, o), []stack.Text{""})
}

func TestVariableFromTheCommandLine(t *testing.T) {
	for _, test := range []struct {
		declaration, text, args string
		want                    []stack.Text
	}{
		{"", `["a"]`, "[var.v]", []stack.Text{`["a"]`}},
		{"type = string", `"${path.root}"`, "[var.v]", []stack.Text{`"$${path.root}"`}},
		{"default = true", "false", `[var.v ? "on" : "off"]`, []stack.Text{"off"}},
		{"type = number", "8080", "[var.v]", []stack.Text{"8080"}},
		{"type = list(string)", `["a", 1]`, "var.v", []stack.Text{"a", "1"}},
		{"default = []", `["a"]`, "var.v", []stack.Text{"a"}},
		{"type = object({ a = string })", `{ a = "b" }`, "[var.v.a]", []stack.Text{"b"}},
	} {
		o := withVariable(test.declaration, test.args)
		o.Vars = map[string]string{"v": test.text}
		wantEqual(t, argsOf(t, o), test.want)
	}
}

func TestErrorDoesNotQuoteABadValue(t *testing.T) {
	for _, test := range []struct{ declaration, text string }{
		{"type = bool", "hunter2"},
		{"type = number", `"hunter2"`},
		{"type = list(string)", `["hunter2"`},
		{"type = list(string)", `["hunter2", secret.token]`},
		{"type = list(string)", `["hunter2\u0000"]`},
		{"type = string", "hunter2\x00secret.token\x00"},
		{"type = string", "hunter2\xff"},
	} {
		o := withVariable(test.declaration, "[var.v]")
		o.Vars = map[string]string{"v": test.text}
		wantProblem(t, o, "--var v")
		if err := mustFail(t, o); strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the value is shown: %v", err)
		}
	}
}

func TestUndeclaredVarFlag(t *testing.T) {
	o := options(preamble)
	o.Vars = map[string]string{"dirs": "x"}
	wantProblem(t, o, `Did you mean "dir"?`)
}

func TestOverriddenDefaultIsStillChecked(t *testing.T) {
	wantProblem(t, withLocal(withVariable("type = bool\ndefault = []", "[]"), "v = true"), "Wrong type")
}

func TestLocalClientPath(t *testing.T) {
	client := mustEvaluate(t, withLocal(options(preamble), `client "cursor" { path = "${path.home}/c.json" }`)).Clients[0]
	wantEqual(t, client.Path, "${path.home}/c.json")
	wantEqual(t, client.PathIsLocal, true)
	wantEqual(t, client.Range.Filename, stack.LocalFileName)
}

func TestLocalFileProblems(t *testing.T) {
	for local, want := range map[string]string{
		`dirr = "x"`:                             `stack.local.hcl:1:1: Unknown variable "dirr". Did you mean "dir"?`,
		`dir = secret.token`:                     "cannot be used here",
		`dir = ["a"]`:                            "Wrong type",
		`dir = "x`:                               "stack.local.hcl:1",
		`server "s" { command = ["x"] }`:         "Move the block",
		`client "curser" { path = "x" }`:         `Did you mean "cursor"?`,
		`client "cursor" { scope = "user" }`:     "Unknown attribute",
		`client "cursor" { path = var.dir }`:     "cannot be used here",
		"client \"cursor\" {}\nclient cursor {}": "Duplicate client",
	} {
		t.Run(local, func(t *testing.T) { wantProblem(t, withLocal(options(preamble), local), want) })
	}
}
