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
	// hangUpGrace is how long a program has to exit after its client disconnects, before it gets SIGTERM.
	hangUpGrace = 3 * time.Second
	// signalGrace is how long a program has to exit after SIGTERM or SIGINT, before it gets SIGKILL.
	signalGrace = 2 * time.Second
)

// events holds the channels that the helper waits on.
type events struct {
	// children receives SIGCHLD.
	children chan os.Signal
	// signals receives the signals to send to the program.
	signals chan syscall.Signal
}

// watchEvents starts to watch for exited children, for signals from the parent, and for the client's departure.
func watchEvents(parent channel) events {
	e := events{make(chan os.Signal, 1), make(chan syscall.Signal)}
	signal.Notify(e.children, unix.SIGCHLD)
	// Catch and drop these signals instead of ignoring them, because the program would inherit an ignored signal.
	signal.Notify(make(chan os.Signal, 1), unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGQUIT)
	go parent.receiveSignals(e.signals)
	go func() {
		awaitHangUp()
		time.Sleep(hangUpGrace)
		e.signals <- unix.SIGTERM
	}()
	return e
}

// awaitHangUp returns when the client has exited or has closed the program's input. It does not consume any input.
func awaitHangUp() {
	watched := []unix.PollFd{{Fd: 0, Events: unix.POLLRDHUP}, {Fd: clientFD, Events: unix.POLLIN}}
	for {
		if _, err := unix.Poll(watched, -1); !errors.Is(err, unix.EINTR) {
			return
		}
	}
}

// supervise forwards signals and reaps orphans until the program exits, and returns its status. Nothing else reaps
// children, so the program's pid cannot be reused in the meantime.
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

// reap collects the children that have exited, and stops early if one of them is program.
func reap(program int) (status syscall.WaitStatus, ended bool) {
	for {
		if pid, _ := syscall.Wait4(-1, &status, unix.WNOHANG|unix.WALL, nil); pid <= 0 || pid == program {
			return status, pid == program
		}
	}
}

// killDescendants kills the helper's children until there are none. When a child dies, the helper adopts its
// children, so this reaches every descendant.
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
				// The program has its own session, so its process groups contain no outside processes.
				_ = unix.Kill(-child.group, unix.SIGKILL)
				_ = unix.Kill(child.id, unix.SIGKILL)
			}
		}
		time.Sleep(time.Millisecond)
	}
}
