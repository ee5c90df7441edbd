//go:build real && linux

package real

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"mcpm/testscripts/scratch"
)

// The test builds a release of the last commit, for this platform only.
func TestRealRelease(t *testing.T) {
	m := scratch.New(t, bin)
	demo, err := filepath.Abs("../demo.sh")
	if err != nil {
		t.Fatal(err)
	}
	clone := filepath.Join(m.Home, "clone")
	runWithHostEnvironment(t, "git", "clone", "-q", "../..", clone)
	runWithHostEnvironment(t, "make", "-C", clone, "install", "dist", "PREFIX="+filepath.Join(m.Home, "from-clone"),
		"VERSION=v1.2.3", "TARGETS=linux_"+runtime.GOARCH)
	mustRunScript(t, m, `cd ~/clone/dist
		sha256sum --quiet -c checksums.txt
		test "$(wc -l <checksums.txt)" = 3
		grep -q pkg:golang/github.com/hashicorp/hcl/v2@ *.cdx.json
		mkdir -p ~/from-archive/bin
		tar -xzf mcpm_1.2.3_linux_*.tar.gz -C ~/from-archive --strip-components 1
		mv ~/from-archive/mcpm ~/from-archive/bin
		test "$(dpkg-deb --field *.deb Version)" = 1.2.3
		dpkg-deb --extract *.deb ~/from-deb
		mv *.tar.gz ~/release.tar.gz
		rm -rf ~/clone`)

	for prefix, version := range map[string]string{
		"from-archive": "v1.2.3", "from-deb/usr": "v1.2.3", "from-clone": "v",
	} {
		t.Run(prefix, func(t *testing.T) {
			runWithHostEnvironment(t, "sh", demo, filepath.Join(m.Home, prefix, "bin", "mcpm"))
			output := mustRunScript(t, m, `cd ~/`+prefix+`
				bin/mcpm version
				for shell in bash zsh fish; do bin/mcpm completion $shell | cmp - share/$shell*/*/*mcpm*; done
				man --warnings -M "$PWD/share/man" mcpm mcpm-guard-run mcpm-add`)
			for _, want := range []string{"mcpm " + version, "mcpm-apply(1)", "--server-name NAME", "'${path.root}'"} {
				if !strings.Contains(output, want) || strings.Contains(output, "warning:") {
					t.Fatalf("want %q and no warning in:\n%s", want, output)
				}
			}
		})
	}
	t.Run("upgrade", func(t *testing.T) { testUpgrade(t, m.Home) })
	t.Run("action", func(t *testing.T) { testAction(t, m.Home) })
}

// testUpgrade switches between two builds of mcpm. After each switch it starts the entries as their clients would.
func testUpgrade(t *testing.T, builds string) {
	m := scratch.New(t, bin)
	m.Write(".cursor/mcp.json", "{}")
	m.Write("project/server.js", scratch.ScriptedServer)
	m.Write("project/says.json", `{"tools": [{"name": "read"}]}`)
	m.Write("project/stack.hcl", `stack "demo" {}
client "cursor" { scope = "user" }
client "claude-code" {}
server "notes" { command = ["node", "${path.root}/server.js"] }
guard "default" {}
`)
	m.Write("request", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"read"}}`+"\n")
	prelude := "old=" + builds + "/from-clone/bin/mcpm new=" + builds + "/from-archive/bin/mcpm PATH=~/bin:$PATH\n"
	mustRunScript(t, m,
		prelude+
			`mkdir -p ~/bin ~/cellar/1 ~/cellar/2; cp $old ~/cellar/1; ln -s ../cellar/1/mcpm ~/bin
			mcpm apply --auto-approve`)

	for _, upgrade := range []string{
		`cp $new ~/cellar/2; ln -sf ../cellar/2/mcpm ~/bin; rm -r ~/cellar/1; cmp $new ~/bin/mcpm`,
		`rm ~/bin/mcpm; cp $old ~/bin; rm -r ~/cellar`,
		`install $new ~/bin/mcpm; cmp $new ~/bin/mcpm`,
	} {
		mustRunScript(t, m, prelude+upgrade+"; mcpm status")
		for file, path := range map[string]string{".cursor/mcp.json": "/nowhere", "project/.mcp.json": "$HOME/bin"} {
			var config struct {
				MCPServers map[string]struct {
					Command string
					Args    []string
				}
			}
			if err := json.Unmarshal([]byte(m.Read(file)), &config); err != nil {
				t.Fatal(err)
			}
			entry := config.MCPServers["notes"]
			output := mustRunScript(t, m, "env PATH="+path+" "+entry.Command+" "+strings.Join(entry.Args, " ")+" <~/request")
			if !strings.Contains(output, "read ran") {
				t.Errorf("after %s, the entry in %s says %s", upgrade, file, output)
			}
		}
	}
}

// runWithHostEnvironment runs a program with this process's environment, and so with its build cache.
func runWithHostEnvironment(t *testing.T, program string, args ...string) {
	t.Helper()
	command := exec.Command(program, args...)
	command.Env = append(os.Environ(), "MAKEFLAGS=")
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
}

// mustRunScript runs a script in which no command may fail, and returns its output.
func mustRunScript(t *testing.T, m *scratch.Machine, script string) string {
	t.Helper()
	output, status := m.Run(shell(m, "set -e\n"+script))
	if status != 0 {
		t.Fatalf("exit status %d from %s\n%s", status, script, output)
	}
	return output
}
