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
	"sync"
	"syscall"
	"testing"
	"time"

	"mcpm/guard/confine"
	"mcpm/testscripts/scratch"
)

const (
	nobody = 65534
	// hang is how long a test waits for what should be prompt, before it gives up.
	hang = 20 * time.Second
)

var (
	thisMachine  = sync.OnceValue(confine.Probe)
	buildHostile = sync.OnceValue(func() error { return scratch.Fixture(bin, "hostile") })
)

// kernel is a level of confinement, and the version that Landlock is capped at; zero is none.
type kernel struct {
	level confine.Level
	abi   int
}

// onKernels runs a test on each kernel, or only on the uncapped ones.
func onKernels(t *testing.T, capped bool, test func(*testing.T, kernel)) {
	t.Helper()
	if support := thisMachine(); support.Level == confine.None {
		t.Skip("this machine has no sandbox:", support.Why)
	}
	t.Parallel()
	for _, k := range kernels {
		name := string(k.level)
		if k.abi != 0 {
			name += fmt.Sprint("-abi", k.abi)
		}
		if capped || k.abi == 0 {
			t.Run(name, func(t *testing.T) { t.Parallel(); test(t, k) })
		}
	}
}

// unprivileged is whom to run as, or nil if the test's own user is not root.
func unprivileged() *syscall.Credential {
	if os.Getuid() != 0 {
		return nil
	}
	return &syscall.Credential{Uid: nobody, Gid: nobody}
}

// rig is a scratch machine whose commands run on a kernel, as a user who is not root.
type rig struct {
	*scratch.Machine
	kernel
	t *testing.T
	// gaps are those that the plan named.
	gaps []string
	// asTester runs the commands as the test's own user, who may be root.
	asTester bool
}

func newRig(t *testing.T, k kernel) *rig {
	t.Helper()
	env := k.imitate(t)
	m := scratch.New(t, bin)
	m.Env = append(m.Env, env...)
	if err := errors.Join(buildHostile(), os.Chmod(filepath.Dir(m.Home), 0o755)); err != nil {
		t.Fatal(err)
	}
	return &rig{Machine: m, kernel: k, t: t}
}

func (r *rig) path(name string) string { return filepath.Join(r.Home, name) }

func (r *rig) command(program string, args ...string) *exec.Cmd {
	command := r.Command(program, args...)
	command.SysProcAttr = &syscall.SysProcAttr{}
	if !r.asTester {
		command.SysProcAttr.Credential = unprivileged()
	}
	r.enter(command)
	return command
}

func (r *rig) mustRun(program string, args ...string) string {
	r.t.Helper()
	output, status := r.Run(r.command(program, args...))
	if status != 0 {
		r.t.Fatalf("%s %v: exit status %d\n%s", program, args, status, output)
	}
	return output
}

// handOver gives the user all that the test has made, so that only a sandbox can keep a server from it.
func (r *rig) handOver() {
	r.t.Helper()
	if unprivileged() == nil || r.asTester {
		return
	}
	err := filepath.WalkDir(r.Home, func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Lchown(path, nobody, nobody))
	})
	if err != nil {
		r.t.Fatal(err)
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

var namedGap = regexp.MustCompile(`confine\.c has the gap (\S+) here`)

// apply installs the hostile server twice: "confined" in a block with these settings, and "free".
func (r *rig) apply(settings string) {
	r.t.Helper()
	r.Write("project/stack.hcl", fmt.Sprintf(hostileStack, filepath.Join(bin, "hostile"), settings))
	r.handOver()
	for _, match := range namedGap.FindAllStringSubmatch(r.mustRun("mcpm-faults", "plan"), -1) {
		r.gaps = append(r.gaps, match[1])
	}
	r.mustRun("mcpm-faults", "apply", "--auto-approve")
}

// session is a client's end of a running server.
type session struct {
	t       *testing.T
	process *exec.Cmd
	input   *os.File
	output  *bufio.Reader
	logPath string
}

// start runs a server, through a shell script if there is one, in which "$@" is mcpm's command.
func (r *rig) start(server, script string) *session {
	r.t.Helper()
	process := r.command("mcpm-faults", "run", "demo/"+server)
	if script != "" {
		process = r.command("sh", "-c", script, "sh", filepath.Join(bin, "mcpm-faults"), "run", "demo/"+server)
	}
	stdin, input, errIn := os.Pipe()
	output, stdout, errOut := os.Pipe()
	stderr, errLog := os.CreateTemp(r.t.TempDir(), "stderr")
	process.Stdin, process.Stdout, process.Stderr = stdin, stdout, stderr
	err := errors.Join(errIn, errOut, errLog, process.Start(), stdin.Close(), stdout.Close(), stderr.Close(),
		output.SetDeadline(time.Now().Add(hang)))
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() {
		_, _, _ = input.Close(), output.Close(), process.Process.Kill()
		_ = process.Wait()
	})
	return &session{t: r.t, process: process, input: input, output: bufio.NewReader(output), logPath: stderr.Name()}
}

func (s *session) log() string {
	text, _ := os.ReadFile(s.logPath)
	return string(text)
}

func (s *session) send(attempt, target string) {
	fmt.Fprintf(s.input, `{"jsonrpc":"2.0","id":1,"method":"attempt","params":{"attempt":%q,"target":%q}}`+"\n", attempt,
		target)
}

// try has the server attempt something, and returns whether it worked, or why not.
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
		s.t.Errorf("%s %s worked", attempt, target)
	}
}

// status waits until no process holds the server's output, which is when all have ended, and returns the exit status.
func (s *session) status() int {
	s.t.Helper()
	if _, err := io.Copy(io.Discard, s.output); err != nil {
		s.t.Fatalf("a process is still running: %v\n%s", err, s.log())
	}
	_ = s.process.Wait()
	return s.process.ProcessState.ExitCode()
}
