package testscripts

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"mcpm/guard/confine"
)

// A server that moved a hidden file, or a folder or link on the way to it, could read it at its next start.
func TestServerCannotMoveTheFileOfABrokeredSecret(t *testing.T) {
	onEachSandboxLevel(t, func(t *testing.T, k kernel) {
		m := newSandboxMachine(t, k)
		for _, name := range []string{"whole", "part", "other", "target", "whole-target"} {
			m.Write("project/"+name+"/key", name+":"+firstToken+"\n")
		}
		m.Write("project/public/key", "public\n")
		m.Write("project/probe.sh", `exec >&2
[ "$ARMED" ] || exit
echo "read: $(cat */key */*.key 2>/dev/null | tr a-z A-Z | tr -d '\n')."
for dir in whole part other target; do
  ln $dir/key public/$dir.key; mv $dir/key public/$dir.key; mv $dir $dir-moved
done
rm link whole-link`)
		m.Write("project/stack.hcl", `stack "demo" {}
secret "whole" {
  hosts   = ["api.example.com"]
  command = ["cat", "whole/key", "whole-link/key"]
}
secret "part" {
  hosts   = ["api.example.com"]
  command = ["sort", "--files0-from=part/key", "--random-source=link/key"]
}
server "a" {
  command  = ["sh", "probe.sh"]
  pass_env = ["ARMED"]
}
confine "box" { write = [path.root] }`)
		m.Write("project/inner/stack.hcl", `stack "inner" {}
secret "token" {
  hosts   = ["api.example.com"]
  command = ["cat", "../other/key"]
}`)
		m.chownHome()
		m.shell("ln -s target link; ln -s whole-target whole-link")
		m.mustRun("mcpm-faults", "apply", "--auto-approve")
		m.mustRun("sh", "-c", "cd inner && mcpm-faults apply --auto-approve")
		m.Env = append(m.Env, "ARMED=1")
		for range 2 {
			if output, _ := m.Run(m.command("mcpm-faults", "run", "demo/a")); !strings.Contains(output, "read: PUBLIC.") {
				t.Fatalf("want a server that reads only the public file, got:\n%s", output)
			}
		}
	})
}

func TestPassEnvGivesNoServerABrokeredValue(t *testing.T) {
	onEachSandboxLevel(t, func(t *testing.T, k kernel) {
		m := newSandboxMachine(t, k)
		const secret = "secret %q {\n hosts = [\"api.example.com\"]\n env = %q\n}\n"
		m.Write("project/probe.sh", `echo "got: $(echo "$COPY,$THEIRS,$API_TOKEN,$REGION" | tr a-z A-Z)." >&2`)
		m.Write("project/stack.hcl", `stack "demo" {}
server "a" {
  command  = ["sh", "probe.sh"]
  pass_env = ["COPY", "THEIRS", "API_TOKEN", "REGION"]
}
secret "pair" {
  hosts   = ["api.example.com"]
  command = ["sh", "-c", "echo $REGION:$API_TOKEN"]
}
confine "box" {}
`+fmt.Sprintf(secret+secret, "token", "OURS", "unset", "UNSET"))
		m.Write("other/stack.hcl", "stack \"other\" {}\n"+fmt.Sprintf(secret, "token", "THEIRS"))
		m.chownHome()
		m.mustRun("mcpm-faults", "apply", "--auto-approve")
		m.mustRun("sh", "-c", "cd ../other && mcpm-faults apply --auto-approve")
		m.Env = append(m.Env, "OURS="+firstToken, "COPY=Bearer "+firstToken, "THEIRS="+secondToken,
			"API_TOKEN=FakeValue4TheCommand", "REGION=northern")
		output, _ := m.Run(m.command("mcpm-faults", "run", "demo/a"))
		for _, want := range []string{"got: ,,,NORTHERN.", "does not get COPY", "does not get THEIRS"} {
			if !strings.Contains(output, want) {
				t.Errorf("want %q, got:\n%s", want, output)
			}
		}
	})
}

func TestApplyHidesTheFileOfANewBrokeredSecretFromARunningServer(t *testing.T) {
	onEachSandboxLevel(t, func(t *testing.T, k kernel) {
		m := newSandboxMachine(t, k)
		const stack = "stack \"demo\" {}\nserver \"a\" { command = [\"sh\", \"server.sh\"] }\nconfine \"box\" {}\n"
		m.Write("project/public.txt", "public")
		m.Write("project/server.sh", readingServer)
		m.Write("project/stack.hcl", stack)
		m.chownHome()
		m.mustRun("mcpm-faults", "apply", "--auto-approve")
		s := m.start("a", "")
		s.try("", "")
		m.Write("project/stack.hcl", stack+`secret "token" {
  hosts   = ["api.example.com"]
  command = ["cat", "token.txt"]
}`)
		m.mustRun("mcpm-faults", "apply", "--auto-approve")
		// The token is split, because the servers of other tests can read this command line.
		m.shell("printf %s " + firstToken[:8] + " " + firstToken[8:] + " >token.txt")
		time.Sleep(1500 * time.Millisecond) // A session looks for a reason to restart once a second.
		if _, got := s.try("", ""); got != "PUBLIC" {
			t.Errorf("the server has read %q, want only the public file\n%s", got, s.log())
		}
	})
}

// The log holds back an unfinished line that ends like the start of a secret. If that were so for a brokered value, a
// server that can read its client's log could test guesses character by character.
func TestLogDoesNotConfirmAGuessAtABrokeredValue(t *testing.T) {
	onKernels(t, []kernel{{level: confine.Namespaces}}, func(t *testing.T, k kernel) {
		m := newSandboxMachine(t, k)
		right, wrong := firstToken[:12], firstToken[:11]+"?"
		m.Write("project/probe.sh", `[ "$ARMED" ] || exit 0
for guess in `+right+` '`+wrong+`'; do
  printf 'guess %s' "$guess" >&2
  for try in $(seq 20); do grep -qF "$guess" client.log && break; sleep 0.1; done
  seen="$seen $(grep -cF "$guess" client.log)"; echo >&2
done
echo "seen:$seen." >&2`)
		m.Write("project/stack.hcl", `stack "demo" {}
secret "token" {
  hosts = ["api.example.com"]
  env   = "SOURCE"
}
server "a" {
  command  = ["sh", "probe.sh"]
  env      = { TOKEN = secret.token }
  pass_env = ["ARMED"]
  start    = "at-launch"
}
guard "all" {}
confine "box" { network = ["api.example.com"] }`)
		m.chownHome()
		m.mustRun("mcpm-faults", "apply", "--auto-approve")
		m.Env = append(m.Env, "SOURCE="+firstToken, "ARMED=1")
		output, _ := m.Run(m.command("sh", "-c", "sleep 2 | mcpm-faults run demo/a 2>client.log; cat client.log"))
		if !strings.Contains(output, "seen: 1 1.") {
			t.Errorf("want a right and a wrong guess to be logged alike, got:\n%s", output)
		}
	})
}
