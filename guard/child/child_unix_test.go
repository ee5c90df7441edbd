//go:build unix

package child

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

const scriptVariable = "CHILD_TEST_SCRIPT"

// TestMain lets the test binary act as the relay, which prints its pid and then runs a script.
func TestMain(m *testing.M) {
	script := os.Getenv(scriptVariable)
	if script == "" {
		os.Exit(m.Run())
	}
	fmt.Println(os.Getpid())
	status, err := Run(context.Background(), []string{"/bin/sh", "-c", script}, nil, "", os.Stdin, os.Stdout, os.Stderr)
	fmt.Println("status", status, err)
}

func TestNoProcessIsLeft(t *testing.T) {
	const (
		// spawner is a script that prints one line when its last process has started, and another when the relay has
		// forwarded a signal, which shows that the relay is ready.
		spawner        = `trap '' USR1; sh -c 'sleep 60 & echo; wait' & trap echo USR1; kill -s USR1 $PPID; wait; wait`
		exitsOnSignal  = `trap 'echo asked; exit 3' TERM INT HUP; ` + spawner
		ignoresSignals = `trap '' TERM INT HUP; ` + spawner
	)
	for name, c := range map[string]struct {
		script string
		// signal is sent to the relay. If it is zero, the client is killed instead.
		signal syscall.Signal
		want   string
	}{
		"the server exits":      {`sleep 60 & echo; echo; exit 42`, syscall.SIGWINCH, "status 42 <nil>\n"},
		"SIGINT":                {exitsOnSignal, syscall.SIGINT, "asked\nstatus 3 <nil>\n"},
		"SIGHUP":                {exitsOnSignal, syscall.SIGHUP, "asked\nstatus 3 <nil>\n"},
		"SIGTERM ignored":       {ignoresSignals, syscall.SIGTERM, "status 137 <nil>\n"},
		"SIGKILL":               {exitsOnSignal, syscall.SIGKILL, "asked\n"},
		"SIGKILL, TERM ignored": {ignoresSignals, syscall.SIGKILL, ""},
		"the client is killed":  {exitsOnSignal, 0, "asked\nstatus 3 <nil>\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			output, stdout, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			defer output.Close()
			client := exec.Command("/bin/sh", "-c", `"$0"; :`, os.Args[0])
			client.Env, client.Stdout = []string{scriptVariable + "=" + c.script, "PATH=" + os.Getenv("PATH")}, stdout
			if err := client.Start(); err != nil {
				t.Fatal(err)
			}
			defer func() { _ = client.Wait() }()
			stdout.Close()
			_ = output.SetDeadline(time.Now().Add(30 * time.Second))
			lines := bufio.NewReader(output)
			var relay int
			if _, err := fmt.Fscanln(lines, &relay); err != nil {
				t.Fatal(err)
			}
			for range 2 {
				_, _ = lines.ReadString('\n')
			}
			if c.signal == 0 {
				_ = client.Process.Kill()
			} else {
				_ = syscall.Kill(relay, c.signal)
			}
			// The output ends only when every process that has it open has exited.
			if rest, err := io.ReadAll(lines); string(rest) != c.want || err != nil {
				t.Errorf("got %q, %v; want %q", rest, err, c.want)
			}
		})
	}
}

func TestCancellingAndFailing(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if status, err := Run(ctx, []string{"sleep", "60"}, nil, "", os.Stdin, os.Stdout, os.Stderr); status != 143 ||
		err != nil {
		t.Errorf("after cancelling: Run() = %d, %v; want 143, nil", status, err)
	}
	_, err := Run(t.Context(), []string{"/absent/server", "hidden"}, nil, "", os.Stdin, os.Stdout, os.Stderr)
	message := fmt.Sprint(err)
	if !strings.Contains(message, "/absent/server") || strings.Contains(message, "hidden") {
		t.Errorf("error for a missing program = %v, want the program's path but not its arguments", err)
	}
}
