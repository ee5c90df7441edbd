//go:build unix

package grants

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpm/providers/clients"
	"mcpm/providers/secrets"
	"mcpm/providers/state"
	"mcpm/spec/stack"
)

// siteWithGrant returns a home with a project and some tools. A sandbox may write in one of its folders.
func siteWithGrant(t *testing.T, folder string) Site {
	home := followLinks(t.TempDir()) + "/Zoe Smith"
	shortcut := filepath.Dir(home) + "/shortcut" // A #! line cannot have a space in its path.
	for name, text := range map[string]string{
		"bin/gh": "\x7fELF", "bin/pass": "#!/bin/sh", "bin/venv-tool": "#!" + shortcut + "/.venv/bin/python",
		"token.sh": "", "tools/get.py": "", "project/.token": "", "project/token": "", "project/scripts/get.js": "",
		"project/scripts/get": "", "project/.venv/bin/python": "\x7fELF", "project/out/a": "",
	} {
		path, mode := filepath.Join(home, name), os.FileMode(0o600)
		if text != "" {
			mode = 0o700
		}
		_ = os.MkdirAll(filepath.Dir(path), 0o700) // WriteFile reports a failure.
		if err := os.WriteFile(path, []byte(text), mode); err != nil {
			t.Fatal(err)
		}
	}
	err := errors.Join(os.Symlink("../project/scripts/get.js", home+"/tools/link.js"),
		os.Symlink(home+"/project", shortcut))
	if err != nil {
		t.Fatal(err)
	}
	record := state.NewRecord(home+"/project", "demo")
	target := stack.Literal(filepath.Join(home, folder))
	record.Confines["box"] = state.Confine{Level: "namespaces", Write: []state.Grant{{Path: target, Target: target}}}
	machine := clients.Machine{OS: "linux", Home: home, Getenv: func(string) string { return "" }}
	return Site{Machine: machine, Home: state.Home(home + "/.mcpm"), Root: record.Root, Record: record}
}

func TestCommandsThatLoadWritableCodeAreRefused(t *testing.T) {
	for grant, commands := range map[string]map[string]bool{
		"project": {
			"@/bin/gh|auth|token": false, "@/bin/pass|show|github/token": false, "op|read|op://vault/item/key": false,
			"cat|.token": false, "cut|-d|/|-f1|@/project/.token": false, "python3|@/tools/get.py|.token": false,
			"sh|-c|gh auth token 2>/dev/null": false, "sh|@/token.sh": false, "python3|-m|keyring": false,
			"node|scripts/get.js": true, "perl|-w|scripts/get": true, "node|@/tools/link.js": true,
			"@/project/.venv/bin/python|-m|keyring": true, "@/bin/venv-tool": true, "npm|--prefix|@/project|start": true,
			"sh|-c|. '@/project/.token'": true, "sh|-c|cd \"$HOME/project\"; make": true,
			"tool|--plugin=@/project/new": true,
		},
		"project/out": {"node|scripts/get.js": true, "cat|.token": false},
		"tools/lib":   {"python3|@/tools/get.py": true, "node|scripts/get.js": false},
		".local":      {"python3|-m|keyring": true, "@/bin/gh|auth|token": false},
	} {
		site := siteWithGrant(t, grant)
		for command, want := range commands {
			var secret state.Secret
			for word := range strings.SplitSeq(strings.ReplaceAll(command, "@", site.Machine.Home), "|") {
				secret.Command = append(secret.Command, stack.Literal(word))
			}
			if err := site.CheckSecretCommand(secret); (err != nil) != want {
				t.Errorf("%s with a grant of %s: got %v, want an error to be %t", command, grant, err, want)
			}
		}
	}
}

func TestAnIsolatedCommandIsGivenNothingWritable(t *testing.T) {
	site := siteWithGrant(t, "project")
	inHome := func(words string) []string {
		return strings.Split(strings.ReplaceAll(words, "@", site.Machine.Home), "|")
	}
	got, err := site.IsolateCommand(secrets.Command{Args: inHome("gh|token|.token"), Dir: site.Root},
		inHome("HOME=@|PATH=@/project/.venv/bin:@/bin|NODE_OPTIONS=--require '@/project/a.js'|URL=https://a/b|EMPTY="))
	if err != nil || got.Dir != "/" || !slices.Equal(got.Args, inHome("@/bin/gh|token|@/project/.token")) ||
		!slices.Equal(got.Env, inHome("HOME=@|PATH=@/bin|URL=https://a/b|EMPTY=")) {
		t.Errorf("got %+v (%v)", got, err)
	}
}

func TestAnotherStacksGrantCountsIfItReachesTheCommand(t *testing.T) {
	anyProject := state.Grant{Path: stack.RefProject.Text(), Target: stack.RefProject.Text()}
	for name, test := range map[string]struct {
		isPersonal bool
		scope      stack.Scope
		isRefused  bool
	}{
		"a personal stack":               {isPersonal: true, isRefused: true},
		"a team's stack in user scope":   {scope: stack.ScopeUser, isRefused: true},
		"a team's stack in its own repo": {scope: stack.ScopeProject},
	} {
		site := siteWithGrant(t, "project")
		clear(site.Record.Confines)
		other := state.NewRecord(site.Machine.Home+"/tools", "other")
		other.Personal = test.isPersonal
		other.Files["mcp.json"] = state.File{Dialect: state.Dialect{Scope: test.scope}}
		other.Confines["box"] = state.Confine{Level: "namespaces", Write: []state.Grant{anyProject}}
		checkout := state.Checkout{Home: site.Home, Root: other.Root}
		if err := state.RecordFormat.Save(checkout.RecordPath(), other); err != nil {
			t.Fatal(err)
		}
		script := secrets.Command{Args: []string{site.Machine.Home + "/bin/gh", "scripts/get.js"}, Dir: site.Root}
		got, err := site.IsolateCommand(script, nil)
		if test.isRefused && (err == nil || !strings.Contains(err.Error(), `the stack "other"`)) ||
			!test.isRefused && (err != nil || got.Dir != site.Root) {
			t.Errorf("%s: got %+v (%v)", name, got, err)
		}
	}
}
