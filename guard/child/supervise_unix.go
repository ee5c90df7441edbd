//go:build unix

package child

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

const (
	// exitGrace is how long processes have to exit after they are asked to.
	exitGrace = 2 * time.Second
	// parentPollInterval is how often to check that the parent process is still alive.
	parentPollInterval = 500 * time.Millisecond
)

// watchdogScript kills the server if mcpm itself is killed. It reads the id of a process group, and kills that
// group if its input closes before a second line arrives. It is a shell script because a shell costs far less than
// a second mcpm. It sends SIGTERM first, because SIGKILL to a container engine's client leaves the container
// running.
const watchdogScript = `read -r group || exit; read -r _ && exit
kill -s TERM -- "-$group" || exit
for _ in 1 2; do sleep 1; kill -s 0 -- "-$group" || exit; done
kill -s KILL -- "-$group"`

// Supervise is like [Run], but takes a prepared command.
func Supervise(ctx context.Context, server *exec.Cmd) (status int, err error) {
	parentPID := os.Getppid()
	signals := make(chan os.Signal, 8)
	// Subscribing to signals and starting the watchdog each take about a millisecond, so do them concurrently.
	var subscribing sync.WaitGroup
	subscribing.Go(func() {
		signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1,
			syscall.SIGUSR2)
	})
	watchdog, watchdogInput, err := startWatchdog()
	subscribing.Wait()
	defer signal.Stop(signals)
	if err != nil {
		return 0, fmt.Errorf("starting its watchdog: %w", err)
	}
	defer func() {
		watchdogInput.Close()
		_ = watchdog.Wait()
	}()
	// Use a new session, not just a process group, because a background group is suspended if it reads from the terminal.
	server.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := server.Start(); err != nil {
		return 0, err
	}
	processes := processGroup(server.Process.Pid)
	fmt.Fprintln(watchdogInput, processes)

	exited := make(chan error, 1)
	go func() { exited <- server.Wait() }()
	err = processes.forwardSignals(ctx, parentPID, signals, exited)
	processes.terminate()
	fmt.Fprintln(watchdogInput) // The second line tells the watchdog to exit without killing anything.
	if server.ProcessState == nil {
		return 0, err
	}
	if wait, ok := server.ProcessState.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		return 128 + int(wait.Signal()), nil
	}
	return server.ProcessState.ExitCode(), nil
}

// startWatchdog starts the watchdog in its own session, so that it survives a kill of this process's group.
func startWatchdog() (*exec.Cmd, io.WriteCloser, error) {
	watchdog := exec.Command("/bin/sh", "-c", watchdogScript)
	watchdog.Env, watchdog.Dir = []string{"PATH=/usr/bin:/bin:/run/current-system/sw/bin"}, "/"
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	watchdogInput, err := watchdog.StdinPipe()
	if err != nil {
		return nil, nil, err
	}
	return watchdog, watchdogInput, watchdog.Start()
}

// processGroup is the id of a process group.
type processGroup int

func (g processGroup) signal(signal syscall.Signal) (alive bool) {
	return syscall.Kill(-int(g), signal) == nil
}

// forwardSignals forwards signals to the group until its leader has exited. It sends SIGTERM if ctx is cancelled or the
// parent process exits, and SIGKILL if the leader is still running exitGrace later.
func (g processGroup) forwardSignals(
	ctx context.Context, parentPID int, signals <-chan os.Signal, exited <-chan error,
) error {
	parentPoll := time.NewTicker(parentPollInterval)
	defer parentPoll.Stop()
	cancelled := ctx.Done()
	var deadline <-chan time.Time
	for {
		toSend := syscall.SIGTERM
		select {
		case err := <-exited:
			return err
		case received := <-signals:
			toSend = received.(syscall.Signal)
		case <-deadline:
			toSend = syscall.SIGKILL
		case <-cancelled:
			cancelled = nil
		case <-parentPoll.C:
			if deadline != nil || os.Getppid() == parentPID {
				continue
			}
		}
		g.signal(toSend)
		// Every signal but the two user-defined ones asks the server to exit, and so starts the grace period.
		if deadline == nil && toSend != syscall.SIGUSR1 && toSend != syscall.SIGUSR2 {
			deadline = time.After(exitGrace)
		}
	}
}

// terminate stops the processes that remain after the leader has exited.
func (g processGroup) terminate() {
	deadline := time.Now().Add(exitGrace)
	for alive := g.signal(syscall.SIGTERM); alive; alive = g.signal(0) {
		if time.Now().After(deadline) {
			g.signal(syscall.SIGKILL)
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}
