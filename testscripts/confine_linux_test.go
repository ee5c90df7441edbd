package testscripts

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"mcpm/guard/confine"
	"mcpm/testscripts/scratch"
)

// kernels lists this machine's kernel and the weaker kernels that it can imitate. The first kernel of each level
// uses the machine's full Landlock version.
var kernels = []kernel{
	{confine.Namespaces, 0}, {confine.Namespaces, 2}, {confine.Namespaces, 3}, {confine.Namespaces, 4},
	{confine.Namespaces, 6},
	{confine.Landlock, 0}, {confine.Landlock, 3}, {confine.Landlock, 4}, {confine.Landlock, 6},
}

var buildNoUserns = sync.OnceValue(func() error { return scratch.BuildFixture(bin, "nouserns") })

// hasNamespaces reports whether the unprivileged test user can create a user namespace, which root may be able to
// do when others cannot.
var hasNamespaces = sync.OnceValue(func() bool {
	command := exec.Command(filepath.Join(bin, "sh"), "-c", ":")
	command.Dir, command.Env = "/", []string{}
	command.SysProcAttr = &syscall.SysProcAttr{Credential: unprivileged()}
	withoutNamespaces(command)
	return sandboxSupport().Level == confine.Namespaces && command.Run() == nil
})

// imitate returns the environment variables that make this machine look like k. It skips the test if the machine
// lacks a feature of k.
func (k kernel) imitate(t *testing.T) []string {
	t.Helper()
	if err := buildNoUserns(); err != nil {
		t.Fatal(err)
	}
	if k.level == confine.Namespaces && !hasNamespaces() {
		t.Skip("this machine has no user namespaces")
	}
	if k.abi > sandboxSupport().ABI {
		t.Skipf("this machine's Landlock is version %d", sandboxSupport().ABI)
	}
	return []string{"MCPM_LANDLOCK_ABI=" + strconv.Itoa(cmp.Or(k.abi, sandboxSupport().ABI))}
}

// prepare changes a command so that it runs without user namespaces, if k has none.
func (k kernel) prepare(command *exec.Cmd) {
	if k.level == confine.Landlock && hasNamespaces() {
		withoutNamespaces(command)
	}
}

func withoutNamespaces(command *exec.Cmd) {
	attributes, uid, gid := command.SysProcAttr, os.Getuid(), os.Getgid()
	if attributes.Credential != nil {
		uid, gid, attributes.GidMappingsEnableSetgroups = nobody, nobody, true
	}
	attributes.Cloneflags = unix.CLONE_NEWUSER
	attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
	attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
	attributes.AmbientCaps = []uintptr{unix.CAP_SYS_RESOURCE}
	command.Path = filepath.Join(bin, "nouserns")
	command.Args = append([]string{command.Path}, command.Args...)
}

func TestAKernelThatCannotProtectDoesNotStartTheServer(t *testing.T) {
	t.Parallel()
	m := newSandboxMachine(t, kernel{confine.Namespaces, 1})
	m.Write("project/README.md", "text\n")
	m.apply("")
	m.start("confined", "").can("read", m.path("project/README.md"))
	for _, settings := range []string{"write = [path.root]", `tier = "standard"`, "read = [path.home]"} {
		m.apply(settings)
		plan := m.mustRun("mcpm-faults", "plan")
		if !strings.Contains(plan, "so its servers do not start (server.confined): "+confine.CannotEnforce) {
			t.Errorf("with %s the plan says:\n%s", settings, plan)
		}
		output, status := m.Run(m.command("mcpm-faults", "run", "demo/confined"))
		if status == 0 || !strings.Contains(output, confine.CannotEnforce) {
			t.Errorf("with %s the launch ends with status %d and:\n%s", settings, status, output)
		}
	}
}

// An editor saves by writing a temporary file and renaming it. A server that opened the temporary file could still
// write through its descriptor after the rename.
// The test is for Linux only, because Seatbelt checks paths and not descriptors.
func TestAServerCannotReachAFileThatIsBeingSaved(t *testing.T) {
	onEachSandboxLevel(t, func(t *testing.T, k kernel) {
		m := newSandboxMachine(t, k)
		m.apply("write = [path.root]")
		server := m.start("confined", "")
		server.can("create", m.path("project/ready"))
		saved := m.Read("project/stack.hcl")
		next := m.path("project/sedX4kQ2z")
		if err := os.WriteFile(next, []byte(saved), 0o666); err != nil {
			t.Fatal(err)
		}
		_ = os.Chmod(next, 0o666) // The server may be another user.
		server.send("write", next)
		// This is long enough for the server to call open, and much shorter than the time for which the sandbox delays
		// that call.
		time.Sleep(100 * time.Millisecond)
		if err := os.Rename(next, m.path("project/stack.hcl")); err != nil {
			t.Fatal(err)
		}
		if _, err := server.output.ReadString('\n'); err != nil || m.Read("project/stack.hcl") != saved {
			t.Errorf("the stack is now %q (%v)", m.Read("project/stack.hcl"), err)
		}
	})
}

// Playwright takes a browser's old lock file for a live one if the process id in it exists.
func TestRunsOfASandboxDoNotShareProcessIDs(t *testing.T) {
	t.Parallel()
	machine := newSavingMachine(newSandboxMachine(t, kernels[0]), "npm:saver", `confine "c" {}`)
	machine.apply("1.0.0")
	var ids []int
	for range 4 {
		server := machine.start("k", "")
		_, text := server.try("eval", "process.pid")
		id, _ := strconv.Atoi(text)
		ids = append(ids, id)
		server.input.Close()
		server.wait()
	}
	// Without mcpm's help, the ids differ only by the few threads that happen to start first.
	if slices.Max(ids)-slices.Min(ids) < 20 {
		t.Errorf("the runs had the process ids %v", ids)
	}
}
