package testscripts

import (
	"os"
	"os/exec"
	"regexp"
	"testing"

	"golang.org/x/sys/unix"

	"mcpm/testscripts/scratch"
)

// expectation is a shell script, and a regular expression that its output must match.
type expectation struct{ script, want string }

// shellFunctions are available to every script. "call SERVER TOOL [ARGUMENTS]" calls a tool. Pauses and approvals
// expire, so "expire_in YEAR" changes the year in which they end, and nothing else.
const shellFunctions = `
call() {
	printf '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"%s","arguments":{%s}}}\n' "$2" "$3" |
		mcpm run "demo/$1"
}
expire_in() { sed -i -E 's/"until":"[0-9]+/"until":"'$1/g "$STATE/guard/desk.json"; }
`

const callRead = `call notes read '"say":"$TOKEN"'`

// projectChecks apply to the applied stack in the folder project, which every archive has.
var projectChecks = map[string]expectation{
	"record": {
		"mcpm show; mcpm plan --offline --frozen",
		// A client with hooks gains those for a session's start and for results.
		`(?s)client.cursor\["notes"\].*(No changes|[02] to create, . to update, 0 to delete)`,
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

// lockChecks apply to the stack in the folder locked, which archives 1 and 2 have.
var lockChecks = map[string]expectation{
	"lock": {
		"mcpm -C ../locked plan --frozen --offline",
		`(?s)server.box +oci:.*server.clock +pypi:.*server.listed .*server.signed +npm:`,
	},
	"provenance": {"mcpm -C ../locked why --offline signed", `built by +github.com/acme/signed`},
	"trees":      {"mcpm -C ../locked sbom", `(?s)pkg:oci/box@.*pkg:pypi/clock@1.0.0.*pkg:npm/signed@1.0.0`},
}

// archiveChecks lists the checks for each archive in formats/.
var archiveChecks = map[string][]map[string]expectation{
	"1": {projectChecks, lockChecks, {
		"store and secret": {callRead, `"TOKEN":"stored-value"`},
	}},
	"2": {projectChecks, lockChecks, {
		"store and secret": {callRead, `"text":"\[redacted: credential-in-result mcpm-\w+\]"`},
		"module and tools": {"mcpm -C ../locked plan --repo-only --frozen --offline", `\ANo changes`},
		"events":           {"mcpm guard events", `demo/notes +ask +tool-ask +tools/call +write`},
		"ledger":           {"mcpm report", `(?s)\A3 calls.*notes +read +notes.txt`},
		"anchor":           {"mcpm report", `claude-code +1 of 1 +0.00`},
		"first use": {
			`echo '{"jsonrpc":"2.0","id":1,"method":"tools/list"}' |
			mcpm guard run --server-name loose -- node ../loose/server.js Changed.`,
			`block \(definition-changed\)`,
		},
		"sign-in": {"mcpm logout docs", `the refresh_token was not revoked`},
		"fleet":   {"mcpm fleet || :", `cannot send to http://127.0.0.1:1/v1/logs`},
		"pack":    {"mcpm store unpack ../notes.pack", `\ATook 1 archive`},
	}},
	// This archive has the files of format 2 that the second archive lacks.
	"3": {projectChecks, {
		"store and secret": {callRead, `"text":"\[redacted: credential-in-result mcpm-\w+\]"`},
		"accepted pins": {
			"call changed read; sed -i s/aloud/again/ says.json; call changed read",
			`(?s)read ran.*definition-changed`,
		},
		"approval": {"expire_in 2999; call notes write; call notes write", `(?s)write ran.*"error".*tool-ask`},
		"pause": {
			"expire_in 2000; call paused read; expire_in 2999; call paused read",
			`(?s)"error".*definition-changed.*read ran`,
		},
		"budget": {
			// The file is named after its day. Tomorrow's copy is for a test that runs across midnight.
			`cd "$STATE"/checkouts/*/budgets/spent; cp 2026-12-31.calls.v1 calls
			for day in $(node -p '[0, 864e5].map((ms) => new Date(Date.now() + ms).toJSON().slice(0, 10)).join(" ")'); do
				cp calls $day.calls.v1
			done
			rm calls; cd ~/project; call spent read`,
			`"error".*budget-exhausted`,
		},
		"server's home": {"mcpm run demo/boxed </dev/null", `starts: xxx\n`},
		"events":        {"mcpm guard events", `(?s)demo/notes +ask +tool-ask.*demo/changed +block +definition-changed`},
		"interrupted apply, undone": {
			`cd ../interrupted; mcpm plan --offline; mcpm rollback --auto-approve
			find . -name '*.mcpm-*'; cat .cursor/mcp.json`,
			`(?s)interrupted-apply.*[^\w]\n\{"mcpServers": \{"mine": \{"command": "old-mine"\}\}\}\n\z`,
		},
		"interrupted apply, finished": {
			`cd ../interrupted; mcpm apply --auto-approve; cat .mcp.json; mcpm destroy --auto-approve; cat .cursor/mcp.json`,
			`(?s)"interrupted/mine".*\n\{"mcpServers": \{"mine": \{"command": "old-mine"\}\}\}\n\z`,
		},
		"imported entries": {
			`cd ../imported; git init -q
			mcpm apply --auto-approve; grep -c 'Team Notes' .cursor/mcp.json || :
			mcpm destroy --auto-approve >/dev/null; cat .cursor/mcp.json`,
			`\n0\n\{"mcpServers": \{"Team Notes": \{"command": "node", "args": \["team.js"\]\}\}\}\n\z`,
		},
		"module signature": {
			"MCPM_POLICY_FILE=~/policy.hcl mcpm -C ../signed apply --frozen --offline --auto-approve",
			`\+ server.wiki`,
		},
		"image in the store": {"mcpm -C ../sources verify --offline || :", `box +1.0.0 .* ok +-\n`},
		"cached downloads": {
			`chmod -R u+w "$STATE/store"; rm -r "$STATE/store"; mcpm apply --frozen --offline --auto-approve; call notes read
			cd ../sources; mcpm apply --frozen --offline --auto-approve; mcpm run clock </dev/null`,
			`(?s)read ran.*clock ran`,
		},
		// The cache is keyed by each service's address, and services.sh has the addresses that were used.
		"cached advisories": {". ~/services.sh; unset MCPM_TRUSTED_ROOT; mcpm plan --offline", `notes 1.0.0: GHSA-test`},
		"queued drift": {
			`export MCPM_FLEET=on OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:4318
			node -e 'http.createServer((request, reply) => request.on("end", () => reply.end()).on("data", (body) =>
				fs.writeSync(1, body))).listen(4318, () => child_process.exec("mcpm fleet", () => process.exit()))'`,
			`drift client.claude-code\["spent"\]`,
		},
	}},
}

// Each archive in formats/ is a home folder exactly as an older mcpm left it, and must never be regenerated. Stored
// files hold hashed and encrypted absolute paths, so each check unpacks its own copy at the original path, in a
// private mount namespace with no network.
func TestStoredFormatsOpen(t *testing.T) {
	t.Parallel()
	if os.Getuid() != 0 {
		rerunAsRoot(t)
		return
	}
	for archive, groups := range archiveChecks {
		for _, checks := range groups {
			for name, expected := range checks {
				t.Run(archive+"/"+name, func(t *testing.T) {
					t.Parallel()
					expected.check(t, "formats/"+archive+".tar.gz")
				})
			}
		}
	}
}

func (e expectation) check(t *testing.T, archive string) {
	const root, home = "/srv", "/srv/home"
	usePrivateMounts(t)
	if err := usePrivateLoopback(); err != nil {
		t.Fatal(err)
	}
	unpack := exec.Command("sh", "-ec",
		`mount -t tmpfs tmpfs "$0"; mkdir "$0/home" "$0/bin"; mount --bind "$1" "$0/bin"; tar -C "$0/home" -xzf "$2"`,
		root, bin, archive)
	unpack.Env = []string{"PATH=" + os.Getenv("PATH")}
	if output, err := unpack.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	command := exec.Command("sh", "-ec", shellFunctions+e.script)
	command.Dir = home + "/project"
	command.Env = append(scratch.Environ(root+"/bin", home),
		"STATE="+home+"/.local/share/mcpm", "MCPM_TRUSTED_ROOT="+home+"/trusted_root.json")
	if output, err := command.CombinedOutput(); err != nil || !regexp.MustCompile(e.want).Match(output) {
		t.Errorf("%s: %v; want %s in:\n%s", e.script, err, e.want, output)
	}
}

// usePrivateLoopback moves the current thread into a new network namespace, and brings up its loopback interface.
func usePrivateLoopback() error {
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		return err
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
