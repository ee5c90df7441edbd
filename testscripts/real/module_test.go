//go:build real && linux

package real

import (
	"os"
	"strings"
	"testing"
)

const signedStack = `stack "demo" {}
client "cursor" {}
module "org" {
  source  = "oci:127.0.0.1:5000/acme/mcp"
  version = "^1"
}
`

func TestRealSignedModule(t *testing.T) {
	m := newIsolatedMachine(t)
	m.Write("registry.yml",
		"version: 0.1\nstorage: {filesystem: {rootdirectory: "+m.Home+"/data}}\nhttp: {addr: '127.0.0.1:5000'}\n")
	m.serve(5000, `docker-registry serve "$HOME/registry.yml"`)
	m.Write("project/stack.hcl", signedStack)
	m.Write("org/module.hcl", `server "wiki" { command = ["cat"] }`)

	prelude := `set -e; export COSIGN_PASSWORD= MCPM_POLICY_FILE=$HOME/policy.hcl; PATH=$PATH:` +
		os.Getenv("MCPM_TEST_CHECKERS") + `
		release() { echo "# $1" >>~/org/module.hcl
			pushed=$(mcpm module push ~/org oci:127.0.0.1:5000/acme/mcp:$1); pushed=${pushed#oci:}; }
		offline="--yes --tlog-upload=false --use-signing-config=false"
	`
	m.mustRun(prelude + `cd; cosign generate-key-pair; cosign generate-key-pair --output-key-prefix other`)
	m.Write("policy.hcl", "policy {\n  module_keys = [<<EOT\n"+m.Read("cosign.pub")+"EOT\n  ]\n}\n")

	for _, step := range []struct{ version, sign, want string }{
		{"1.0.0", `true`, "module-unsigned"},
		{"1.1.0", `cosign sign $offline --key ~/other.key $pushed`, "module-unsigned"},
		{
			"1.2.0",
			`echo {} >~/scan
			cosign attest $offline --key ~/cosign.key --type https://example.com/scan --predicate ~/scan $pushed`,
			"module-unsigned",
		},
		{"1.3.0", `cosign sign $offline --key ~/cosign.key $pushed`, "Wrote the lock"},
		{"1.4.0", `cosign sign $offline --key ~/cosign.key --new-bundle-format=false $pushed`, "Wrote the lock"},
	} {
		output := m.mustRun(prelude + "release " + step.version + "; " + step.sign + "; mcpm lock --upgrade || true")
		if !strings.Contains(output, step.want) || !strings.Contains(output, step.version) {
			t.Errorf("%s, after %s: want %q\n%s", step.version, step.sign, step.want, output)
		}
	}

	// The lock holds the signature, so a machine with no network can verify it.
	output, status := m.Run(withoutNetwork(m.Machine,
		`MCPM_POLICY_FILE=$HOME/policy.hcl mcpm apply --frozen --offline --auto-approve`))
	if status != 0 || !strings.Contains(output, "+ server.wiki") {
		t.Errorf("exit status %d\n%s", status, output)
	}
}
