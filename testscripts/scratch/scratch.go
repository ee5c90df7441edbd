// Package scratch gives tests and benchmarks a freshly built mcpm and a machine
// of their own: an empty home, an emptied environment, and no keychain.
package scratch

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mcpm/providers/disk"

	"mcpm/testscripts/osv"
)

const product = "mcpm/cmd/mcpm"

// tools are all the programs of the host that a test can see, so that an
// installed client is not found and not touched.
var tools = []string{
	"npm", "npx", "uv", "bwrap", "git", "sh", "env", "cat", "cp", "chmod", "find", "grep", "ln", "mkdir", "rm", "script",
	"sed", "sleep", "tar", "touch", "mount", "unshare",
}

// Main builds mcpm into a folder of programs, stores that folder's path in bin,
// and runs the tests. The program mcpm-faults is the build that injects faults.
func Main(m *testing.M, bin *string) int {
	dir, err := os.MkdirTemp("", "mcpm-test-bin-")
	if err == nil {
		defer func() { _ = os.RemoveAll(dir) }()
		*bin, err = filepath.EvalSymlinks(dir)
	}
	if err == nil {
		// A test may run the programs as another user.
		err = errors.Join(os.Chmod(*bin, 0o755), build(*bin, "mcpm", product, ""),
			build(*bin, "mcpm-faults", product, "faults"), linkTools(*bin))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return m.Run()
}

// Fixture builds the program in a folder of testscripts into bin.
func Fixture(bin, name string) error { return build(bin, name, "mcpm/testscripts/"+name, "") }

func build(bin, name, source, tags string) error {
	command := exec.Command("go", "build", "-trimpath", "-tags="+tags, "-o", filepath.Join(bin, name), source)
	command.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", name, err, output)
	}
	return nil
}

func linkTools(bin string) error {
	// A version manager's shim would not work in an emptied environment.
	output, err := exec.Command("node", "-p", "process.execPath").Output()
	if err != nil {
		return fmt.Errorf("the tests need Node: %w", err)
	}
	node := strings.TrimSpace(string(output))
	failures := []error{os.Symlink(node, filepath.Join(bin, "node"))}
	if python, err := exec.Command("python3", "-c", "import sys; print(sys.executable, end='')").Output(); err == nil {
		failures = append(failures, os.Symlink(string(python), filepath.Join(bin, "python3")))
	}
	for _, tool := range tools {
		path := filepath.Join(filepath.Dir(node), tool)
		if !disk.Exists(path) {
			path, err = exec.LookPath(tool)
			if err != nil {
				continue
			}
		}
		failures = append(failures, os.Symlink(path, filepath.Join(bin, tool)))
	}
	return errors.Join(failures...)
}

// Environ is the whole environment of a scratch machine. Every service that has
// a default address, and every https URL, is pointed at a loopback port where nothing listens.
func Environ(bin, home string) []string {
	const nowhere = "http://127.0.0.1:1"
	return []string{
		"HOME=" + home,
		"PATH=" + bin,
		"MCPM_SECRET_STORE=file",
		"MCPM_OSV_URL=" + nowhere, "MCPM_REGISTRY_URL=" + nowhere, "MCPM_TUF_URL=" + nowhere, "UV_DEFAULT_INDEX=" + nowhere,
		"HTTPS_PROXY=" + nowhere,
		"UV_NO_SYSTEM_CONFIG=1",
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
}

// Machine is a scratch home with one project in it.
type Machine struct {
	Bin, Home, Project string
	Env                []string
	// Build is the program that [Machine.Mcpm] runs.
	Build string

	t testing.TB
}

// New returns a machine that is removed when the test ends. It has an OSV that knows no advisory.
func New(t testing.TB, bin string) *Machine {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	// The store is read-only, which would stop the removal for anyone but root.
	t.Cleanup(func() { _ = exec.Command("chmod", "-R", "u+w", home).Run() })
	m := &Machine{
		Bin: bin, Home: home, Project: filepath.Join(home, "project"), Env: Environ(bin, home), Build: "mcpm", t: t,
	}
	advisories := osv.Start()
	t.Cleanup(advisories.Close)
	m.Env = append(m.Env, "MCPM_OSV_URL="+advisories.URL)
	if err := os.Mkdir(m.Project, 0o755); err != nil {
		t.Fatal(err)
	}
	return m
}

// Write makes a file, named from the home folder.
func (m *Machine) Write(name, content string) {
	m.t.Helper()
	path := filepath.Join(m.Home, name)
	err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
	if err != nil {
		m.t.Fatal(err)
	}
}

// Read returns a file, named from the home folder.
func (m *Machine) Read(name string) string {
	m.t.Helper()
	content, err := os.ReadFile(filepath.Join(m.Home, name))
	if err != nil {
		m.t.Fatal(err)
	}
	return string(content)
}

// Command returns one of Bin's programs, to be run in the project.
func (m *Machine) Command(program string, args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(m.Bin, program), args...)
	command.Dir, command.Env = m.Project, append([]string{}, m.Env...)
	return command
}

// Run returns all that a command printed, and its exit status; -1 if it was killed.
func (m *Machine) Run(command *exec.Cmd) (string, int) {
	m.t.Helper()
	var output bytes.Buffer
	command.Stdout, command.Stderr = &output, &output
	if err := command.Run(); command.ProcessState == nil {
		m.t.Fatal(err)
	}
	return output.String(), command.ProcessState.ExitCode()
}

// Mcpm runs mcpm, fails the test unless it succeeds, and returns what it printed.
func (m *Machine) Mcpm(args ...string) string {
	m.t.Helper()
	output, status := m.Run(m.Command(m.Build, args...))
	if status != 0 {
		m.t.Fatalf("mcpm %s: exit status %d\n%s", strings.Join(args, " "), status, output)
	}
	return output
}
