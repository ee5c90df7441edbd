package launch

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"mcpm/guard/confine"
	"mcpm/spec/credential"
)

// Process is a server that is ready to start. It holds secrets.
type Process struct {
	Argv []string
	Env  []string
	Dir  string

	// sandbox is nil unless mcpm itself confines the server.
	sandbox *confine.Sandbox
	// searchDirs are the folders that its PATH must have.
	searchDirs []string
	secrets    []string
}

// Exec hands this process's input and output to the server, and returns its
// exit status. Where there is no sandbox to keep, it does not return at all.
func (p Process) Exec(ctx context.Context) (status int, err error) {
	if p.sandbox != nil {
		return p.Run(ctx, os.Stdin, os.Stdout, os.Stderr)
	}
	return p.become()
}

// Run runs the server until it or ctx ends.
func (p Process) Run(ctx context.Context, stdin, stdout, stderr *os.File) (status int, err error) {
	if p.sandbox != nil {
		return confine.Run(ctx, *p.sandbox, confine.Command{
			Path: p.Argv[0], Args: p.Argv[1:], Env: p.Env, Dir: p.Dir, Stdin: stdin, Stdout: stdout, Stderr: stderr,
		})
	}
	server := exec.CommandContext(ctx, p.Argv[0], p.Argv[1:]...)
	server.Env, server.Dir, server.Stdin, server.Stdout, server.Stderr = p.Env, p.Dir, stdin, stdout, stderr
	// An engine's client that is killed leaves its container running.
	server.Cancel, server.WaitDelay = func() error { return server.Process.Signal(os.Interrupt) }, 5*time.Second
	if err := server.Run(); server.ProcessState == nil {
		return 0, p.startError(err)
	}
	return server.ProcessState.ExitCode(), nil
}

// Redact hides the server's secrets in a line that it has written, also as logs
// tend to spell them. It cannot know every way in which a program may.
func (p Process) Redact(line string) string {
	var parts []string
	for _, secret := range p.secrets {
		parts = slices.AppendSeq(parts, strings.Lines(secret))
		parts = append(parts, credential.In("", secret))
	}
	for _, part := range parts {
		if part = strings.TrimSpace(part); part == "" {
			continue
		}
		quoted := strconv.Quote(part)
		for _, spelling := range []string{part, quoted[1 : len(quoted)-1], url.QueryEscape(part), url.PathEscape(part)} {
			line = strings.ReplaceAll(line, spelling, credential.Hidden)
		}
	}
	return line
}

// startError names the program but no argument, which could be a secret.
func (p Process) startError(err error) error {
	return fmt.Errorf("cannot start %s: %w\nCheck the server's command and cwd in the stack, then run \"mcpm apply\"", p.Argv[0], err)
}
