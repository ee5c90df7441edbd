//go:build real

package real

import (
	"regexp"
	"testing"

	"mcpm/testscripts/scratch"
)

// startKeyring starts a keyring in the scratch home, on the D-Bus session that the test started.
const startKeyring = `
set -e
unset MCPM_SECRET_STORE
export XDG_RUNTIME_DIR=$TMPDIR
printf test | gnome-keyring-daemon --foreground --unlock --components=secrets >/dev/null 2>&1 &
until dbus-send --session --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.ListNames |
			grep -q org.freedesktop.secrets; do sleep 0.1; done
`

const keychainScript = startKeyring + `
ask() { echo '{"id":1,"method":"ping"}' | env -i HOME="$HOME" PATH="$PATH" "$@" mcpm run demo/a 2>/dev/null || true; }

mcpm apply --auto-approve >/dev/null
echo value-in-keychain | mcpm secret set token
mcpm secret list
secret-tool search service mcpm 2>/dev/null | grep '^secret'
grep -rl value-in-keychain "$HOME" || echo "in no file"
ask
ask MCPM_SECRET_STORE=file
mcpm secret rm token
secret-tool search service mcpm 2>&1 | grep -c '^secret' || true
`

func TestRealKeychain(t *testing.T) {
	m := scratch.New(t, bin)
	m.Write("project/server.js", scratch.Server)
	m.Write("project/stack.hcl", `
stack "demo" {}
secret "token" {}
server "a" {
  command = ["node", "server.js"]
  env     = { TOKEN = secret.token }
}`)
	command := withoutNetwork(m, `dbus-run-session -- sh -c "$STORY"`)
	command.Env = append(command.Env, "STORY="+keychainScript)
	output, status := m.Run(command)
	want := regexp.MustCompile(`Stored secret.token in the keychain.
.*
token +set \(keychain\)
secret = value-in-keychain
in no file
.*"TOKEN":"value-in-keychain".*
.*"error":.*which mcpm does not use while.*
Removed the value of secret.token.
0
`)
	if status != 0 || !want.MatchString(output) {
		t.Errorf("exit status %d, and no match for\n%s\nin:\n%s", status, want, output)
	}
}

func TestRealSessionWithoutKeychainUsesTheFile(t *testing.T) {
	m := scratch.New(t, bin)
	m.Write("project/stack.hcl", "stack \"demo\" {}\nsecret \"token\" {}\n")
	output, _ := m.Run(withoutNetwork(m, `unset MCPM_SECRET_STORE; echo value | mcpm secret set token`))
	if !regexp.MustCompile(`in an encrypted file`).MatchString(output) {
		t.Error(output)
	}
}

func TestRealSelfTestLeavesTheKeychainAsItWas(t *testing.T) {
	m := scratch.New(t, bin)
	command := withoutNetwork(m, `dbus-run-session -- sh -c "$STORY"`)
	command.Env = append(command.Env, "STORY="+startKeyring+`
printf own-value | secret-tool store --label own service mcpm username own
mcpm doctor --self-test
secret-tool search --all service mcpm 2>/dev/null | grep '^secret'`)
	output, status := m.Run(command)
	want := regexp.MustCompile(`(?s)\nok +secret-keychain .* 0 failed, \d+ unchecked.\nsecret = own-value\n$`)
	if status != 0 || !want.MatchString(output) {
		t.Errorf("exit status %d, and no match for\n%s\nin:\n%s", status, want, output)
	}
}
