//go:build real

// Package real tests mcpm with real packages and real programs. Only mcpm's own
// fetching uses the network; clients and servers run without one.
package real

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mcpm/testscripts/scratch"
)

var bin string

func TestMain(m *testing.M) { os.Exit(scratch.Main(m, &bin)) }

const (
	filesPackage = "@modelcontextprotocol/server-filesystem"
	filesVersion = "2026.8.31"
	filesServer  = `
server "files" {
  source  = "npm:` + filesPackage + `"
  version = "` + filesVersion + `"
  args    = [path.root]
}
`
)

// onlineMachine returns a scratch machine that reaches the npm registry with the user's settings.
func onlineMachine(t testing.TB) *scratch.Machine {
	t.Helper()
	m := scratch.New(t, bin)
	npmrc, err := exec.Command("npm", "config", "get", "userconfig").Output()
	if err != nil {
		t.Fatal(err)
	}
	m.Env = append(m.Env, "HTTPS_PROXY=", "npm_config_userconfig="+strings.TrimSpace(string(npmrc)))
	for _, name := range []string{"NODE_EXTRA_CA_CERTS", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy"} {
		if value, set := os.LookupEnv(name); set {
			m.Env = append(m.Env, name+"="+value)
		}
	}
	return m
}

// shell returns a command that runs a script in the project, with the system's programs and the clients on its
// PATH.
func shell(m *scratch.Machine, script string) *exec.Cmd {
	command := m.Command("sh", "-c", script)
	path := []string{m.Bin, os.Getenv("MCPM_TEST_CLIENTS"), "/usr/bin", "/bin", "/usr/sbin", "/sbin"}
	command.Env = append(scratch.Environ(m.Bin, m.Home), "TMPDIR="+filepath.Join(m.Home, "tmp"),
		"PATH="+strings.Join(path, ":"))
	m.Write("tmp/.keep", "")
	return command
}

// withoutNetwork is like [shell], but the script has only a loopback network, and all its processes end with it.
func withoutNetwork(m *scratch.Machine, script string) *exec.Cmd {
	command := shell(m,
		`exec timeout -s KILL 180 unshare --map-root-user --net --pid --fork --kill-child --mount-proc \
			sh -c "ip link set lo up; $SCRIPT"`)
	command.Env = append(command.Env, "SCRIPT="+script)
	return command
}
