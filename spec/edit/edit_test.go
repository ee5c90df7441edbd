package edit

import (
	"errors"
	"flag"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpm/spec/diag"
	"mcpm/spec/stack"
	"mcpm/spec/stack/eval"
)

func file(text string) diag.File { return diag.File{Name: stack.FileName, Data: []byte(text)} }

func evaluate(data []byte) (*stack.Stack, error) {
	return eval.Evaluate(eval.Options{
		Stack:   file(string(data)),
		Clients: map[string]bool{"cursor": true, "zed": true},
		Sources: map[string]func(stack.Package) error{"npm": func(stack.Package) error { return nil }},
	})
}

func asSavedOnWindows(text string) string { return diag.BOM + strings.ReplaceAll(text, "\n", "\r\n") }

func wantText(t *testing.T, got []byte, err error, want string) {
	t.Helper()
	if err != nil || string(got) != want {
		t.Errorf("got  %q, %v\nwant %q", got, err, want)
	}
}

func removeServer(stackFile diag.File, name string) ([]byte, error) {
	data, _, err := RemoveServer(stackFile, diag.File{}, name)
	return data, err
}

func fixRandomSeed(t *testing.T) {
	t.Helper()
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
}

func TestNew(t *testing.T) {
	text := string(New("demo", []stack.Client{
		{ID: "cursor", Scope: stack.ScopeProject}, {ID: "zed", Scope: stack.ScopeUser},
	}))
	if !strings.Contains(text, "stack \"demo\" {}\n\nclient \"cursor\" {}\nclient \"zed\" { scope = \"user\" }\n") {
		t.Errorf("got:\n%s", text)
	}
	formatted, err := Format(file(text))
	wantText(t, formatted, err, text)

	before, example, _ := strings.Cut(text, "#\n")
	if got, err := evaluate([]byte(before + strings.ReplaceAll(example, "# ", ""))); err != nil || len(got.Servers) != 1 {
		t.Errorf("with the example uncommented: %+v, %v", got, err)
	}
	if _, err := evaluate(New("demo", nil)); err != nil {
		t.Error(err)
	}
}

var github = Server{
	Name: "github", Source: "npm:github", Version: "^1",
	Args:      []string{"${path.root}", "${path.home}/a", "${HOME}", "${secret.old}"},
	Env:       map[string]string{"for": "${var.dir}"},
	SecretEnv: map[string]string{"A": "new", "B": "new", "C": "old"},
	Clients:   []string{"cursor"},
}

func TestAddServer(t *testing.T) {
	const before = "stack   \"demo\" {} # mine\nsecret \"old\" {}\n"
	const after = before + `
secret "new" {}

server "github" {
  source  = "npm:github"
  version = "^1"
  args    = [path.root, "${path.home}/a", "$${HOME}", "$${secret.old}"]
  clients = [client.cursor]
  env = {
    A     = secret.new
    B     = secret.new
    C     = secret.old
    "for" = var.dir
  }
}
`
	got, err := AddServer(file(before), github)
	wantText(t, got, err, after)
	got, err = AddServer(file(asSavedOnWindows(before)), github)
	wantText(t, got, err, asSavedOnWindows(after))
}

