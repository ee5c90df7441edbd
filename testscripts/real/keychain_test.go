//go:build real

package real

import (
	"regexp"
	"testing"

	"mcpm/testscripts/scratch"
)

// keychainScript uses a D-Bus session and a keyring that the test starts in its scratch home.
const keychainScript = `
set -e
unset MCPM_SECRET_STORE
export XDG_RUNTIME_DIR=$TMPDIR
printf test | gnome-keyring-daemon --foreground --unlock --components=secrets >/dev/null 2>&1 &
until dbus-send --session --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.ListNames |
			grep -q org.freedesktop.secrets; do sleep 0.1; done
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
