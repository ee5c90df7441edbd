package eval

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"

	"mcpm/spec/diag"
	"mcpm/spec/guarding"
	"mcpm/spec/stack"
)

const preamble = `stack "demo" {}
client "cursor" {}
secret "token" {}
variable "dir" { default = "/notes" }
`

func options(text string) Options {
	return Options{
		Stack:   diag.File{Name: stack.FileName, Data: []byte(text)},
		Clients: map[string]bool{"claude-code": true, "claude-desktop": false, "cursor": true},
		GuardRules: func() []guarding.Rule {
			return []guarding.Rule{
				{ID: "injection"}, {ID: "credential-in-result"}, {ID: "personal-data"}, {ID: "framing", Fixed: true},
			}
		},
		SkillSources: map[string]func(stack.Package) error{stack.GitKind: func(stack.Package) error { return nil }},
		Sources: map[string]func(stack.Package) error{"npm": func(pkg stack.Package) error {
			if pkg.Version == "not a range" {
				return errors.New("the version is no range; write one such as ^1.2")
			}
			return nil
		}},
	}
}

func withLocal(o Options, text string) Options {
	o.Local = diag.File{Name: stack.LocalFileName, Data: []byte(text)}
	return o
}

func mustEvaluate(t *testing.T, o Options) *stack.Stack {
	t.Helper()
	evaluated, err := Evaluate(o)
	if err != nil {
		t.Fatal(err)
	}
	return evaluated
}

func mustFail(t *testing.T, o Options) *diag.Error {
	t.Helper()
	evaluated, err := Evaluate(o)
	problems, ok := errors.AsType[*diag.Error](err)
	if !ok {
		t.Fatalf("got %+v and error %v, want diagnostics", evaluated, err)
	}
	return problems
}

// wantProblem checks that a stack has exactly one problem, and checks that problem's message.
func wantProblem(t *testing.T, o Options, want string) {
	t.Helper()
	if err := mustFail(t, o); len(err.Diagnostics) != 1 || !strings.Contains(err.Error(), want) {
		t.Errorf("got:\n%.2000s\nwant one problem with %q", err, want)
	}
}

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

// server returns a stack with one server of the given lines.
func server(lines ...string) string {
	return preamble + "server \"s\" {\n" + strings.Join(lines, "\n") + "\n}\n"
}

// command is like server, for a server with a command.
func command(lines ...string) string { return server(append(lines, `command = ["x"]`)...) }

const everything = `stack "acme" {}

server "files" {
  source    = "npm:@acme/files"
  version   = "^2"
  bin       = "serve"
  overrides = { minimist = "1.2.8" }
  args      = [path.root, var.notes, 8080, true]
  env       = { AUTH = "Bearer ${secret.token}", PRICE = "$5", UNSET = null }
  cwd       = "${path.root}/tools"
  enabled   = !var.off
  clients   = [client.cursor, client.claude-desktop, client.cursor]
}

server "docs" {
  url       = "https://mcp.example.com/mcp"
  transport = "sse"
  headers   = { X-Team = "$web" }
}

server "own" {
  command = ["node", <<-END
    one
    two
    END
  ]
  launch  = "direct"
  enabled = false
  clients = []
}

client "cursor" { path = "${path.root}/mcp.json" }
client "claude-desktop" {}

variable "notes" { default = "${path.home}/notes" }
variable "off" { default = false }

secret "token" {
  description = "A token"
  command     = ["${path.home}/bin/vault", "read"]
}
secret "key" { env = "KEY" }
`

func TestEvaluate(t *testing.T) {
	got := mustEvaluate(t, options(everything))
	wantEqual(t, got.Servers[1].Range.Start.Line, 3)
	wantEqual(t, string(got.Clients[1].Range.SliceBytes([]byte(everything))), `path = "${path.root}/mcp.json"`)
	for i := range got.Servers {
		got.Servers[i].Range = hcl.Range{}
	}
	for i := range got.Clients {
		got.Clients[i].Range = hcl.Range{}
	}
	both := []string{"claude-desktop", "cursor"}
	wantEqual(t, *got, stack.Stack{
		Name: "acme",
		Clients: []stack.Client{
			{ID: "claude-desktop", Scope: stack.ScopeUser},
			{ID: "cursor", Scope: stack.ScopeProject, Path: "${path.root}/mcp.json"},
		},
		Secrets: []stack.Secret{
			{Name: "key", Env: "KEY"},
			{Name: "token", Description: "A token", Command: []stack.Text{"${path.home}/bin/vault", "read"}},
		},
		Servers: []stack.Server{{
			Name: "docs", EntryName: "docs",
			Remote: &stack.Remote{
				URL: "https://mcp.example.com/mcp", Transport: stack.TransportSSE, Headers: map[string]string{"X-Team": "$web"},
			},
			Launch: stack.LaunchManaged, Clients: both, Enabled: true,
		}, {
			Name: "files", EntryName: "files",
			Package: &stack.Package{
				Source: stack.Source{Kind: "npm", Name: "@acme/files"}, Version: "^2", Bin: "serve",
				Overrides: map[string]string{"minimist": "1.2.8"},
			},
			Args:   []stack.Text{"${path.root}", "${path.home}/notes", "8080", "true"},
			Env:    map[string]stack.Text{"AUTH": "Bearer ${secret.token}", "PRICE": "$$5"},
			Cwd:    "${path.root}/tools",
			Launch: stack.LaunchManaged, Clients: both, Enabled: true, EnabledIsPersonal: true,
		}, {
			Name: "own", EntryName: "own", Command: []stack.Text{"node", "one\ntwo\n"}, Launch: stack.LaunchDirect,
		}},
	})
}

