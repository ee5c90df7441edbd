package testscripts

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"mcpm/guard/confine"
	"mcpm/testscripts/scratch"
)

// kernels are this machine and the weaker ones that it can imitate; the first of each level is uncapped.
var kernels = []kernel{
	{confine.Namespaces, 0}, {confine.Namespaces, 2}, {confine.Namespaces, 3}, {confine.Namespaces, 4},
	{confine.Namespaces, 6},
	{confine.Landlock, 0}, {confine.Landlock, 3}, {confine.Landlock, 4}, {confine.Landlock, 6},
}

var buildNoUserns = sync.OnceValue(func() error { return scratch.Fixture(bin, "nouserns") })

// hasNamespaces asks as the test's user, who may be refused what root is allowed.
var hasNamespaces = sync.OnceValue(func() bool {
	command := exec.Command(filepath.Join(bin, "sh"), "-c", ":")
	command.Dir, command.Env = "/", []string{}
	command.SysProcAttr = &syscall.SysProcAttr{Credential: unprivileged()}
	withoutNamespaces(command)
	return thisMachine().Level == confine.Namespaces && command.Run() == nil
})

// imitate skips the test unless this machine can be made to look like k, and returns the variables that take.
func (k kernel) imitate(t *testing.T) []string {
	t.Helper()
	if err := buildNoUserns(); err != nil {
		t.Fatal(err)
	}
	if k.level == confine.Namespaces && !hasNamespaces() {
		t.Skip("this machine has no user namespaces")
	}
	if k.abi > thisMachine().ABI {
		t.Skipf("this machine's Landlock is version %d", thisMachine().ABI)
	}
	return []string{"MCPM_LANDLOCK_ABI=" + strconv.Itoa(cmp.Or(k.abi, thisMachine().ABI))}
}

// enter makes a command start on k.
func (k kernel) enter(command *exec.Cmd) {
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
	r := newRig(t, kernel{confine.Namespaces, 1})
	r.Write("project/README.md", "text\n")
	r.apply("")
	r.start("confined", "").can("read", r.path("project/README.md"))
	for _, settings := range []string{"write = [path.root]", `tier = "standard"`, "read = [path.home]"} {
		r.apply(settings)
		plan := r.mustRun("mcpm-faults", "plan")
		if !strings.Contains(plan, "so its servers do not start: "+confine.CannotGuard) {
			t.Errorf("with %s the plan says:\n%s", settings, plan)
		}
		output, status := r.Run(r.command("mcpm-faults", "run", "demo/confined"))
		if status == 0 || !strings.Contains(output, confine.CannotGuard) {
			t.Errorf("with %s the launch ends with status %d and:\n%s", settings, status, output)
		}
	}
}
