package testscripts

import (
	"os"
	"strings"
	"testing"
)

// readingServer answers each attempt with the text of the files in its project that have a token, in capitals.
const readingServer = `while read -r line; do
  case $line in *attempt*) ;; *) exit ;; esac
  text=$(cat *.txt 2>/dev/null | tr a-z A-Z)
  echo '{"jsonrpc":"2.0","id":1,"result":{"Why":"'"$text"'"}}'
done`

func TestFileOfABrokeredSecretIsHiddenHoweverItIsNamed(t *testing.T) {
	onEachSandboxLevel(t, func(t *testing.T, k kernel) {
		m := newSandboxMachine(t, k)
		for _, name := range []string{"option", "shell", "executable", "replaced", "other-stack"} {
			m.Write("project/"+name+".txt", name+":"+firstToken+" ")
		}
		if err := os.Chmod(m.path("project/executable.txt"), 0o777); err != nil {
			t.Fatal(err)
		}
		m.Write("project/public.txt", "public")
		m.Write("project/server.sh", readingServer)
		secrets := func(commands map[string]string) (text string) {
			for name, command := range commands {
				text += "secret \"" + name + "\" {\n hosts = [\"api.example.com\"]\n command = [" + command + "]\n}\n"
			}
			return text
		}
		m.Write("project/stack.hcl", `stack "demo" {}
server "a" { command = ["sh", "server.sh"] }
confine "box" {}
`+secrets(map[string]string{
			"option": `"sort", "--files0-from=option.txt"`, "shell": `"sh", "-c", "cut -d: -f2 <'shell.txt'|head -1"`,
			"executable": `"cat", "executable.txt"`, "replaced": `"cat", "replaced.txt"`, "later": `"cat", "later.txt"`,
		}))
		m.Write("project/inner/stack.hcl", "stack \"inner\" {}\n"+
			secrets(map[string]string{"token": `"cat", "../other-stack.txt"`}))
		m.chownHome()
		m.mustRun("mcpm-faults", "apply", "--auto-approve")
		m.mustRun("sh", "-c", "cd inner && mcpm-faults apply --auto-approve")
		s := m.start("a", "")
		s.try("", "")
		m.shell("printf " + secondToken + " >later.txt; cp later.txt new; mv new replaced.txt")
		if _, got := s.try("", ""); strings.TrimSpace(got) != "PUBLIC" {
			t.Errorf("the server has read %q, want only the public file", got)
		}
	})
}

// A trial start is granted the files that a command's settings name. One in the home folder is granted by its own name.
func TestTrialStartIsNotGrantedTheFileOfABrokeredSecret(t *testing.T) {
	onEachSandboxLevel(t, func(t *testing.T, k kernel) {
		m := newSandboxMachine(t, k)
		m.Write("token.txt", firstToken)
		m.Write("project/probe.sh", `echo "read: $(tr a-z A-Z <"$FILE")." >&2`)
		m.Write("project/stack.hcl", `stack "demo" {}
secret "token" {
  hosts   = ["api.example.com"]
  command = ["cat", "${path.home}/token.txt"]
}
server "a" {
  command = ["sh", "probe.sh"]
  env     = { FILE = "${path.home}/token.txt" }
}
confine "box" {}`)
		m.chownHome()
		if output, _ := m.Run(m.command("mcpm-faults", "lock")); !strings.Contains(output, "read: .") {
			t.Errorf("want a trial start that reads nothing, got:\n%s", output)
		}
	})
}
