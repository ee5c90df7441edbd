package jail

import (
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// hangUpGrace is how long a program has to end by itself once its client has left.
	hangUpGrace = 3 * time.Second
	// signalGrace is how long it has once it was asked to.
	signalGrace = 2 * time.Second
)

// events is what the helper waits for.
type events struct {
	children chan os.Signal
	signals  chan syscall.Signal
}

func watch(parent channel) events {
	e := events{make(chan os.Signal, 1), make(chan syscall.Signal)}
	signal.Notify(e.children, unix.SIGCHLD)
	// These are caught and dropped: if they were ignored, the program would inherit that.
	signal.Notify(make(chan os.Signal, 1), unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGQUIT)
	go parent.relay(e.signals)
	go func() {
		awaitHangUp()
		time.Sleep(hangUpGrace)
		e.signals <- unix.SIGTERM
	}()
	return e
}

// awaitHangUp returns when the client has ended or closed the program's input. It reads nothing.
func awaitHangUp() {
	watched := []unix.PollFd{{Fd: 0, Events: unix.POLLRDHUP}, {Fd: clientFD, Events: unix.POLLIN}}
	for {
		if _, err := unix.Poll(watched, -1); !errors.Is(err, unix.EINTR) {
			return
		}
	}
}

// supervise passes signals on and reaps orphans until the program ends, and returns its status.
// As nothing else reaps, the program's id cannot pass to another process meanwhile.
func (e events) supervise(program int) int {
	for {
		select {
		case received := <-e.signals:
			_ = unix.Kill(program, received)
			if received == unix.SIGTERM || received == unix.SIGINT {
				time.AfterFunc(signalGrace, func() { e.signals <- unix.SIGKILL })
			}
		case <-e.children:
			if status, ended := reap(program); ended {
				return exitStatus(status)
			}
		}
	}
}

// reap collects the children that have ended, and stops at program.
func reap(program int) (status syscall.WaitStatus, ended bool) {
	for {
		if pid, _ := syscall.Wait4(-1, &status, unix.WNOHANG|unix.WALL, nil); pid <= 0 || pid == program {
			return status, pid == program
		}
	}
}

// killDescendants kills children until there are none; each that dies leaves its own to the helper.
func killDescendants() {
	self := os.Getpid()
	for {
		pid, err := syscall.Wait4(-1, nil, unix.WNOHANG|unix.WALL, nil)
		if errors.Is(err, unix.ECHILD) {
			return
		}
		if pid > 0 {
			continue
		}
		for child := range processes() {
			if child.parent == self {
				// The program has a session of its own, so that its groups hold nobody else.
				_ = unix.Kill(-child.group, unix.SIGKILL)
				_ = unix.Kill(child.id, unix.SIGKILL)
			}
		}
		time.Sleep(time.Millisecond)
	}
}
