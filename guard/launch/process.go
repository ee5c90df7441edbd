package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"mcpm/guard/child"
	"mcpm/guard/confine"
	"mcpm/guard/inspect/leaks"
	"mcpm/guard/relay"
	"mcpm/providers/state"
	"mcpm/spec/credential"
	"mcpm/spec/remedy"
)

// Process is a server that is ready to start. It holds secrets.
type Process struct {
	Argv []string
	Env  []string
	Dir  string

	// sandbox is nil unless mcpm itself confines the server.
	sandbox *confine.Sandbox
	// bridge takes the place of all the above for a URL.
	bridge *bridge
	// guard is nil unless a relay stands before the server.
	guard *relay.Config
	// book is nil in a rehearsal.
	book *book
	tree heldTree
	// container is nil unless an engine confines the server, and has paths to guard.
	container *runningContainer
	// searchDirs are the folders that its PATH must have.
	searchDirs []string
	secrets    []string
	// checkout and server say where its starts are recorded. server is empty if they are not.
	checkout state.Checkout
	server   string
}

// Exec connects this process's input and output to the server, and returns its exit status.
func (p Process) Exec(ctx context.Context) (status int, err error) {
	if p.book != nil {
		defer p.book.Flush()
	}
	watch := &startWatch{process: p}
	if p.guard == nil {
		return p.runUnguarded(ctx, watch)
	}
	config := *p.guard
	config.SeparateProcess = p.bridge == nil
	config.Asked, config.Answered = watch.asked, watch.answered
	// The goroutine that waits for the client blocks in a read, and keeps a processor from the inspection meanwhile.
	runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1)
	status, err = relay.Run(ctx, config, p.Run, os.Stdin, os.Stdout, os.Stderr)
	watch.ended(status, err)
	return status, err
}

// Run runs the server, with no guard, until it or ctx ends.
func (p Process) Run(ctx context.Context, stdin, stdout, stderr *os.File) (status int, err error) {
	if p.bridge != nil {
		return 0, p.bridge.run(ctx, stdin, stdout, stderr)
	}
	if p.sandbox != nil {
		return confine.Run(ctx, *p.sandbox, confine.Command{
			Path: p.Argv[0], Args: p.Argv[1:], Env: p.Env, Dir: p.Dir, Stdin: stdin, Stdout: stdout, Stderr: stderr,
		})
	}
	if p.container != nil {
		var stop func()
		ctx, stop = p.container.watch(ctx, p, stderr)
		defer stop()
	}
	status, err = child.Run(ctx, p.Argv, p.Env, p.Dir, stdin, stdout, stderr)
	if err != nil {
		err = p.startError(cmp.Or(errors.Unwrap(err), err))
	}
	return status, err
}

// Redact hides the server's secrets in a line that it has written, also as logs
// tend to spell them. It cannot know every way in which a program may.
func (p Process) Redact(line string) string {
	for _, part := range p.secretParts() {
		for _, spelling := range spellings(part) {
			line = strings.ReplaceAll(line, spelling, credential.Hidden)
		}
	}
	return line
}

// Reveals reports whether a text holds one of the server's secrets. A common word, such as a password of
// "postgres", does not count.
func (p Process) Reveals(text string) bool {
	return slices.ContainsFunc(p.secretParts(), func(part string) bool {
		return !leaks.IsOrdinary(part) &&
			slices.ContainsFunc(spellings(part), func(spelling string) bool { return strings.Contains(text, spelling) })
	})
}

// secretParts returns each line of each secret, and the credential inside it.
func (p Process) secretParts() []string {
	var parts []string
	for _, secret := range p.secrets {
		for _, part := range append(strings.Split(secret, "\n"), credential.In("", secret)) {
			part = strings.TrimSpace(part)
			if part != "" {
				parts = append(parts, part)
			}
		}
	}
	return parts
}

func spellings(part string) []string {
	quoted := strconv.Quote(part)
	return []string{part, quoted[1 : len(quoted)-1], url.QueryEscape(part), url.PathEscape(part)}
}

// startError names the program but no argument, which could be a secret.
func (p Process) startError(err error) error {
	return remedy.With(fmt.Errorf("cannot start %s: %w", p.Argv[0], err),
		"Check the server's command and cwd in the stack, then run \"mcpm apply\"")
}
