package jail

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"mcpm/spec/remedy"
)

// Helper is the parent's handle on the helper, which is the process that sets up a sandbox and starts the program in
// it.
type Helper struct {
	pid int
	// socket carries signals and the helper's progress, and listeners carries the requests of [Helper.Listen].
	socket, listeners *os.File
	// plan carries the [Plan].
	plan *os.File
}

// Start starts a helper, which gives the program the three standard streams. The helper then waits for its plan, so the
// caller can work that out in the meantime. The caller must call [Helper.SendPlan] or [Helper.Cancel], and then
// [Helper.Wait]. namespaces is true if the helper is to get new namespaces.
func Start(namespaces bool, stdio [3]*os.File) (_ *Helper, err error) {
	socket, theirSocket, socketErr := socketPair(unix.SOCK_SEQPACKET)
	listeners, theirListeners, listenersErr := socketPair(unix.SOCK_SEQPACKET)
	plan, theirPlan, planErr := socketPair(unix.SOCK_STREAM)
	client := watchClientExit()
	for _, theirs := range []*os.File{theirSocket, theirListeners, theirPlan, client} {
		defer theirs.Close()
	}
	h := &Helper{socket: socket, listeners: listeners, plan: plan}
	err = errors.Join(socketErr, listenersErr, planErr)
	if err == nil {
		h.pid, err = syscall.ForkExec("/proc/self/exe", []string{helperName}, &syscall.ProcAttr{
			Dir: "/",
			Env: []string{"GOMAXPROCS=1"},
			Files: []uintptr{
				stdio[0].Fd(), stdio[1].Fd(), stdio[2].Fd(), theirSocket.Fd(), theirPlan.Fd(), client.Fd(), theirListeners.Fd(),
			},
			Sys: processAttributes(namespaces),
		})
		runtime.KeepAlive(stdio)
	}
	if err != nil {
		h.close()
		return nil, fmt.Errorf("create the sandbox's process: %w", err)
	}
	return h, nil
}

// SendPlan tells the helper what to set up. If the helper has failed, [Helper.WaitStarted] says why.
func (h *Helper) SendPlan(plan Plan) {
	_ = gob.NewEncoder(h.plan).Encode(plan)
	h.plan.Close()
}

// Cancel makes a helper that has no plan yet exit.
func (h *Helper) Cancel() { h.plan.Close() }

func (h *Helper) close() {
	h.socket.Close()
	h.listeners.Close()
	h.plan.Close()
}

func socketPair(kind int) (ours, theirs *os.File, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, fmt.Errorf("make a socket pair: %w", err)
	}
	return os.NewFile(uintptr(pair[0]), "helper"), os.NewFile(uintptr(pair[1]), "parent"), nil
}

// watchClientExit returns a file that becomes readable when this process's parent exits. If the parent is in
// another PID namespace, the file never becomes readable.
func watchClientExit() *os.File {
	fd, err := unix.PidfdOpen(os.Getppid(), 0)
	if err != nil {
		fd, _ = unix.Eventfd(0, unix.EFD_CLOEXEC)
	}
	return os.NewFile(uintptr(fd), "client")
}

// processAttributes gives the helper its own session, so that it survives a kill of its parent's process group and
// can clean up.
func processAttributes(namespaces bool) *syscall.SysProcAttr {
	if !namespaces {
		return &syscall.SysProcAttr{Setsid: true}
	}
	uid, gid := os.Geteuid(), os.Getegid()
	return &syscall.SysProcAttr{
		Setsid: true,
		Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWIPC |
			unix.CLONE_NEWUTS,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}},
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE, unix.CAP_SETPCAP},
	}
}

// WaitStarted waits until the program has started. It calls onFile with each file that the helper sends: the plan's
// listeners in order, and then the seccomp notification descriptor.
func (h *Helper) WaitStarted(onFile func(*os.File) error) (err error) {
	defer func() {
		if err != nil {
			// The helper treats this as the death of its parent.
			_ = unix.Shutdown(int(h.socket.Fd()), unix.SHUT_RDWR)
		}
	}()
	for {
		message, file, err := channel(h.socket.Fd()).receive()
		switch {
		case err != nil:
			return fmt.Errorf("the sandbox's process ended early: %w", err)
		case tag(message[0]) == tagStarted:
			return nil
		case tag(message[0]) == tagFailed:
			return parseError(string(message[1:]))
		case file == nil:
			return errors.New("too many files are open to take one more from the sandbox")
		}
		if err := onFile(file); err != nil {
			return err
		}
	}
}

// parseError rebuilds an error, and its remedy if it has one, from the text that the helper sent.
func parseError(text string) error {
	if problem, advice, found := strings.Cut(text, "\n"); found {
		return remedy.With(errors.New(problem), "%s", advice)
	}
	return errors.New(text)
}

// Signal forwards a signal to the program, if it is still running. SIGKILL kills every process in the sandbox, and
// so do SIGTERM and SIGINT after a grace period.
func (h *Helper) Signal(signal syscall.Signal) {
	_, _ = h.socket.Write([]byte{byte(signal)})
}

// Contains reports whether a target of kill(2) is in the sandbox. A negative target is a process group.
func (h *Helper) Contains(target int) bool {
	if target > 0 {
		return isDescendant(target, h.pid)
	}
	for process := range processes() {
		if process.group == -target && isDescendant(process.id, h.pid) {
			return true
		}
	}
	return false
}

// Wait waits until every process in the sandbox is gone, and returns the program's exit status.
func (h *Helper) Wait() (int, error) {
	defer h.close()
	for {
		var status syscall.WaitStatus
		if _, err := syscall.Wait4(h.pid, &status, 0, nil); !errors.Is(err, unix.EINTR) {
			return exitStatus(status), err
		}
	}
}

func exitStatus(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}
