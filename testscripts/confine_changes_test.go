//go:build linux || darwin

package testscripts

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"mcpm/guard/confine"
	"mcpm/spec/stack"
)

func (r *rig) shell(script string) {
	r.t.Helper()
	r.mustRun("sh", "-ec", `mv() { /bin/mv "$@"; }; `+script)
}

func TestProtectionOutlastsTheUsersSaves(t *testing.T) {
	onKernels(t, true, func(t *testing.T, k kernel) {
		r := newRig(t, k)
		r.Write("project/.envrc", "export A=1\n")
		r.Write("project/scripts/env", "export A=1\n")
		r.handOver()
		r.shell(`git init -q; git init -q --bare ../remote; git -c user.name=a -c user.email=a@b commit -qm first --allow-empty`)
		r.apply("write = [path.root]")
		before, _ := os.ReadDir(r.path("project"))
		server := r.start("confined", "")
		server.can("write", r.path("project/scripts/env"))
		if during, _ := os.ReadDir(r.path("project")); len(during) != len(before) {
			t.Errorf("the project held %v, and now holds %v", before, during)
		}

		r.shell(`git config a.b c; git remote add origin ../remote; git push -qu origin HEAD
			for file in stack.hcl .mcp.json; do cp $file next; mv next $file; done
			rm .envrc; ln -s scripts/env .envrc; rm -r .git/hooks; mkdir .git/hooks .vscode; git config core.hooksPath my-hooks`)
		for _, name := range []string{".git/config", "stack.hcl", ".mcp.json", ".envrc", "scripts/env"} {
			server.can("read", r.path("project/"+name))
			for _, attempt := range []string{"write", "move", "truncate", "chmod"} {
				server.cannot(attempt, r.path("project/"+name))
			}
		}
		for _, name := range strings.Fields(`.git/commondir .git/config.lock .git/hooks/pre-commit my-hooks/pre-commit HEAD
			.cursor/mcp.json .vscode/tasks.json stack.local.hcl`) {
			server.cannot("create", r.path("project/"+name))
		}
		for _, name := range []string{"NOTES.md", "src/deep/new", ".git/objects/new", ".github/README.md"} {
			server.can("create", r.path("project/"+name))
			server.can("move", r.path("project/"+name))
			server.can("chmod", r.path("project/"+name))
		}
		if want := "kept server.confined from changing " + r.path("project/.git/config"); k.level != confine.Seatbelt &&
			strings.Count(server.log(), want+",") != 1 {
			t.Errorf("want %q once in:\n%s", want, server.log())
		}
	})
}

// A descriptor that is opened on the next version of a file would still work once that has the protected name.
func TestAServerCannotReachAFileThatIsBeingSaved(t *testing.T) {
	onKernels(t, false, func(t *testing.T, k kernel) {
		if k.level == confine.Seatbelt {
			t.Skip("Seatbelt goes by names alone")
		}
		r := newRig(t, k)
		r.apply("write = [path.root]")
		server := r.start("confined", "")
		server.can("create", r.path("project/ready"))
		saved := r.Read("project/stack.hcl")
		next := r.path("project/sedX4kQ2z")
		if err := os.WriteFile(next, []byte(saved), 0o666); err != nil {
			t.Fatal(err)
		}
		_ = os.Chmod(next, 0o666) // The server may be another user.
		server.send("write", next)
		// Long enough for the server to have asked, and far less than it is kept waiting.
		time.Sleep(100 * time.Millisecond)
		if err := os.Rename(next, r.path("project/stack.hcl")); err != nil {
			t.Fatal(err)
		}
		if _, err := server.output.ReadString('\n'); err != nil || r.Read("project/stack.hcl") != saved {
			t.Errorf("the stack is now %q (%v)", r.Read("project/stack.hcl"), err)
		}
	})
}

