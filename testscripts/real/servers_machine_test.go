//go:build real && linux

package real

import (
	"encoding/json"
	"encoding/pem"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpm/testscripts/npmregistry"
	"mcpm/testscripts/pypiindex"
	"mcpm/testscripts/scratch"
	"mcpm/testscripts/standin"
)

const diary = "Dear diary"

// userMachine is the machine of a user at a company, as seen from inside a row's namespaces. Env is the environment
// of the user's terminal, which names the company's proxy, certificate authority and package mirrors.
type userMachine struct {
	*scratch.Machine
	t        *testing.T
	row      serverRow
	internet *standin.Internet
	// desktopEnv is the environment that a desktop app gives its servers.
	desktopEnv []string
}

func newUserMachine(t *testing.T, row serverRow) *userMachine {
	if os.Getuid() == 0 {
		t.Fatal("the row runs as root")
	}
	m := &userMachine{Machine: scratch.New(t, bin), t: t, row: row, internet: standin.Start(row.routes...)}
	t.Cleanup(m.internet.Close)
	m.Home, m.Project = userHome, userProject
	path := systemNode + "/bin:/usr/bin:/bin:" + bin
	if row.condaRuntime {
		path = condaDir + "/bin:" + path
	}
	// mcpm's own variables keep it away from the keychain and from the services that have a default address.
	m.desktopEnv = append(slices.DeleteFunc(m.Env, func(v string) bool { return !strings.HasPrefix(v, "MCPM_") }),
		"HOME="+userHome, "PATH="+path, "USER=tester", "LOGNAME=tester", "SHELL=/bin/bash", "LANG=C.UTF-8")
	m.Env = slices.Concat(m.desktopEnv, m.trustAuthority(), m.startMirrors(),
		[]string{"HTTPS_PROXY=" + m.internet.ProxyURL, "HTTP_PROXY=" + m.internet.ProxyURL, "NO_PROXY=localhost,127.0.0.1"})

	m.Write(".ssh/id_ed25519", fakeKey)
	m.Write("diary.txt", diary)
	m.Write(".cursor/mcp.json", "{}\n")
	m.Write(".gitconfig", "[user]\n\tname = Tess Tester\n\temail = tess@example.com\n")
	m.Write("project/README.md", "The lighthouse needs paint.\n")
	m.sh("git init -q -b main && git add . && git commit -q -m 'Describe the lighthouse'")
	t.Cleanup(func() {
		if t.Failed() {
			stack, _ := os.ReadFile(filepath.Join(m.Project, "stack.hcl")) // The row may have failed before "mcpm init".
			t.Logf("The stack:\n%s\nThe proxy and the services:\n%s", stack, strings.Join(m.internet.Log(), "\n"))
		}
	})
	return m
}

// trustAuthority installs the certificate authority as a company would, and returns the variables that name it.
// Chromium reads no such variable, so it gets a policy.
func (m *userMachine) trustAuthority() []string {
	certificate := m.internet.Authority()
	m.Write(".config/company/ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
	policy, err := json.Marshal(map[string][][]byte{"CACertificates": {certificate}})
	must(m.t, err)
	const policies = "/etc/chromium/policies/managed"
	must(m.t, os.MkdirAll(policies, 0o755))
	must(m.t, os.WriteFile(policies+"/company.json", policy, 0o644))
	return []string{"NODE_EXTRA_CA_CERTS=" + userHome + "/.config/company/ca.pem"}
}

// startMirrors serves the row's packages, and returns the variables that name the mirrors.
func (m *userMachine) startMirrors() []string {
	registry := httptest.NewServer(npmregistry.Recording(recordingDir))
	m.t.Cleanup(registry.Close)
	index := pypiindex.Start(pypiindex.Options{})
	m.t.Cleanup(index.Close)
	if strings.HasPrefix(m.row.source, "pypi:") {
		must(m.t, index.PublishInstalled(condaDir+"/lib/python3.11/site-packages", time.Now().AddDate(-1, 0, 0)))
	}
	return []string{"npm_config_registry=" + registry.URL, "UV_DEFAULT_INDEX=" + index.URL}
}

func (m *userMachine) script(script string) *exec.Cmd {
	command := exec.Command("/bin/sh", "-ec", script)
	command.Dir, command.Env = m.Project, m.Env
	return command
}

// sh runs a script in the project, fails the test unless it succeeds, and returns what it printed.
func (m *userMachine) sh(script string) string {
	m.t.Helper()
	output, status := m.Run(m.script(script))
	if status != 0 {
		m.t.Fatalf("%s: exit status %d\n%s", script, status, output)
	}
	return output
}

// startDaemon runs a script until the namespaces end, and waits until it listens on a loopback port.
func (m *userMachine) startDaemon(port, script string) {
	m.t.Helper()
	must(m.t, m.script("exec >~/daemon.log 2>&1; "+script).Start())
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if conn, err := net.Dial("tcp", "127.0.0.1:"+port); err == nil {
			must(m.t, conn.Close())
			return
		}
	}
	m.t.Fatalf("%s does not listen on port %s:\n%s", script, port, m.Read("daemon.log"))
}

// setSecret sets the secret that "mcpm add" declared for a variable.
func (m *userMachine) setSecret(variable, value string) {
	m.t.Helper()
	match := regexp.MustCompile(`\b` + variable + ` += secret\.(\w+)`).FindStringSubmatch(m.Read("project/stack.hcl"))
	if match == nil {
		m.t.Fatalf("mcpm add declared no secret for %s", variable)
	}
	command := m.Command("mcpm", "secret", "set", match[1])
	command.Stdin = strings.NewReader(value)
	if output, status := m.Run(command); status != 0 {
		m.t.Fatalf("mcpm secret set %s: exit status %d\n%s", match[1], status, output)
	}
}
