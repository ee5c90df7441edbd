#!/bin/sh
# Takes the real filesystem server through mcpm's main job, in a scratch home.
# Usage: demo.sh PATH-TO-MCPM
set -eu

bin=$(cd "$(dirname "$1")" && pwd)
node=$(dirname "$(node -p process.execPath)")
npmrc=$(npm config get userconfig)
scratch=$(cd "$(mktemp -d)" && pwd -P)
trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
mkdir "$scratch/home" "$scratch/project" "$scratch/project/.vscode"
cd "$scratch/project"

# Of the real environment, only the way to the npm registry is passed on. The
# demo asks no other service, so advisories and signatures show as unchecked.
isolated() {
	env -i HOME="$scratch/home" PATH="$bin:$node:/usr/bin:/bin" TERM="${TERM:-dumb}" MCPM_SECRET_STORE=file \
		MCPM_OSV_URL=http://127.0.0.1:1 MCPM_TUF_URL=http://127.0.0.1:1 \
		npm_config_userconfig="$npmrc" NODE_EXTRA_CA_CERTS="${NODE_EXTRA_CA_CERTS:-}" \
		HTTPS_PROXY="${HTTPS_PROXY:-${https_proxy:-}}" NO_PROXY="${NO_PROXY:-${no_proxy:-}}" "$@"
}

# step STATUS ARG... shows and runs mcpm, which must exit with STATUS.
step() {
	want=$1 got=0
	shift
	printf '\n$ mcpm %s\n' "$*"
	isolated mcpm "$@" || got=$?
	[ "$got" = "$want" ] || fail "mcpm $* exited with $got, not $want"
}

say() { printf '\n# %s\n' "$1"; }
fail() { echo "demo: $1" >&2 && exit 1; }

cat >stack.hcl <<'HCL'
stack "demo" {}

client "claude-code" {}
client "vscode" {}

server "files" {
  source  = "npm:@modelcontextprotocol/server-filesystem"
  version = "2026.8.31"
  args    = [path.root]
}

policy { advisories = "optional" } # The demo does not ask OSV.
HCL
cat >.vscode/mcp.json <<'JSON'
{
  "servers": {
    // Someone's own server, which mcpm leaves alone.
    "db": { "command": "db-mcp" }
  }
}
JSON
cp .vscode/mcp.json "$scratch/original.json"
echo "What was reviewed is what runs." >note.txt

say "The stack:"
cat stack.hcl
step 2 plan --detailed-exitcode
step 0 apply --auto-approve
say ".vscode/mcp.json now holds:"
cat .vscode/mcp.json

say "A client starts the entry and calls read_text_file on note.txt:"
unshare -rn true 2>/dev/null && no_network="unshare -rn" || no_network=
# shellcheck disable=SC2086 # It is a command and its flag, or nothing.
isolated $no_network mcpm run demo/files >"$scratch/replies" <<JSON
{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"demo","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"read_text_file","arguments":{"path":"$PWD/note.txt"}}}
JSON
grep "What was reviewed" "$scratch/replies" || fail "the tool call did not return the note"

say "Someone edits the entry by hand."
sed 's|"demo/files"|"demo/files", "--verbose"|' .mcp.json >"$scratch/edited.json"
cp "$scratch/edited.json" .mcp.json
step 2 status
step 2 plan --detailed-exitcode

step 0 destroy --auto-approve
cmp .vscode/mcp.json "$scratch/original.json" || fail "destroy did not give the original bytes back"
[ ! -e .mcp.json ] || fail "destroy left .mcp.json behind"
say ".vscode/mcp.json has its original bytes again, and .mcp.json is gone."