func TestHiddenFilesStayHiddenWhenTheyAreReplaced(t *testing.T) {
	onKernels(t, false, func(t *testing.T, k kernel) {
		for name, settings := range map[string]string{
			"standard": `tier = "standard"`, "read": "read = [path.home]", "write": "write = [path.home]",
		} {
			t.Run(name, func(t *testing.T) {
				r := newRig(t, k)
				for _, name := range []string{".netrc", ".aws/credentials", ".zshrc", "notes/plain", "Mail/inbox"} {
					r.Write(name, "text\n")
				}
				r.apply(settings)
				server := r.start("confined", "")
				server.can("read", r.path("notes/plain"))
				r.shell(`cd; rm -r .aws Mail; mkdir .aws .stripe Mail later
					for file in .netrc .zshrc .aws/credentials .stripe/key .pgpass Mail/inbox later/plain; do
						echo text >next; mv next $file
					done`)
				for _, name := range []string{".netrc", ".zshrc", ".aws/credentials", ".stripe/key", ".pgpass", "Mail/inbox"} {
					server.cannot("read", r.path(name))
					server.cannot("read-by-link", r.path(name))
					server.cannot("move", r.path(name))
				}
				if name != "standard" {
					server.can("read", r.path("later/plain"))
				}
				if name == "write" {
					server.can("create", r.path("new"))
					server.can("read", r.path("new"))
					server.cannot("create", r.path(".bash_login"))
				}
			})
		}
	})
}

func TestTheDefaultTierShowsTheProjectAndNoMore(t *testing.T) {
	onKernels(t, false, func(t *testing.T, k kernel) {
		r := newRig(t, k)
		unseen := []string{"other/.env", ".claude.json.backup", ".zshrc", ".config/stripe/config.toml", "notes.txt"}
		for _, name := range append(unseen, "project/README.md") {
			r.Write(name, "text\n")
		}
		r.apply("")
		shown := r.mustRun("mcpm-faults", "show")
		if !strings.Contains(shown, "confine.c") || !strings.Contains(shown, string(stack.Project)) {
			t.Errorf("the tier is not shown:\n%s", shown)
		}
		server := r.start("confined", "")
		server.can("read", r.path("project/README.md"))
		server.can("read", "README.md")
		server.can("read", "/etc/shells")
		server.cannot("write", r.path("project/README.md"))
		for _, name := range unseen {
			server.cannot("read", r.path(name))
		}
	})
}

func TestAStackInTheHomeFolderDoesNotShowIt(t *testing.T) {
	onKernels(t, false, func(t *testing.T, k kernel) {
		r := newRig(t, k)
		r.Write("notes.txt", "text\n")
		r.Write("project/README.md", "text\n")
		r.handOver()
		r.shell("git init -q ..")
		r.apply("")
		server := r.start("confined", "")
		server.can("read", r.path("project/README.md"))
		server.cannot("read", r.path("notes.txt"))

		r.shell("mcpm-faults destroy --auto-approve; mv stack.hcl ..; cd ..; mcpm-faults apply --auto-approve")
		server = r.start("confined", `cd ..; exec "$@"`)
		server.cannot("read", r.path("notes.txt"))
		server.cannot("read", r.path("project/README.md"))
	})
}

func TestRuntimesInTheHomeFolderWork(t *testing.T) {
	onKernels(t, false, func(t *testing.T, k kernel) {
		for _, tier := range []stack.Tier{stack.Project, stack.Standard} {
			t.Run(string(tier), func(t *testing.T) {
				r := newRig(t, k)
				r.Write("project/stack.hcl", fmt.Sprintf(runtimesStack, tier))
				r.handOver()
				r.shell(runtimesInHome)
				const path = `PATH=$HOME/.nvm/v20/bin:$HOME/.pyenv/shims:$HOME/.local/bin:$PATH; `
				r.shell(path + "mcpm-faults apply --auto-approve")
				for _, name := range []string{"linked", "shimmed", "scripted"} {
					r.start(name, path+`exec "$@"`).cannot("read", r.path(".local/bin/other"))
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

// runtimesInHome lays programs out as nvm, pyenv and uv do, with the test's server for an interpreter.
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
