// Package scratch gives tests and benchmarks a freshly built mcpm and an isolated machine to run it on. The machine
// has an empty home folder, a minimal environment, and no keychain.
package scratch

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"mcpm/providers/disk"
	"mcpm/testscripts/osv"
)

const mcpmPackage = "mcpm/cmd/mcpm"

// BinVariable names a folder of programs that [Main] has already prepared. A test that runs the test binary again
// sets this variable to avoid a second build.
const BinVariable = "MCPM_TEST_BIN"

// tools lists the only programs of the host that a test can see, so that no test finds an installed client.
var tools = []string{
	"npm", "npx", "uv", "bwrap", "git", "sh", "env", "cat", "cp", "chmod", "find", "grep", "ln", "mkdir", "rm", "script",
	"sed", "sleep", "tar", "touch", "mount", "unshare",
}

// Main builds mcpm into a temporary folder, stores the folder's path in bin, and runs the tests. The folder also has
// mcpm-faults, the build that can inject faults, and links to the host's tools.
func Main(m *testing.M, bin *string) int {
	*bin = os.Getenv(BinVariable)
	if *bin != "" {
		return m.Run()
	}
	dir, err := os.MkdirTemp("", "mcpm-test-bin-")
	if err == nil {
		defer func() { _ = os.RemoveAll(dir) }()
		*bin, err = filepath.EvalSymlinks(dir)
	}
	if err == nil {
		// The folder must be readable by all, because some tests run the programs as another user.
		err = errors.Join(os.Chmod(*bin, 0o755), build(*bin, "mcpm", mcpmPackage, ""),
			build(*bin, "mcpm-faults", mcpmPackage, "faults"), linkTools(*bin))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return m.Run()
}

// BuildFixture builds the program in testscripts/NAME into the folder bin.
func BuildFixture(bin, name string) error { return build(bin, name, "mcpm/testscripts/"+name, "") }

func build(bin, name, source, tags string) error {
	// Release builds use the tag grpcnotrace too. Leaving out the debug information makes linking much faster.
	command := exec.Command("go", "build", "-trimpath", "-ldflags=-w", "-tags=grpcnotrace,"+tags,
		"-o", filepath.Join(bin, name), source)
	command.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", name, err, output)
	}
	return nil
}

func linkTools(bin string) error {
	// Node and Python are asked for their real paths, because a version manager's shim would not work in an emptied
	// environment.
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

// trackSources lists the source folders from inside the test process. "go test" reuses a cached result until a file
// that the tests have looked at changes, and it cannot otherwise tell that the tests build mcpm from these sources.
var trackSources = sync.OnceFunc(func() {
	goMod, _ := exec.Command("go", "env", "GOMOD").Output() // Main has already shown that the go command works.
	root := filepath.Dir(strings.TrimSpace(string(goMod)))
	for _, folder := range []string{"apply", "cmd", "guard", "plan", "providers", "spec", "testscripts"} {
		_ = filepath.WalkDir(filepath.Join(root, folder), func(string, fs.DirEntry, error) error { return nil })
	}
})

// Environ returns the whole environment of a scratch machine. It points every service that has a default address,
// and the proxy for HTTPS, at a loopback port where nothing listens.
func Environ(bin, home string) []string {
	trackSources()
	const closedPort = "http://127.0.0.1:1"
	return []string{
		"HOME=" + home,
		"PATH=" + bin,
		"MCPM_SECRET_STORE=file",
		"MCPM_OSV_URL=" + closedPort, "MCPM_REGISTRY_URL=" + closedPort, "MCPM_TUF_URL=" + closedPort,
		"UV_DEFAULT_INDEX=" + closedPort,
		"HTTPS_PROXY=" + closedPort,
		"UV_NO_SYSTEM_CONFIG=1",
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
}

// Machine is a temporary home folder with one project in it.
type Machine struct {
	Bin, Home, Project string
	Env                []string
	// Build is the program that [Machine.Mcpm] runs.
	Build string

	t testing.TB
}

// New returns a machine that is removed when the test ends. Its OSV service has no advisories.
func New(t testing.TB, bin string) *Machine {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	// The store is read-only, so it is made writable before the test's folder is deleted.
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

// Write creates a file. The name is relative to the home folder.
func (m *Machine) Write(name, content string) {
	m.t.Helper()
	path := filepath.Join(m.Home, name)
	err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
	if err != nil {
		m.t.Fatal(err)
	}
}

// Read returns a file's content. The name is relative to the home folder.
func (m *Machine) Read(name string) string {
	m.t.Helper()
	content, err := os.ReadFile(filepath.Join(m.Home, name))
	if err != nil {
		m.t.Fatal(err)
	}
	return string(content)
}

// Command returns a command that runs a program from Bin in the project's folder.
func (m *Machine) Command(program string, args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(m.Bin, program), args...)
	command.Dir, command.Env = m.Project, append([]string{}, m.Env...)
	return command
}

// Run runs a command, and returns its combined output and exit status. The status is -1 if the command was killed.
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
