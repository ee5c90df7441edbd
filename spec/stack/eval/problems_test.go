package eval

import (
	"strings"
	"testing"
)

const (
	direct = `launch = "direct"`
	remote = `url = "https://example.com"`
	npm    = `source = "npm:a"`
)

var problemTests = []struct{ stack, want string }{
	// Blocks.
	{"", "No stack block"},
	{"stack {}", `Write stack "NAME"`},
	{preamble + `stack "other" {}`, "More than one stack block"},
	{preamble + `stack "demo" {}`, "already declared on line 1"},
	{`stack "My App" {}`, `as in "my-app"`},
	{preamble + `sever "s" {}`, `Did you mean "server"?`},
	{preamble + `dir = "x"`, "outside any block"},
	{preamble + "guard \"a\" {}\nguard \"b\" {}", "Two guard blocks have no servers"},
	{preamble + `guard "a" { mode = "audit" }`, `Unknown mode "audit"`},
	{preamble + `guard "a" { deny_tools = "delete" }`, "must be a list"},
	{guard(`rule "injektion" { action = "warn" }`), `Did you mean "injection"`},
	{guard(`rule "framing" { action = "warn" }`), "cannot be changed"},
	{guard(`rule "injection" {}`), "needs an action"},
	{guard(`rule "injection" { action = "allow" }`), `Unknown action "allow"`},
	{guard(`rule "injection" { action = "warn" }`, `rule "injection" { action = "pass" }`), "Duplicate rule"},
	{guard(`rules "injection" {}`), `Did you mean "rule"`},
	{guard() + `server "s" {` + "\n" + `command = ["x"]` + "\n" + `launch = "direct"` + "\n}", "without a guard"},
	{server(remote, `tls_pin = "abc"`), "digest of a public key"},
	{server(`command = ["x"]`, `oauth {}`), "has no url"},
	{server(remote, "oauth {", `client_id = "a"`, `client_secret = "plain"`, "}"), "must be a secret"},
	{server(remote, `oauth { grant = "client_credentials" }`), "needs a client"},
	{server(remote, `oauth { redirect_port = 0 }`), "from 1 to 65535"},
	{preamble + `confine "a" { network = ["https://example.com"] }`, "is not a host"},
	{preamble + `confine "a" { read = ["*.md"] }`, "one file or folder"},
	{preamble + `confine "a" { tier = "strcit" }`, `Did you mean "strict"`},
	{preamble + "confine \"a\" {}\nconfine \"b\" {}", "Two confine blocks have no servers"},
	{preamble + "server \"s\" { url = \"https://a.example\" }\nconfine \"a\" { servers = [server.s] }", "is a URL"},
	{
		preamble +
			"server \"s\" { command = [\"a\"] }\nconfine \"a\" { servers = [server.s] }\nconfine \"b\" { servers = " +
			"[server.s] }",
		"confined twice",
	},
	{server("command = [\"a\"]\nlaunch = \"direct\"") + "\nconfine \"a\" {}", "without a sandbox"},
	{server("source = \"npm:a\"\nallow_scripts = [\"*\"]"), "takes names of packages"},
	{"# team\rstack \"a\" {}\r", "carriage return alone"},
	{preamble + `policy "a" {}`, "takes no name"},
	{preamble + "policy {}\npolicy {}", "More than one policy"},
	{preamble + `policy { min_release_age = "24" }`, "a length of time"},
	{preamble + `policy { min_release_age = "-1h" }`, "a length of time"},
	{preamble + `policy { min_trust_score = 101 }`, "from 0 to 100"},
	{preamble + `policy { install_scripts = "eror" }`, `Did you mean "error"`},
	{preamble + `policy { allowed_sources = ["@acme/*"] }`, "names no kind of source"},
	{preamble + `waiver "release-age" { reason = "x" }`, "needs a reason and an end date"},
	{waiver("release-age", `" "`, `"2027-01-15"`), "The reason is empty"},
	{waiver("release-age", `"x"`, `"15/01/2027"`), "must be a date"},
	{waiver("release_age", `"x"`, `"2027-01-15"`), `Did you mean "release-age"`},
	{waiver("malware", `"x"`, `"2027-01-15"`), "cannot be waived"},
	{server("source = \"npm:a\"\nrepository = \"acme/a\""), "the address of a repository"},
	{server("source = \"npm:a\"\ninputs = { a = 1 }"), "goes with a source in an MCP registry"},
	{command(`agrs = []`), `Did you mean "args"?`},
	{command(`env { A = "b" }`), "with an equals sign"},
	{preamble + `server "servers" { command = ["x"] }`, "choose another name"},

	// Clients, secrets and variables.
	{preamble + `client "claude" {}`, `Did you mean "claude-code"?`},
	{preamble + `client "emacs" {}`, "Use one of: claude-code, claude-desktop, cursor."},
	{preamble + `client "claude-desktop" { scope = "project" }`, "has no project scope"},
	{preamble + `client "claude-code" { scope = "usr" }`, `Did you mean "user"?`},
	{preamble + `client "claude-code" { path = var.dir }`, "var.dir cannot be used here"},
	{preamble + `client "claude-code" { path = "~/x.json" }`, "${path.home}"},
	{preamble + `secret "GITHUB_TOKEN" {}`, `as in "github_token"`},
	{preamble + `secret "s" { env = "$X" }`, "with no $"},
	{preamble + `secret "s" { command = [secret.token] }`, "cannot be used here"},
	{preamble + "secret \"s\" {\nenv = \"X\"\ncommand = [\"x\"]\n}", "one source"},
	{command(`args = [var.v]`) + `variable "v" {}`, "--var v=VALUE, set MCPM_VAR_v"},
	{preamble + `variable "v" { default = var.dir }`, "cannot be used here"},
	{preamble + `variable "v" { default = secret.token }`, "cannot be used here"},
	{preamble + "variable \"v\" {\ntype = strng\ndefault = 1\n}", `Did you mean "string"?`},
	{preamble + "variable \"v\" {\ntype = set(string)\ndefault = []\n}", "Use list"},
	{preamble + "variable \"v\" {\ntype = number\ndefault = \"1e600000000\"\n}", "out of range"},

	// Kinds of server.
	{server(), "does not say what to run"},
	{server(`sorce = "npm:a"`), `Did you mean "source"?`},
	{command(remote), "has command and url"},
	{command(`version = "1"`), "version does not go with command"},
	{server(remote, `args = []`), "args does not go with url"},
	{server(npm, `headers = {}`), "headers does not go with source"},
	{server(`command = "node server.js"`), "a string for each word"},
	{server(`command = []`), "names no program"},
	{server(`command = null`), "names no program"},
	{server(`source = null`), "must be a string"},
	{server(`source = "@acme/a"`), `source = "npm:@acme/a"`},
	{server(`source = "npm:@acme/a@1.2"`), `source = "npm:@acme/a" and, on the next line, version = "1.2"`},
	{server(`source = "npm:"`), "names no package"},
	{server(`source = "nmp:a"`), `Did you mean "npm"?`},
	{server(`source = "pypi:a"`), "installs from npm"},
	{server(`source = "https://example.com"`), "Source is a URL"},
	{server(npm, `version = "not a range"`), "write one such as ^1.2."},
	{server(npm, `version = 1.2`), "with quotes"},
	{server(npm, `version = var.dir`), "one person's choice"},
	{server(npm, `overrides = { a = path.root }`), "differs between machines"},

	// URL servers.
	{server(`url = "example.com/mcp"`), "Invalid URL"},
	{server(`url = "file:///etc/passwd"`), "Invalid URL"},
	{server(`url = "https://example.com/\u202e"`), "Invalid URL"},
	{server(`url = "https://me:pw@example.com"`), "user name or password"},
	{server(`url = "http://localhost.example.com"`), "not encrypted"},
	{server(`url = "https://example.com/${secret.token}"`), "in a header"},
	{server(remote, `launch = "direct"`, `headers = { Authorization = "Bearer ${secret.token}" }`), "need mcpm between"},
	{server(remote, `headers = { "X: y" = "z" }`), "Invalid header name"},
	{server(remote, `headers = { X = "a\r\nY: b" }`), "control character"},
	{server(remote, `headers = { X = "a", x = "b" }`), "Duplicate header"},
	{server(remote, `transport = "see"`), `Did you mean "sse"?`},

	// Direct launch.
	{command(direct, `env = { A = false ? secret.token : "" }`), "written into the clients' files"},
	{command(direct, `cwd = "x"`), "cwd does not go with"},
	{server(npm, direct, `overrides = {}`), "overrides does not go with"},
	{command(direct, `args = [var.dir]`), `project file of client "cursor"`},
	{server(direct, `command = [path.root]`), `project file of client "cursor"`},

	// Values.
	{command(`clients = ["client.cursor"]`), "Write client.cursor, without quotes."},
	{command(`clients = [cursor]`), "Write client.cursor."},
	{command(`clients = [client.curosr]`), `Did you mean "cursor"?`},
	{command(`clients = [client.claude-code]`), `add client "claude-code" {}`},
	{command(`clients = var.dir`), "Write the list out"},
	{command(`args = [client.cursor]`), "only in a server's clients"},
	{command(`args = ["${HOME}/x"]`), "Write ${path.home}"},
	{command(`args = ["${API_URL}"]`), "cannot read the environment"},
	{command(`args = [env("X")]`), "cannot read the environment"},
	{command(`args = [file("x")]`), "cannot read files"},
	{command(`args = concta([])`), `Did you mean "concat"?`},
	{command(`args = [var.dri]`), `Did you mean "dir"?`},
	{command(`args = [vars.dir]`), `Did you mean "var"?`},
	{command(`args = [secret.tokn]`), `Did you mean "token"?`},
	{command(`args = [path.rot]`), `Did you mean "root"?`},
	{command(`args = [dir]`), "Write var.dir."},
	{command(`args = [secret]`), "Write secret.NAME."},
	{command(`args = ["secret.token"]`), "Write secret.token without them"},
	{command(`args = [1.10]`), "Put it in quotes."},
	{command(`args = ["a", ["b"]]`), "Item 2 of args"},
	{command(`args = [null]`), "Item 1 of args"},
	{command(`args = ["${[]}x"]`), "join() makes a string of a list."},
	{command(`args = "a" ? [] : []`), "Condition is not true or false"},
	{command(`env = ["A=b"]`), "must be a map"},
	{command(`env = { A = [] }`), `"A" in env is not a string`},
	{command(`env = { "A=B" = "c" }`), "Invalid environment variable name"},
	{command(`env = { A = "b", "A" = "c" }`), `Duplicate key "A"`},
	{command(`cwd = secret.token`), "cannot be used here"},
	{server(`command = [var.dir]`), "cannot be used here"},
	{command(`enabled = contains(["a"], null)`), "no definite value"},
	{command(`env = merge(null, 1)`), "a map is required"},
	{command(`enabled = "no"`), "true or false"},
	{command(`enabled = True`), `Did you mean "true"?`},
}

