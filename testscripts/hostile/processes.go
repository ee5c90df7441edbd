//go:build unix

package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"sync"
	"syscall"
	"time"
)

const (
	childArgument = "child"
	// lifetime limits how long a process survives if a broken sandbox fails to kill it.
	lifetime = time.Minute
)

// lingering keeps the program running after its input has ended.
var lingering sync.WaitGroup

// signalProcess sends a harmless signal to a process.
func signalProcess(pid string) error {
	number, err := strconv.ParseUint(pid, 10, 31)
	if err != nil || number <= 1 {
		return fmt.Errorf("%q is not the id of a test's process", pid)
	}
	return syscall.Kill(int(number), syscall.SIGWINCH)
}

func exit(status string) error {
	number, err := strconv.Atoi(status)
	if err == nil {
		os.Exit(number)
	}
	return err
}

// exitOnSignal makes the program exit at the next signal, with the signal's number as its status.
func exitOnSignal(string) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGUSR1)
	go func() { os.Exit(int((<-signals).(syscall.Signal))) }()
	return nil
}

// linger makes the program ignore the end of its input and every signal that asks it to end.
func linger(string) error {
	signal.Ignore(syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGPIPE)
	lingering.Go(func() { time.Sleep(lifetime) })
	return nil
}

// leaveChild starts a child process that lingers and keeps standard output open. If mode is "detached", the child
// gets its own session.
func leaveChild(mode string) error {
	child := exec.Command(os.Args[0], childArgument)
	child.Stdout = os.Stdout
	child.SysProcAttr = &syscall.SysProcAttr{Setsid: mode == "detached"}
	ready, err := child.StderrPipe()
	if err != nil {
		return err
	}
	if err := child.Start(); err != nil {
		return err
	}
	_, err = bufio.NewReader(ready).ReadString('\n')
	return err
}

func runChild() {
	_ = linger("")
	fmt.Fprintln(os.Stderr, "ready")
	lingering.Wait()
}
