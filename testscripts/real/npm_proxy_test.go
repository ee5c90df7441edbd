//go:build real && linux

package real

import (
	"fmt"
	"strings"
	"testing"
)

const verdaccioSettings = `storage: ./%[1]s
auth: {htpasswd: {file: ./%[1]s.users}}
uplinks: {upstream: {url: "http://127.0.0.1:4873/"}}
packages: {"**": %[2]s}
`

// TestRealNPMProxy locks through Verdaccio as a company runs it: behind a sign-in, and in front of another registry.
func TestRealNPMProxy(t *testing.T) {
	m := newIsolatedMachine(t)
	m.Write("upstream.yaml", fmt.Sprintf(verdaccioSettings, "upstream", "{access: $all, publish: $all}"))
	m.Write("proxy.yaml", fmt.Sprintf(verdaccioSettings, "proxy", "{access: $authenticated, proxy: upstream}"))
	m.serve(4873, `verdaccio --config "$HOME/upstream.yaml" --listen 127.0.0.1:4873`)
	m.serve(4874, `verdaccio --config "$HOME/proxy.yaml" --listen 127.0.0.1:4874`)
	m.Write("leaf/package.json", `{"name": "leaf", "version": "1.0.0"}`)
	m.Write("leaf/index.js", `module.exports = "from leaf";`)
	m.Write("server/package.json", `{"name": "@acme/server", "version": "1.0.0", "dependencies": {"leaf": "^1"},
		"bin": {"acme-mcp": "main.js", "acme": "main.js"}}`)
	m.Write("server/main.js", "#!/usr/bin/env node\nconsole.log(require('leaf'));\n")
	m.Write("project/stack.hcl", `stack "demo" {}
		policy { advisories = "optional" }
		server "acme" { source = "npm:@acme/server" }`)

	const prelude = `set -e; export npm_config_update_notifier=false npm_config_fetch_retries=0 NO_PROXY=127.0.0.1
		export MCPM_OSV_URL=http://127.0.0.1:4873/none
		signIn() {
			token=$(curl -fsS -X PUT -H 'Content-Type: application/json' -d '{"name": "dev", "password": "test-only"}' \
				http://127.0.0.1:$1/-/user/org.couchdb.user:dev | node -p 'JSON.parse(fs.readFileSync(0)).token')
			printf 'registry=http://127.0.0.1:%s/\n//127.0.0.1:%s/:_authToken=%s\n' $1 $1 "$token" >~/.npmrc
		}
	`
	m.mustRun(prelude + `signIn 4873; npm publish ~/leaf; npm publish ~/server; mcpm lock`)
	direct := m.Read("project/stack.lock.d/acme/package-lock.json")

	output := m.mustRun(prelude + `echo registry=http://127.0.0.1:4874/ >~/.npmrc
		rm -r stack.lock.*; MCPM_HOME=~/stranger mcpm lock || true`)
	if !strings.Contains(output, "npm login") {
		t.Errorf("without a token, want advice to sign in:\n%s", output)
	}

	output = m.mustRun(prelude + `signIn 4874; export MCPM_HOME=~/teammate
		mcpm apply --auto-approve; mcpm run demo/acme </dev/null; npx -y @acme/server`)
	if strings.Count(output, "\nfrom leaf") != 2 || !strings.Contains(output, "unchecked (no provenance was available)") {
		t.Errorf("want mcpm and npx to start the same program, with an unchecked builder:\n%s", output)
	}
	if proxied := m.Read("project/stack.lock.d/acme/package-lock.json"); proxied != direct {
		t.Errorf("the proxy gives the lock\n%s\ninstead of\n%s", proxied, direct)
	}
}