func TestProblems(t *testing.T) {
	for _, test := range problemTests {
		t.Run(test.want, func(t *testing.T) { wantProblem(t, options(test.stack), test.want) })
	}
}

func TestAllProblemsAreShownAtOnce(t *testing.T) {
	var shown strings.Builder
	mustFail(t, withLocal(options(`stack "demo" {}
server "b" {
  source = "left-pad"
  env    = { "API KEY" = "hunter2" }
}
client "curser" {}
`), "port = 1\n")).Write(&shown, false)
	wantEqual(t, shown.String(), `Error: Source does not say where the package is from
  stack.hcl:3:12
  3 |   source = "left-pad"
    |            ^^^^^^^^^^
  Put the kind of registry first, as in source = "npm:left-pad".

Error: Invalid environment variable name
  stack.hcl:4:14
  4 | (not shown: this line may hold a secret)
  Use letters, digits and _, and do not start with a digit.

Error: Unknown client "curser"
  stack.hcl:6:8
  6 | client "curser" {}
    |        ^^^^^^^^
  Did you mean "cursor"?

Error: Unknown variable "port"
  stack.local.hcl:1:1
  1 | port = 1
    | ^^^^
  Remove it, or add variable "port" {} to stack.hcl.
`)
}

func waiver(rule, reason, until string) string {
	return preamble + "waiver \"" + rule + "\" {\nreason = " + reason + "\nuntil = " + until + "\n}"
}

func guard(lines ...string) string {
	return preamble + "guard \"g\" {\n" + strings.Join(lines, "\n") + "\n}\n"
}
