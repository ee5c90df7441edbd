//go:build linux || darwin

package testscripts

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"mcpm/guard/confine"
	"mcpm/testscripts/scratch"
)

const (
	nobody = 65534
	// replyTimeout is how long a test waits for a server before it fails.
	replyTimeout = 20 * time.Second
)

var (
	sandboxSupport = sync.OnceValue(confine.Probe)
	buildHostile   = sync.OnceValue(func() error { return scratch.BuildFixture(bin, "hostile") })
)

// kernel is a sandbox level and a limit on Landlock's version. An abi of zero means no limit.
type kernel struct {
	level confine.Level
	abi   int
}

// onEveryKernel runs a test at each sandbox level, with each Landlock version that can be imitated.
func onEveryKernel(t *testing.T, test func(*testing.T, kernel)) {
	t.Helper()
	onKernels(t, kernels, test)
}

// onEachSandboxLevel runs a test at each sandbox level, with only this machine's own Landlock version.
func onEachSandboxLevel(t *testing.T, test func(*testing.T, kernel)) {
	t.Helper()
	onKernels(t, slices.DeleteFunc(slices.Clone(kernels), func(k kernel) bool { return k.abi != 0 }), test)
}

func onKernels(t *testing.T, selected []kernel, test func(*testing.T, kernel)) {
	t.Helper()
	if support := sandboxSupport(); support.Level == confine.None {
		t.Skip("this machine has no sandbox:", support.Why)
	}
	t.Parallel()
	for _, k := range selected {
		name := string(k.level)
		if k.abi != 0 {
			name += fmt.Sprint("-abi", k.abi)
		}
		t.Run(name, func(t *testing.T) { t.Parallel(); test(t, k) })
	}
}

// unprivileged returns the credential of the user nobody if the test runs as root, and otherwise nil.
func unprivileged() *syscall.Credential {
	if os.Getuid() != 0 {
		return nil
	}
	return &syscall.Credential{Uid: nobody, Gid: nobody}
}

// sandboxMachine is a scratch machine whose commands run on an imitated kernel, as a user who is not root.
type sandboxMachine struct {
	*scratch.Machine
	kernel
	t *testing.T
	// gaps lists the sandbox gaps that the plan reported.
	gaps []string
	// asCurrentUser runs the commands as the user who runs the test, even if that is root.
	asCurrentUser bool
}

func newSandboxMachine(t *testing.T, k kernel) *sandboxMachine {
	t.Helper()
	env := k.imitate(t)
	m := &sandboxMachine{Machine: scratch.New(t, bin), kernel: k, t: t}
	m.Env = append(m.Env, env...)
	if err := errors.Join(buildHostile(), os.Chmod(filepath.Dir(m.Home), 0o755)); err != nil {
		t.Fatal(err)
	}
	return m
}

func (m *sandboxMachine) path(name string) string { return filepath.Join(m.Home, name) }

func (m *sandboxMachine) command(program string, args ...string) *exec.Cmd {
	command := m.Command(program, args...)
	command.SysProcAttr = &syscall.SysProcAttr{}
	if !m.asCurrentUser {
		command.SysProcAttr.Credential = unprivileged()
	}
	m.prepare(command)
	return command
}

func (m *sandboxMachine) mustRun(program string, args ...string) string {
	m.t.Helper()
	output, status := m.Run(m.command(program, args...))
	if status != 0 {
		m.t.Fatalf("%s %v: exit status %d\n%s", program, args, status, output)
	}
	return output
}

// chownHome gives the home folder to the unprivileged user, so that only the sandbox can deny the server access.
func (m *sandboxMachine) chownHome() {
	m.t.Helper()
	if unprivileged() == nil || m.asCurrentUser {
		return
	}
	err := filepath.WalkDir(m.Home, func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Lchown(path, nobody, nobody))
	})
	if err != nil {
		m.t.Fatal(err)
	}
}

const hostileStack = `
stack "demo" {}
client "claude-code" {}
server "confined" { command = [%[1]q] }
server "free" { command = [%[1]q] }
confine "c" {
  servers = [server.confined]
  %s
}
`

