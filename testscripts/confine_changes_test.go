//go:build linux || darwin

package testscripts

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"mcpm/guard/confine"
	"mcpm/spec/stack"
)

func (m *sandboxMachine) shell(script string) {
	m.t.Helper()
	m.mustRun("sh", "-ec", `mv() { /bin/mv "$@"; }; `+script)
}

func TestProtectedFilesStayProtectedAfterTheUserReplacesThem(t *testing.T) {
	onEveryKernel(t, func(t *testing.T, k kernel) {
		m := newSandboxMachine(t, k)
		m.Write("project/.envrc", "export A=1\n")
		m.Write("project/scripts/env", "export A=1\n")
		m.chownHome()
		m.shell(`git init -q; git init -q --bare ../remote
			git -c user.name=a -c user.email=a@b commit -qm first --allow-empty`)
		m.apply("write = [path.root]")
		before, _ := os.ReadDir(m.path("project"))
		server := m.start("confined", "")
		server.can("write", m.path("project/scripts/env"))
		if during, _ := os.ReadDir(m.path("project")); len(during) != len(before) {
			t.Errorf("the project held %v, and now holds %v", before, during)
		}

		m.shell(`git config a.b c; git remote add origin ../remote; git push -qu origin HEAD
			for file in stack.hcl .mcp.json; do cp $file next; mv next $file; done
			rm .envrc; ln -s scripts/env .envrc; rm -r .git/hooks; mkdir .git/hooks .vscode
			git config core.hooksPath my-hooks`)
		for _, name := range []string{".git/config", "stack.hcl", ".mcp.json", ".envrc", "scripts/env"} {
			server.can("read", m.path("project/"+name))
			for _, attempt := range []string{"write", "move", "truncate", "chmod"} {
				server.cannot(attempt, m.path("project/"+name))
			}
		}
		for _, name := range strings.Fields(`.git/commondir .git/config.lock .git/hooks/pre-commit my-hooks/pre-commit HEAD
			.cursor/mcp.json .vscode/tasks.json stack.local.hcl`) {
			server.cannot("create", m.path("project/"+name))
		}
		for _, name := range []string{"NOTES.md", "src/deep/new", ".git/objects/new", ".github/README.md"} {
			server.can("create", m.path("project/"+name))
			server.can("move", m.path("project/"+name))
			server.can("chmod", m.path("project/"+name))
		}
		if want := "kept server.confined from changing " + m.path("project/.git/config"); k.level != confine.Seatbelt &&
			strings.Count(server.log(), want+",") != 1 {
			t.Errorf("want %q once in:\n%s", want, server.log())
		}
	})
}

func TestHiddenFilesStayHiddenWhenTheyAreReplaced(t *testing.T) {
	onEachSandboxLevel(t, func(t *testing.T, k kernel) {
		for name, settings := range map[string]string{
			"standard": `tier = "standard"`, "read": "read = [path.home]", "write": "write = [path.home]",
		} {
			t.Run(name, func(t *testing.T) {
				m := newSandboxMachine(t, k)
				for _, name := range []string{".netrc", ".aws/credentials", ".zshrc", "notes/plain", "Mail/inbox"} {
					m.Write(name, "text\n")
				}
				m.apply(settings)
				server := m.start("confined", "")
				server.can("read", m.path("notes/plain"))
				m.shell(`cd; rm -r .aws Mail; mkdir .aws .stripe Mail later
					for file in .netrc .zshrc .aws/credentials .stripe/key .pgpass Mail/inbox later/plain; do
						echo text >next; mv next $file
					done`)
				for _, name := range []string{".netrc", ".zshrc", ".aws/credentials", ".stripe/key", ".pgpass", "Mail/inbox"} {
					server.cannot("read", m.path(name))
					server.cannot("read-by-link", m.path(name))
					server.cannot("move", m.path(name))
				}
				if name != "standard" {
					server.can("read", m.path("later/plain"))
				}
				if name == "write" {
					server.can("create", m.path("new"))
					server.can("read", m.path("new"))
					server.cannot("create", m.path(".bash_login"))
				}
			})
		}
	})
}

