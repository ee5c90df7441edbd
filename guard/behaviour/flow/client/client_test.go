package client

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

const childVariable = "MCPM_TEST_PRINT_SESSION"

func TestMain(m *testing.M) {
	if os.Getenv(childVariable) != "" {
		name, err := Session()
		fmt.Print(name, err)
		return
	}
	m.Run()
}

// sessionOf runs a command that starts this program as a child, and returns the child's session.
func sessionOf(t *testing.T, argv ...string) string {
	command := exec.Command(argv[0], argv[1:]...)
	command.Env = append(os.Environ(), childVariable+"=1")
	output, err := command.Output()
	name, succeeded := strings.CutSuffix(string(output), "<nil>")
	if err != nil || !succeeded {
		t.Fatalf("%q: %v, with the output %q", argv, err, output)
	}
	return name
}

func TestAShellIsNotTheClient(t *testing.T) {
	shell := []string{"sh", "-c", `"$0"; exit 0`, os.Args[0]}
	if runtime.GOOS == "windows" {
		shell = []string{"cmd", "/c", os.Args[0]}
	}
	direct, throughShell := sessionOf(t, os.Args[0]), sessionOf(t, shell...)
	if direct != throughShell || !strings.Contains(direct, fmt.Sprint("-", os.Getpid(), "-")) {
		t.Errorf("the children of process %d have the sessions %s and %s", os.Getpid(), direct, throughShell)
	}
}

func TestOnlyEndedSessionsAreRemoved(t *testing.T) {
	running := sessionOf(t, os.Args[0])
	dir := t.TempDir()
	isKept := map[string]bool{
		running + ".v1": true, fmt.Sprintf(sessionFormat, scope(), os.Getpid(), 1) + ".v1": false,
		fmt.Sprintf(sessionFormat, scope()+1, 1, 1) + ".v1": true,
	}
	for name := range isKept {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	RemoveEnded(dir)
	for name, want := range isKept {
		if _, err := os.Stat(filepath.Join(dir, name)); (err == nil) != want {
			t.Errorf("%s: %v, but want it kept: %t", name, err, want)
		}
	}
}
