//go:build unix

package seatbelt

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
	"time"
)

const (
	// grace is how long a program has to end by itself once it is asked to.
	grace = 2 * time.Second
	// clientCheck is how often the parent process is looked for.
	clientCheck = 250 * time.Millisecond
)

// Supervise runs a process in a session of its own, passes signals on, and
// returns its exit status: 128 plus the signal if one ended it. The process
// group ends with the process, with ctx, with the caller, and with the caller's parent.
func Supervise(ctx context.Context, process *exec.Cmd) (status int, err error) {
	client := os.Getppid()
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2)
	defer signal.Stop(signals)

	if err := keepDescriptors(); err != nil {
		return 0, fmt.Errorf("listing the open files: %w", err)
	}
	dog, err := startWatchdog()
	if err != nil {
		return 0, fmt.Errorf("starting the sandbox's watchdog: %w", err)
	}
	defer dog.release()
	process.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := process.Start(); err != nil {
		return 0, err
	}
	group := process.Process.Pid
	dog.watch(group)

	exited := make(chan error, 1)
	go func() { exited <- process.Wait() }()
	if err := relay(ctx, group, client, signals, exited); process.ProcessState == nil {
		return 0, err
	}
	if wait, ok := process.ProcessState.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		return 128 + int(wait.Signal()), nil
	}
	return process.ProcessState.ExitCode(), nil
}

// relay signals the group until its leader has exited.
func relay(ctx context.Context, group, client int, signals <-chan os.Signal, exited <-chan error) error {
	check := time.NewTicker(clientCheck)
	defer check.Stop()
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
		case <-check.C:
			if deadline != nil || ctx.Err() == nil && os.Getppid() == client {
				continue
			}
		}
		_ = syscall.Kill(-group, send) // The group may have just ended.
		if deadline == nil && (send == syscall.SIGTERM || send == syscall.SIGINT) {
			deadline = time.After(grace)
		}
	}
}

// keepDescriptors keeps the files that this process inherited out of its children.
func keepDescriptors() error {
	folder, err := os.Open("/dev/fd")
	if err != nil {
		return err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(0)
	for _, name := range names {
		if fd, err := strconv.Atoi(name); err == nil && fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}