func TestDefaultTierExposesOnlyTheProject(t *testing.T) {
	onEachSandboxLevel(t, func(t *testing.T, k kernel) {
		m := newSandboxMachine(t, k)
		hidden := []string{"other/.env", ".claude.json.backup", ".zshrc", ".config/stripe/config.toml", "notes.txt"}
		for _, name := range append(hidden, "project/README.md") {
			m.Write(name, "text\n")
		}
		m.apply("")
		shown := m.mustRun("mcpm-faults", "show")
		if !strings.Contains(shown, "confine.c") || !strings.Contains(shown, string(stack.Project)) {
			t.Errorf("the tier is not shown:\n%s", shown)
		}
		server := m.start("confined", "")
		server.can("read", m.path("project/README.md"))
		server.can("read", "README.md")
		server.can("read", "/etc/shells")
		server.cannot("write", m.path("project/README.md"))
		for _, name := range hidden {
			server.cannot("read", m.path(name))
		}
	})
}

func TestStackInHomeFolderDoesNotExposeHome(t *testing.T) {
	onEachSandboxLevel(t, func(t *testing.T, k kernel) {
		m := newSandboxMachine(t, k)
		m.Write("notes.txt", "text\n")
		m.Write("project/README.md", "text\n")
		m.chownHome()
		m.shell("git init -q ..")
		m.apply("")
		server := m.start("confined", "")
		server.can("read", m.path("project/README.md"))
		server.cannot("read", m.path("notes.txt"))

		m.shell("mcpm-faults destroy --auto-approve; mv stack.hcl ..; cd ..; mcpm-faults apply --auto-approve")
		server = m.start("confined", `cd ..; exec "$@"`)
		server.cannot("read", m.path("notes.txt"))
		server.cannot("read", m.path("project/README.md"))
	})
}

func TestRuntimesInTheHomeFolderWork(t *testing.T) {
	onEachSandboxLevel(t, func(t *testing.T, k kernel) {
		for _, tier := range []stack.Tier{stack.Project, stack.Standard} {
			t.Run(string(tier), func(t *testing.T) {
				m := newSandboxMachine(t, k)
				m.Write("project/stack.hcl", fmt.Sprintf(runtimesStack, tier))
				m.chownHome()
				m.shell(runtimesInHome)
				const path = `PATH=$HOME/.nvm/v20/bin:$HOME/.pyenv/shims:$HOME/.local/bin:$PATH; `
				m.shell(path + "mcpm-faults apply --auto-approve")
				for _, name := range []string{"linked", "shimmed", "scripted"} {
					m.start(name, path+`exec "$@"`).cannot("read", m.path(".local/bin/other"))
				}
			})
		}
	})
}

const runtimesStack = `
stack "demo" {}
client "claude-code" {}
server "linked" { command = ["linked"] }
server "shimmed" { command = ["shimmed"] }
server "scripted" { command = ["scripted"] }
confine "a" {
  servers = [server.linked]
  tier    = %[1]q
}
confine "b" {
  servers = [server.shimmed]
  tier    = %[1]q
}
confine "c" {
  servers = [server.scripted]
  tier    = %[1]q
}
`

// runtimesInHome installs programs in the layouts of nvm, pyenv and uv, with the hostile server as their
// interpreter.
const runtimesInHome = `cd; server=$(command -v hostile); venv=.local/share/uv/tools/t; python=.local/share/uv/python
mkdir -p .nvm/v20/bin .nvm/v20/lib/node_modules/t .pyenv/shims .pyenv/versions .local/bin $venv/bin
mkdir -p $python/3.12.1/bin $python/3.12.1/lib/python3.12
for copy in .nvm/v20/bin/interpreter .pyenv/versions/python $python/3.12.1/bin/python; do cp "$server" $copy; done
echo '#!/usr/bin/env interpreter' >.nvm/v20/lib/node_modules/t/main
ln -s ../lib/node_modules/t/main .nvm/v20/bin/linked
printf '#!/bin/sh\nexec %s\n' "$HOME/.pyenv/versions/python" >.pyenv/shims/shimmed
ln -s 3.12.1 $python/3.12; ln -s "$HOME/$python/3.12/bin/python" $venv/bin/python; : >$venv/pyvenv.cfg
echo "#!$HOME/$venv/bin/python" >$venv/bin/scripted; ln -s "$HOME/$venv/bin/scripted" .local/bin/scripted
chmod +x .nvm/v20/bin/linked .pyenv/shims/shimmed $venv/bin/scripted; echo text >.local/bin/other`
