//go:build linux || darwin

package testscripts

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func TestSandboxPassesOnSignalsAndStatus(t *testing.T) {
	onEachSandboxLevel(t, func(t *testing.T, k kernel) {
		m := newSandboxMachine(t, k)
		m.apply(`tier = "strict"`)
		mustEnd := func(server *session, how string, want int) {
			t.Helper()
			if status := server.wait(); status != want {
				t.Errorf("after %s the exit status is %d, want %d\n%s", how, status, want, server.log())
			}
		}
		server := m.start("confined", "")
		server.send("exit", "42")
		server.input.Close()
		mustEnd(server, "exit 42", 42)

		// This signal does not end the session, so the server's exit shows in the reply to an open request.
		server = m.start("confined", "")
		server.sendUnanswered()
		server.can("exit-on-signal", "")
		_ = server.process.Process.Signal(syscall.SIGUSR1)
		reply, _ := server.output.ReadString('\n')
		if !strings.Contains(reply, fmt.Sprint("ended with status ", int(syscall.SIGUSR1))) {
			t.Errorf("after SIGUSR1 the reply is %q", reply)
		}

		for _, signal := range []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM} {
			server = m.start("confined", "")
			server.can("exit-on-signal", "")
			_ = server.process.Process.Signal(signal)
			mustEnd(server, "a handled "+signal.String(), int(signal))
		}

		server = m.start("confined", "")
		server.can("stat", "$HOME")
		_ = server.process.Process.Signal(syscall.SIGTERM)
		mustEnd(server, "an unhandled SIGTERM", 128+int(syscall.SIGTERM))
	})
}

func TestNoProcessOutlivesTheClient(t *testing.T) {
	// The shell plays the client. The final "exit" stops the shell from replacing itself with mcpm.
	const client = `"$@"; exit`
	kill := func(s *session) { _ = s.process.Process.Kill() }
	endings := map[string]struct {
		script string
		end    func(*session)
	}{
		"client killed":  {client, kill},
		"client departs": {client, func(s *session) { s.input.Close(); kill(s) }},
		"mcpm killed":    {"", kill},
		"server exits":   {"", func(s *session) { s.send("exit", "0"); s.input.Close() }},
	}
	onEachSandboxLevel(t, func(t *testing.T, k kernel) {
		for name, ending := range endings {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				m := newSandboxMachine(t, k)
				m.apply(`tier = "strict"`)
				server := m.start("confined", ending.script)
				server.can("linger", "")
				server.can("leave-child", "attached")
				if !slices.Contains(m.gaps, "detached-processes") {
					// The result is ignored, because a sandbox may also refuse to let a process leave its session.
					server.try("leave-child", "detached")
				}
				ending.end(server)
				server.wait()
			})
		}
	})
}