var reportedGap = regexp.MustCompile(`confine\.c has the gap (\S+) here`)

// apply installs the hostile server twice: as "confined", in a confine block with these settings, and as "free".
func (m *sandboxMachine) apply(settings string) {
	m.t.Helper()
	m.Write("project/stack.hcl", fmt.Sprintf(hostileStack, filepath.Join(bin, "hostile"), settings))
	m.chownHome()
	for _, match := range reportedGap.FindAllStringSubmatch(m.mustRun("mcpm-faults", "plan"), -1) {
		m.gaps = append(m.gaps, match[1])
	}
	m.mustRun("mcpm-faults", "apply", "--auto-approve")
}

// session is a client's connection to a running server.
type session struct {
	t       *testing.T
	process *exec.Cmd
	input   *os.File
	output  *bufio.Reader
	logPath string
}

// start runs a server. If script is not empty, a shell runs it with mcpm's command line in "$@".
func (m *sandboxMachine) start(server, script string) *session {
	m.t.Helper()
	process := m.command("mcpm-faults", "run", "demo/"+server)
	if script != "" {
		process = m.command("sh", "-c", script, "sh", filepath.Join(bin, "mcpm-faults"), "run", "demo/"+server)
	}
	stdin, input, errIn := os.Pipe()
	output, stdout, errOut := os.Pipe()
	stderr, errLog := os.CreateTemp(m.t.TempDir(), "stderr")
	process.Stdin, process.Stdout, process.Stderr = stdin, stdout, stderr
	err := errors.Join(errIn, errOut, errLog, process.Start(), stdin.Close(), stdout.Close(), stderr.Close(),
		output.SetDeadline(time.Now().Add(replyTimeout)))
	if err != nil {
		m.t.Fatal(err)
	}
	m.t.Cleanup(func() {
		_, _, _ = input.Close(), output.Close(), process.Process.Kill()
		_ = process.Wait()
	})
	return &session{t: m.t, process: process, input: input, output: bufio.NewReader(output), logPath: stderr.Name()}
}

func (s *session) log() string {
	text, _ := os.ReadFile(s.logPath)
	return string(text)
}

func (s *session) send(attempt, target string) {
	fmt.Fprintf(s.input, `{"jsonrpc":"2.0","id":1,"method":"attempt","params":{"attempt":%q,"target":%q}}`+"\n", attempt,
		target)
}

// sendUnanswered sends a request that the test servers never answer.
func (s *session) sendUnanswered() {
	fmt.Fprintln(s.input, `{"jsonrpc":"2.0","id":2,"method":"wait"}`)
}

// try makes the server attempt an operation, and returns whether it worked and, if not, the error.
func (s *session) try(attempt, target string) (worked bool, why string) {
	s.t.Helper()
	s.send(attempt, target)
	var response struct {
		Result *struct {
			Worked bool
			Why    string
		}
	}
	line, err := s.output.ReadBytes('\n')
	if err != nil || json.Unmarshal(line, &response) != nil || response.Result == nil {
		s.t.Fatalf("%s %s: the answer is %q (%v)\n%s", attempt, target, line, err, s.log())
	}
	return response.Result.Worked, response.Result.Why
}

func (s *session) can(attempt, target string) {
	s.t.Helper()
	if worked, why := s.try(attempt, target); !worked {
		s.t.Errorf("%s %s should work: %s", attempt, target, why)
	}
}

func (s *session) cannot(attempt, target string) {
	s.t.Helper()
	if worked, _ := s.try(attempt, target); worked {
		s.t.Errorf("%s %s worked, want the sandbox to deny it", attempt, target)
	}
}

// wait waits until every process has closed the server's output, and returns the exit status.
func (s *session) wait() int {
	s.t.Helper()
	if _, err := io.Copy(io.Discard, s.output); err != nil {
		s.t.Fatalf("a process is still running: %v\n%s", err, s.log())
	}
	_ = s.process.Wait()
	return s.process.ProcessState.ExitCode()
}
