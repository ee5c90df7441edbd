package launch

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"mcpm/guard/answers"
	"mcpm/guard/child"
	"mcpm/guard/confine"
	"mcpm/guard/grants"
	"mcpm/guard/inspect"
	"mcpm/guard/inspect/leaks"
	"mcpm/guard/launch/refusals"
	"mcpm/guard/local"
	"mcpm/guard/relay"
	"mcpm/providers/state"
	"mcpm/spec/credential"
	"mcpm/spec/remedy"
)

// Process is a server that is ready to start. It holds secret values, so never print it.
type Process struct {
	Argv []string
	Env  []string
	Dir  string
	// Renamed holds the new paths of the files that were moved aside in the server's private home, because a granted path
	// in the user's home folder now takes their place.
	Renamed []string
	// Answers is set by [PrepareTemporary] for a server that can start on demand.
	Answers answers.Store

	// sandbox is nil unless mcpm itself confines the server.
	sandbox *confine.Sandbox
	// site is where the sandbox is built, sandboxEnv holds the variables that it adds, and refusals what it has refused.
	// They are used only if sandbox is set.
	site       grants.Site
	sandboxEnv []string
	refusals   *refusals.Log
	// authorityDir, if set, holds the certificate of the sandbox's broker.
	authorityDir string
	// bridge is set for a remote server, which uses none of the fields above.
	bridge *bridge
	// config holds the relay's settings. It is nil unless the process serves a client through the relay.
	config *relay.Config
	// calls records tool calls in the ledger. It is nil for a process from [PrepareFromRecord] or [Command].
	calls *local.CallLog
	// tree is the folder of the server's package.
	tree leasedTree
	// container is nil unless a container engine confines the server and there are paths to protect.
	container *runningContainer
	// searchDirs are the folders that must be on the server's PATH.
	searchDirs []string
	// secrets holds the values that must be redacted from the server's output.
	secrets []string
	// checkout and server say where the outcome of a start is recorded. If server is empty, nothing is recorded.
	checkout state.Checkout
	server   string
}

// Exec connects this process's input and output to a [Standalone] server, and returns its exit status.
func (p Process) Exec(ctx context.Context) (status int, err error) {
	defer p.calls.Flush()
	// A standalone server has no record to follow, and cannot be prepared again, so its exit ends the session.
	prepare := func(context.Context) (relay.Prepared, error) {
		return p.forRelay(func(startErr error) bool { return startErr == nil }), nil
	}
	return runRelay(ctx, relay.Setup{Config: *p.config, Prepare: prepare}, func() *relay.Setup { return nil })
}

// runRelay relays on this process's stdio. follow returns a new setup if an apply has changed it, and otherwise nil.
func runRelay(ctx context.Context, setup relay.Setup, follow func() *relay.Setup) (status int, err error) {
	return relay.Run(ctx, setup, follow, os.Stdin, os.Stdout, os.Stderr)
}

// addProcessor raises GOMAXPROCS by one, because the goroutine that reads from the client blocks in a system call and
// occupies a processor. Each processor costs memory, so this is not called until a server starts.
var addProcessor = sync.OnceFunc(func() { runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1) })

// forRelay describes a process to the relay. endsSession is called once, when the run is over, and says whether the
// client's session should end with it.
func (p Process) forRelay(endsSession func(startErr error) bool) relay.Prepared {
	addProcessor()
	config, tracker := *p.config, &startTracker{process: p}
	if p.sandbox != nil {
		config.ExplainError = p.refusals.Explain
	}
	config.SeparateProcess = p.bridge == nil
	config.OnRequest, config.OnReply = tracker.onRequest, tracker.onReply
	return relay.Prepared{Config: config, Run: p.Run, IsPrivate: p.IsPrivate, OnExit: func(status int, err error) bool {
		tracker.onExit(status, err)
		p.Close()
		return endsSession(err) || p.container != nil && p.container.killed.Load()
	}}
}

// IsPrivate reports whether a text from the server must not be saved as an answer. It may contain a credential, or
// the folder of the server's package, which can be another one at the next start.
func (p Process) IsPrivate(text string) bool {
	namesPackage := p.tree.path != "" && strings.Contains(text, strings.Trim(strconv.Quote(p.tree.path), `"`))
	_, credentials := inspect.New(inspect.Options{Secrets: p.secrets}).Redact([]byte(text))
	return namesPackage || p.Reveals(text) || len(credentials) > 0
}

// Run runs the server without its guard, until the server exits or ctx is cancelled.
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
		err = p.startError(err)
	}
	return status, err
}

// Redact hides the server's secrets in a line of its output, including their quoted and URL-escaped forms. Other
// encodings are not recognised.
func (p Process) Redact(line string) string {
	for _, part := range p.secretParts() {
		for _, form := range encodedForms(part) {
			line = strings.ReplaceAll(line, form, credential.Hidden)
		}
	}
	return line
}

// Reveals reports whether text contains one of the server's secrets. A secret that is a common word, such as the
// password "postgres", does not count.
func (p Process) Reveals(text string) bool {
	return slices.ContainsFunc(p.secretParts(), func(part string) bool {
		return !leaks.IsOrdinary(part) &&
			slices.ContainsFunc(encodedForms(part), func(form string) bool { return strings.Contains(text, form) })
	})
}

// secretParts returns each line of each secret, and any credential embedded in a secret, such as a URL's password.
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

func encodedForms(part string) []string {
	quoted := strconv.Quote(part)
	return []string{part, quoted[1 : len(quoted)-1], url.QueryEscape(part), url.PathEscape(part)}
}

// startError names the program but not its arguments, which could contain a secret.
func (p Process) startError(err error) error {
	return remedy.With(fmt.Errorf("cannot start %s: %w", p.Argv[0], err),
		"Check the server's command and cwd in the stack, then run \"mcpm apply\"")
}