func TestAddServerRefuses(t *testing.T) {
	for want, s := range map[string]Server{
		"stack.hcl:1: there is already": {Name: "taken"},
		"not a valid name":              {Name: "A B"},
		"not the id of a client":        {Name: "a", Clients: []string{"x]\n}"}},
		"not the value":                 {Name: "a", SecretEnv: map[string]string{"A": "Hunter2!"}},
		"both a value and a secret": {
			Name: "a", Env: map[string]string{"A": ""}, SecretEnv: map[string]string{"A": "a"},
		},
		"only UTF-8": {Name: "a", Args: []string{"\xff"}},
	} {
		if _, err := AddServer(file(`server "taken" {}`), s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAddedArgumentsMeanWhatWasGiven(t *testing.T) {
	fixRandomSeed(t)
	piece := rapid.SampledFrom([]string{
		"${path.root}", "${secret.a}", "$", "%", "{", "}", "~", `"`, `\`, "\n", "\r", " ", "é", "\x1b",
	})
	rapid.Check(t, func(t *rapid.T) {
		arg := strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), "")
		added, err := AddServer(file(`stack "demo" {}`), Server{Name: "a", Command: []string{"x"}, Args: []string{arg}})
		if err != nil {
			t.Fatal(err)
		}
		got, err := evaluate(added)
		if err != nil {
			t.Fatal(err)
		}
		text := got.Servers[0].Args[0]
		if text.String() != arg ||
			!slices.Equal(text.Refs(), slices.Repeat([]stack.Ref{stack.RefRoot}, strings.Count(arg, "${path.root}"))) {
			t.Fatalf("%q became %q in\n%s", arg, text, added)
		}
	})
}

func TestAddThenRemoveRestoresTheBytes(t *testing.T) {
	fixRandomSeed(t)
	line := rapid.SampledFrom([]string{
		"", "  ", "# note", "/* é */", `client   "cursor" { }  // mine`, `secret "old" { env = "OLD" }`,
	})
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom([]string{"", diag.BOM}).Draw(t, "start")
		for _, line := range rapid.SliceOf(line).Draw(t, "lines") {
			text += line + rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line end")
		}
		text += line.Draw(t, "last line")
		added, err := AddServer(file(text), github)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := removeServer(file(string(added)), github.Name); err != nil || string(got) != text {
			t.Fatalf("%q came back as %q, %v", text, got, err)
		}
	})
}

func TestRemoveServer(t *testing.T) {
	const (
		block   = "server \"a\" {\n  # inside\n  args = [secret.s]\n}"
		secret  = "secret \"s\" {}\n\n"
		fromEnv = "secret \"s\" { env = \"S\" }\n"
		user    = "server \"b\" { args = [secret.s] }\n"
	)
	for before, after := range map[string]string{
		"x {}\n\n" + block + "\n\ny {}\n":           "x {}\n\ny {}\n",
		"x {}\n  " + block + "  \ny {}\n":           "x {}\ny {}\n",
		"x {}\n\n" + block + "\ny {}\n":             "x {}\n\ny {}\n",
		block + "\n\ny {}\n":                        "y {}\n",
		"# above\n" + block + " # after\n# below\n": "# above\n# after\n# below\n",
		"/* before */ " + block + "\n":              "/* before */ \n",
		secret + block + "\n":                       "",
		secret + block + "\n" + user:                secret + user,
		secret + "x {}\n" + block + "\n":            "x {}\n",
		fromEnv + block + "\n":                      fromEnv,
	} {
		got, err := removeServer(file(before), "a")
		wantText(t, got, err, after)
		got, err = removeServer(file(asSavedOnWindows(before)), "a")
		wantText(t, got, err, asSavedOnWindows(after))
	}
	if _, err := removeServer(file(`server "files" {}`), "file"); err == nil ||
		!strings.Contains(err.Error(), `Did you mean "files"?`) {
		t.Errorf("RemoveServer error = %v, want a suggestion", err)
	}
}

func TestRemoveServerFromLists(t *testing.T) {
	const server = "server \"a\" {}\n"
	for before, after := range map[string]string{
		"[server.a, server.b]":                 "[server.b]",
		"[server.b, server.a]":                 "[server.b]",
		"[server.b, server.a, server.ab,]":     "[server.b, server.ab,]",
		"[\n  server.a,\n  server.b,\n]":       "[\n  server.b,\n]",
		"[\n  server.b, # mine\n  server.a\n]": "[\n  server.b, # mine\n]",
		"[\n  server.a, # why\n  server.b,\n]": "[\n  # why\n  server.b,\n]",
		"[server.a /* why */, server.b]":       "[/* why */ server.b]",
	} {
		got, err := removeServer(file("guard \"g\" { servers = "+before+" }\n"+server), "a")
		wantText(t, got, err, "guard \"g\" { servers = "+after+" }\n")
	}
}

func TestRemoveServerRemovesItsBlocks(t *testing.T) {
	const variable, rest = "variable \"a_browser\" {}\n", "variable \"dir\" {}\nconfine \"rest\" {}\n"
	stackFile := file(variable + rest + `server "a" { args = [var.a_browser, var.dir] }
confine "a" { servers = [server.a] }
waiver "release-age" { servers = [server.a] }
`)
	got, removed, err := RemoveServer(stackFile, diag.File{}, "a")
	wantText(t, got, err, rest)
	if want := []string{"variable.a_browser", "confine.a", "waiver.release-age"}; !slices.Equal(removed, want) {
		t.Errorf("also removed %q, want %q", removed, want)
	}
	got, _, err = RemoveServer(stackFile, file(`a_browser = "/bin/x"`), "a")
	wantText(t, got, err, variable+rest)
}

func TestFormat(t *testing.T) {
	const before = "# note\nserver   \"a\"{\n\tcommand=[\"x\",\"y\"] # why\ncwd=<<END\n  kept  \nEND\n}\n"
	const after = "# note\nserver \"a\" {\n  command = [\"x\", \"y\"] # why\n  cwd     = <<END\n  kept  \nEND\n}\n"
	got, err := Format(file(before))
	wantText(t, got, err, after)
	got, err = Format(file(asSavedOnWindows(before)))
	wantText(t, got, err, asSavedOnWindows(after))
}

func TestSyntaxErrorsAreDiagnostics(t *testing.T) {
	broken := file(`server "a" {`)
	_, formatErr := Format(broken)
	_, addErr := AddServer(broken, github)
	_, removeErr := removeServer(broken, "a")
	for _, err := range []error{formatErr, addErr, removeErr} {
		if _, ok := errors.AsType[*diag.Error](err); !ok {
			t.Errorf("error = %v, want a *diag.Error", err)
		}
	}
}

func FuzzAddThenRemove(f *testing.F) {
	f.Add(string(New("demo", nil)))
	f.Add(asSavedOnWindows("a {}\n# end"))
	f.Add("a {}\n# end\r")
	f.Fuzz(func(t *testing.T, text string) {
		added, err := AddServer(file(text), Server{Name: "added", URL: "https://example.com"})
		if err != nil {
			t.Skip()
		}
		got, err := removeServer(file(string(added)), "added")
		wantText(t, got, err, text)
	})
}