func TestWindowsFileGivesTheSameStack(t *testing.T) {
	saved := diag.BOM + strings.ReplaceAll(everything, "\n", "\r\n")
	wantEqual(t, mustEvaluate(t, options(saved)), mustEvaluate(t, options(everything)))
}

func TestServerSecrets(t *testing.T) {
	s := stack.Server{
		Args: []stack.Text{"${secret.b}${path.root}", stack.Literal("${secret.c}")},
		Env:  map[string]stack.Text{"A": "${secret.a}:${secret.b}"},
	}
	wantEqual(t, s.Secrets(), []string{"a", "b"})
}

func TestStackSetsTheDefaultLaunch(t *testing.T) {
	got := mustEvaluate(t, options(`stack "demo" { launch = "direct" }
client "claude-desktop" {}
variable "dir" { default = "/notes" }
server "a" { command = [path.root] }
server "b" {
  command = ["x"]
  launch  = "mcpm"
}`))
	wantEqual(t, []stack.Launch{got.Servers[0].Launch, got.Servers[1].Launch},
		[]stack.Launch{stack.LaunchDirect, stack.LaunchManaged})
}

func TestLoopbackMayBePlainHTTP(t *testing.T) {
	for _, url := range []string{"http://localhost:3000/mcp", "http://127.0.0.2/", "http://[::1]:80"} {
		wantEqual(t, mustEvaluate(t, options(server(`url = "`+url+`"`))).Servers[0].Remote.URL, url)
	}
}

func TestNameOf(t *testing.T) {
	for text, want := range map[string]string{
		everything: "acme",
		diag.BOM + "# stack \"old\" {}\r\nstack new {}": "new",
		"server { = \nstack \"after\" {}\n}}}":          "after",
		`stack "../up" {}`:                              "",
		"":                                              "",
	} {
		wantEqual(t, stack.NameOf([]byte(text)), want)
	}
}

func TestCheckName(t *testing.T) {
	longest := strings.Repeat("a", stack.MaxNameLength)
	for _, name := range []string{"a", "a-1", "console", "com", "com10", "con1", longest} {
		if err := stack.CheckName(name); err != nil {
			t.Error(err)
		}
	}
	for _, name := range []string{
		"", "1a", "-a", "A", "a_b", "a.b", "a/b", "é", "aéa", "a\n", "servers", "nul", "com1", longest + "a",
	} {
		if stack.CheckName(name) == nil {
			t.Errorf("%q is accepted", name)
		}
	}
}

func manyServers(count int) string {
	var text strings.Builder
	text.WriteString(preamble)
	for i := range count {
		fmt.Fprintf(&text, `
server "server-%[1]d" {
  source  = "npm:@acme/server-%[1]d"
  version = "^1.2"
  args    = [path.root, var.dir]
  env     = { TOKEN = secret.token }
}
`, i)
	}
	return text.String()
}

func TestLargeStackIsWithinTheLimits(t *testing.T) {
	wantEqual(t, len(mustEvaluate(t, options(manyServers(5000))).Servers), 5000)
}

func BenchmarkEvaluate(b *testing.B) {
	for _, count := range []int{50, 500} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			o := options(manyServers(count))
			for b.Loop() {
				if _, err := Evaluate(o); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func FuzzEvaluate(f *testing.F) {
	f.Add(everything, `notes = "x"`, "y")
	for _, test := range expressionTests {
		f.Add(command("args = "+test.args), "", "x")
	}
	for _, test := range problemTests {
		f.Add(test.stack, `client "cursor" { path = "/x" }`, "[1]")
	}
	f.Fuzz(func(t *testing.T, text, local, value string) {
		o := withLocal(options(text), local)
		o.Getenv = func(string) string { return value }
		evaluated, err := Evaluate(o)
		if err != nil {
			var shown strings.Builder
			err.(*diag.Error).Write(&shown, false) //nolint:errorlint // Evaluate promises this very type
			if strings.ContainsAny(shown.String(), "\x00\x1b\r") || strings.Contains(shown.String(), "/spec/stack/") {
				t.Fatalf("the output has a control character or a Go source path: %q", shown.String())
			}
			return
		}
		for _, s := range evaluated.Servers {
			for _, name := range s.Secrets() {
				if !strings.Contains(text, name) || s.Launch == stack.LaunchDirect {
					t.Fatalf("server %s has secret %q", s.Name, name)
				}
			}
		}
	})
}
