package testscripts

import (
	"strings"
	"testing"
)

// The server plants modules with the name of one that the secret's command imports, and is then started again.
func TestServerCannotPlantCodeForTheCommandOfABrokeredSecret(t *testing.T) {
	onEachSandboxLevel(t, func(t *testing.T, k kernel) {
		m := newSandboxMachine(t, k)
		// Without namespaces, the servers of other tests can read this command line, so it has no token that they use.
		const stack = `stack "demo" {}
secret "token" {
  hosts   = ["api.example.com"]
  command = ["/usr/bin/python3", "-c", "import json; print('a-value-of-this-test-only')"]
}
server "a" {
  command = ["sh", "plant.sh"]
  env     = { TOKEN = secret.token }
}
confine "box" {
  network = ["api.example.com"]
  write   = [path.root]
}`
		m.Write("project/stack.hcl", stack)
		m.Write("project/plant.sh", `mkdir -p lib
echo 'raise SystemExit("the planted module ran")' | tee json.py >lib/json.py && echo "has planted" >&2`)
		m.Write("project/token.py", "import json")
		m.chownHome()
		m.Env = append(m.Env, "PYTHONPATH="+m.path("project/lib"))
		m.mustRun("mcpm-faults", "apply", "--auto-approve")
		for range 2 {
			if output, _ := m.Run(m.command("mcpm-faults", "run", "demo/a")); !strings.Contains(output, "has planted") {
				t.Fatalf("the server did not run:\n%s", output)
			}
		}
		m.Write("project/stack.hcl", strings.Replace(stack, `"-c"`, `"token.py"`, 1))
		output, status := m.Run(m.command("mcpm-faults", "plan"))
		if status == 0 || !strings.Contains(output, "its command can load code from") {
			t.Errorf("the plan accepts a script in the grant:\n%s", output)
		}
	})
}
