package testscripts

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"mcpm/testscripts/scratch"
)

// expectation is a command, and a pattern for what it prints.
type expectation struct{ script, want string }

const callRead = `echo '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"read","arguments":{"say":"$TOKEN"}}}' | mcpm run demo/notes`

// everyFormat holds for each machine. Every row starts from the archive.
var everyFormat = map[string]expectation{
	"lock": {
		"mcpm -C ../locked plan --frozen --offline",
		`(?s)server.box +oci:.*server.clock +pypi:.*server.listed .*server.signed +npm:`,
	},
	"provenance": {"mcpm -C ../locked why --offline signed", `built by +github.com/acme/signed`},
	"trees":      {"mcpm -C ../locked sbom", `(?s)pkg:oci/box@.*pkg:pypi/clock@1.0.0.*pkg:npm/signed@1.0.0`},
	"record": {
		"mcpm show; mcpm plan --offline --frozen",
		`(?s)client.cursor\["notes"\].*(No changes|0 to create, . to update, 0 to delete)`,
	},
	"saved plan": {"mcpm apply ../saved.plan; cat .mcp.json", `"demo/later"`},
	"journal": {
		"mcpm rollback --auto-approve; cat .cursor/mcp.json",
		`\n\{"mcpServers": \{"notes": \{"command": "old-notes"\}\}\}\n\z`,
	},
	"adopted": {
		"mcpm destroy --auto-approve; cat .cursor/mcp.json",
		`\n\{"mcpServers": \{"notes": \{"command": "old-notes"\}\}\}\n\z`,
	},
}

var byFormat = map[string]map[string]expectation{
	"1": {
		"store and secret": {callRead, `"TOKEN":"stored-value"`},
	},
	"2": {
		"store and secret": {callRead, `"text":"\[redacted: ` + `credential-in-result mcpm-\w+\]"`},
		"module and tools": {"mcpm -C ../locked plan --repo-only --frozen --offline", `\ANo changes`},
		"events":           {"mcpm guard events", `demo/notes +ask +tool-ask +tools/call +write`},
		"ledger":           {"mcpm report", `(?s)\A3 calls.*notes +read +notes.txt`},
		"anchor":           {"mcpm report", `claude-code +1 of 1 +0.00`},
		"first use": {
			`echo '{"jsonrpc":"2.0","id":1,"method":"tools/list"}' | mcpm guard run --server-name loose -- node ../loose/server.js Changed.`,
			`block \(definition-changed\)`,
		},
		"sign-in": {"mcpm logout docs", `the refresh_token was not revoked`},
		"fleet":   {"mcpm fleet || :", `cannot send to http://127.0.0.1:1/v1/logs`},
		"pack":    {"mcpm store unpack ../notes.pack", `\ATook 1 archive`},
	},
}

// Each archive in formats/ is a home folder, byte for byte as the first version of mcpm with those formats left
// it. None is ever made again. Its paths are sealed and hashed, so it is opened where it was made, with no network.
func TestStoredFormatsOpen(t *testing.T) {
	t.Parallel()
	const place = "/srv"
	for version, own := range byFormat {
		for _, expectations := range []map[string]expectation{everyFormat, own} {
			for name, expected := range expectations {
				t.Run(version+"/"+name, func(t *testing.T) {
					t.Parallel()
					usePrivateMounts(t)
					if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
						t.Fatal(err)
					}
					unpack := exec.Command("sh", "-ec",
						`mount -t tmpfs tmpfs "$0"; mkdir "$0/home" "$0/bin"; mount --bind "$1" "$0/bin"; tar -C "$0/home" -xzf "$2"`,
						place, bin, "formats/"+version+".tar.gz")
					unpack.Env = []string{"PATH=" + os.Getenv("PATH")}
					if output, err := unpack.CombinedOutput(); err != nil {
						t.Fatalf("%v\n%s", err, output)
					}
					command := exec.Command("sh", "-ec", expected.script)
					command.Dir = place + "/home/project"
					command.Env = slices.Concat(scratch.Environ(place+"/bin", place+"/home"),
						[]string{"MCPM_TRUSTED_ROOT=" + place + "/home/trusted_root.json"})
					if output, err := command.CombinedOutput(); err != nil || !regexp.MustCompile(expected.want).Match(output) {
						t.Errorf("%s: %v; want %s in:\n%s", expected.script, err, expected.want, output)
					}
				})
			}
		}
	}
}
