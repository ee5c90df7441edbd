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
	// grace is how long processes have to end once they are asked to.
	grace = 2 * time.Second
	// clientCheck is how often the parent process is looked for.
	clientCheck = 500 * time.Millisecond
)

// watchdogScript reads a process group, and ends it if its input closes before a second line
// comes, as it does when this process is killed. A shell costs far less than another mcpm.
// It asks first, because a container engine's client that is killed leaves its container running.
const watchdogScript = `read -r group || exit; read -r _ && exit
kill -s TERM -- "-$group" || exit
for _ in 1 2; do sleep 1; kill -s 0 -- "-$group" || exit; done
kill -s KILL -- "-$group"`

// Supervise is [Run] for a command that is ready to start.
func Supervise(ctx context.Context, server *exec.Cmd) (status int, err error) {
	client := os.Getppid()
	signals := make(chan os.Signal, 8)
	// Subscribing and starting the watchdog each wait about a millisecond for the system, which the client would feel.
	var subscribing sync.WaitGroup
	subscribing.Go(func() {
		signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1,
			syscall.SIGUSR2)
	})
	watchdog, orders, err := startWatchdog()
	subscribing.Wait()
	defer signal.Stop(signals)
	if err != nil {
		return 0, fmt.Errorf("starting its watchdog: %w", err)
	}
	defer func() {
		orders.Close()
		_ = watchdog.Wait()
	}()
	// In a mere group, a read from the terminal would stop the server for good.
	server.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := server.Start(); err != nil {
		return 0, err
	}
	processes := group(server.Process.Pid)
	fmt.Fprintln(orders, processes)

	exited := make(chan error, 1)
	go func() { exited <- server.Wait() }()
	err = processes.follow(ctx, client, signals, exited)
	processes.end()
	fmt.Fprintln(orders)
	if server.ProcessState == nil {
		return 0, err
	}
	if wait, ok := server.ProcessState.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		return 128 + int(wait.Signal()), nil
	}
	return server.ProcessState.ExitCode(), nil
}

// startWatchdog gives it a session of its own, so that it survives a kill of this process's group.
func startWatchdog() (*exec.Cmd, io.WriteCloser, error) {
	watchdog := exec.Command("/bin/sh", "-c", watchdogScript)
	watchdog.Env, watchdog.Dir = []string{"PATH=/usr/bin:/bin:/run/current-system/sw/bin"}, "/"
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	orders, err := watchdog.StdinPipe()
	if err != nil {
		return nil, nil, err
	}
	return watchdog, orders, watchdog.Start()
}

// group is the id of a process group.
type group int

func (g group) signal(signal syscall.Signal) (alive bool) {
	return syscall.Kill(-int(g), signal) == nil
}

// follow passes signals on until the group's leader has exited.
func (g group) follow(ctx context.Context, client int, signals <-chan os.Signal, exited <-chan error) error {
	check := time.NewTicker(clientCheck)
	defer check.Stop()
	cancelled := ctx.Done()
	var deadline <-chan time.Time
	for {
		send := syscall.SIGTERM
		select {
		case err := <-exited:
			return err
		case received := <-signals:
			send = received.(syscall.Signal)
		case <-deadline:
			send = syscall.SIGKILL
		case <-cancelled:
			cancelled = nil
		case <-check.C:
			if deadline != nil || os.Getppid() == client {
				continue
			}
		}
		g.signal(send)
		if deadline == nil && send != syscall.SIGUSR1 && send != syscall.SIGUSR2 {
			deadline = time.After(grace)
		}
	}
}

// end ends what the leader has left behind.
func (g group) end() {
	deadline := time.Now().Add(grace)
	for alive := g.signal(syscall.SIGTERM); alive; alive = g.signal(0) {
		if time.Now().After(deadline) {
			g.signal(syscall.SIGKILL)
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}
