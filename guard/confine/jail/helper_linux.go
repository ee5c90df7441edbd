package jail

import (
	"encoding/gob"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"mcpm/spec/remedy"
)

// init runs the helper early, so that it skips the initialisation of later packages, which is most of mcpm's
// start-up time.
func init() { Main() }

// Main runs the helper and exits, if this process was started as one. Otherwise it returns.
func Main() {
	if len(os.Args) == 1 && os.Args[0] == helperName {
		// Keep the main thread outside the sandbox, because the kernel checks signals to the process against that thread.
		runtime.LockOSThread()
		syscall.Exit(runHelper(channelFD))
	}
}

// runHelper reads the plan, sets up the sandbox, runs the program, and returns the helper's exit status.
func runHelper(parent channel) int {
	var plan Plan
	if err := gob.NewDecoder(os.NewFile(planFD, "plan")).Decode(&plan); err != nil {
		return reportFailure(parent, fmt.Errorf("read the sandbox's plan: %w", err))
	}
	if plan.Temp != "" {
		defer removeTree(plan.Temp)
	}
	if err := plan.prepare(parent); err != nil {
		return reportFailure(parent, err)
	}
	events := watchEvents(parent)
	program, err := plan.launch(parent)
	if err != nil {
		return reportFailure(parent, err)
	}
	// If the parent is gone, events delivers SIGKILL.
	_ = parent.send(tagStarted, "")
	if program == 0 {
		return 0 // The plan has no program, because it only tests the machine.
	}
	if !plan.Namespaces {
		// Kill what the program leaves behind. With a PID namespace, the kernel does that when the helper exits.
		defer killDescendants()
	}
	return events.supervise(program)
}

func reportFailure(parent channel, err error) int {
	_ = parent.send(tagFailed, err.Error())
	return 1
}

// prepare shields the helper from the program and, with namespaces, sets up the network and the file system.
func (p *Plan) prepare(parent channel) error {
	if err := unix.CloseRange(channelFD, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC); err != nil {
		return fmt.Errorf("close inherited descriptors: %w", err)
	}
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return fmt.Errorf("shield the helper's memory: %w", err)
	}
	if !p.Namespaces {
		return os.NewSyscallError("adopt orphans", unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	}
	if p.Hostname != "" {
		_ = unix.Sethostname([]byte(p.Hostname)) // A container may forbid this, and security does not depend on it.
	}
	skipProcessIDs()
	if err := openNetwork(p.Listeners, parent); err != nil {
		return err
	}
	return enterRoot(p.Mounts)
}

// skipProcessIDs makes the sandbox's process ids start at a random number. Otherwise every run would use the same ids,
// and a lock file that a killed browser left behind would seem to belong to a process that is still running. A
// container may forbid this.
func skipProcessIDs() {
	const lowestLimit = 32768 // This is the default of pid_max on a small machine.
	last := strconv.Itoa(1000 + rand.IntN(lowestLimit-2000))
	_ = os.WriteFile("/proc/sys/kernel/ns_last_pid", []byte(last), 0)
}

// launch restricts one thread and starts the program from it, so the program inherits the restrictions. The thread
// then exits, which leaves the helper out of the program's reach.
func (p *Plan) launch(parent channel) (pid int, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		err = p.restrictThread(parent)
		if err == nil && p.Path != "" {
			pid, err = p.startProgram()
		}
	}()
	<-done
	return pid, err
}

func (p *Plan) restrictThread(parent channel) error {
	if err := dropPrivileges(); err != nil {
		return fmt.Errorf("drop privileges: %w", err)
	}
	if err := p.applyLandlock(); err != nil {
		return fmt.Errorf("apply Landlock: %w", err)
	}
	if err := p.applySeccomp(parent); err != nil {
		return fmt.Errorf("apply the seccomp filter: %w", err)
	}
	return nil
}

// dropPrivileges removes the thread's capabilities, and prevents it from regaining any by running a program, even
// as root.
func dropPrivileges() error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	// The loop ends after the last capability, or at once for a thread that has no capabilities.
	for capability := uintptr(0); unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0) == nil; {
		capability++
	}
	return DropCapabilities()
}

// DropCapabilities removes all capabilities from the calling thread.
func DropCapabilities() error {
	var none [2]unix.CapUserData
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}

func (p *Plan) startProgram() (int, error) {
	if os.Chdir(p.Dir) != nil {
		if err := os.Chdir(p.Home); err != nil {
			return 0, err
		}
	}
	pid, err := syscall.ForkExec(p.findProgram(), append([]string{p.Path}, p.Args...), &syscall.ProcAttr{
		Env:   p.Env,
		Files: []uintptr{0, 1, 2},
		Sys:   &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		return 0, remedy.With(fmt.Errorf("run %s: %w", p.Path, err),
			"Check that it is a program, and grant \"read\" on the folders of its interpreter and libraries")
	}
	return pid, nil
}

// findProgram looks up a bare name on the PATH in the program's own environment.
func (p *Plan) findProgram() string {
	if strings.Contains(p.Path, "/") {
		return p.Path
	}
	folders := "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
	for _, variable := range p.Env {
		if value, found := strings.CutPrefix(variable, "PATH="); found {
			folders = value
		}
	}
	for folder := range strings.SplitSeq(folders, ":") {
		path := join(folder, p.Path)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return path
		}
	}
	return join("/bin", p.Path)
}
