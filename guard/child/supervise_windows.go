package child

import (
	"context"
	"os"
	"os/exec"
	"os/signal"

	"mcpm/providers/process"
)

// Supervise is like [Run], but takes a prepared command.
func Supervise(ctx context.Context, server *exec.Cmd) (status int, err error) {
	// Ignore Ctrl-C. The console sends it to the server too, and the server decides what it means.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)

	tree, err := process.Start(server)
	if err != nil {
		return 0, err
	}
	defer tree.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = tree.Kill() })()
	// Kill the server when the parent process, which is the client, exits.
	go func() {
		if client, err := os.FindProcess(os.Getppid()); err == nil {
			if _, err := client.Wait(); err == nil {
				cancel()
			}
		}
	}()
	if err := server.Wait(); server.ProcessState == nil {
		return 0, err
	}
	return server.ProcessState.ExitCode(), nil
}
