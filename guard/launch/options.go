package launch

import (
	"context"
	"io"

	"mcpm/guard/confine"
	"mcpm/providers/state"
)

// Options describes how to start a server from a record, which need not be saved on disk.
type Options struct {
	Home   state.Home
	Record state.Record
	Server string
	// Root is the value of path.root.
	Root string
	// Project is the value of path.project. It defaults to Root.
	Project string
	// ServerHome, if set, replaces the home folder that the sandbox normally gives the server.
	ServerHome string
	FakeHost   confine.FakeHost
	// Placeholders, if set, take the place of the user's secrets and variables.
	Placeholders *Placeholders
	// Anonymous withholds the stack's secrets from a remote server. A stored OAuth token is still sent, because it
	// only ever goes to the URL that it was issued for.
	Anonymous bool
}

// Placeholders holds invented values, by the name of a secret and of a variable in pass_env.
type Placeholders struct{ Secrets, Variables map[string]string }

// PrepareFromRecord prepares a server without a guard, for a capture or a sign-in. The caller must call
// [Process.Close].
func PrepareFromRecord(ctx context.Context, options Options) (Process, error) {
	return closeOnError(newLauncher(options, io.Discard).prepare(ctx))
}

// WatchRefusals passes each refusal of the server's sandbox, if it has one, to report instead of logging it.
func (p Process) WatchRefusals(report func(confine.Refusal)) {
	if p.sandbox != nil {
		p.sandbox.OnRefused = report
	}
}
