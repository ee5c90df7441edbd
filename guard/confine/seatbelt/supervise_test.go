//go:build unix

package seatbelt

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

func TestSuperviseEndsTheWholeGroup(t *testing.T) {
	for name, c := range map[string]struct {
		script string
		end    func(context.CancelFunc)
		want   int
	}{
		"exit":      {"sleep 60 & echo; exit 42", func(context.CancelFunc) {}, 42},
		"signal":    {"trap 'exit 7' USR1; sleep 60 & echo; wait", func(context.CancelFunc) { _ = syscall.Kill(os.Getpid(), syscall.SIGUSR1) }, 7},
		"cancelled": {"trap '' TERM; sleep 60 & echo; wait", func(cancel context.CancelFunc) { cancel() }, 128 + int(syscall.SIGKILL)},
	} {
		t.Run(name, func(t *testing.T) {
			output, stdout, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			defer output.Close()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			go func() {
				if _, err := bufio.NewReader(output).ReadString('\n'); err == nil {
					c.end(cancel)
				}
			}()
			process := exec.Command("/bin/sh", "-c", c.script)
			process.Stdout = stdout
			if status, err := Supervise(ctx, process); status != c.want || err != nil {
				t.Errorf("got %d, %v; want %d", status, err, c.want)
			}
			stdout.Close()
			_ = output.SetDeadline(time.Now().Add(20 * time.Second))
			if _, err := io.Copy(io.Discard, output); err != nil {
				t.Errorf("a process still holds the output: %v", err)
			}
		})
	}
}
