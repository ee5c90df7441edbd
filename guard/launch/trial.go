package launch

import (
	"context"
	"io"

	"mcpm/guard/confine"
	"mcpm/providers/state"
)

// TrialRun describes how to start a server from a record that need not be saved on disk, as a capture or a sign-in
// does. It is not the trial start that follows an apply, which uses [PrepareTemporary].
type TrialRun struct {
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

// PrepareTrialRun prepares the server that trial describes, without a guard. The caller must call [Process.Close].
func PrepareTrialRun(ctx context.Context, trial TrialRun) (Process, error) {
	return closeOnError(newLauncher(trial, io.Discard).prepare(ctx))
}

// WatchRefusals passes each refusal of the server's sandbox, if it has one, to report instead of logging it.
func (p Process) WatchRefusals(report func(confine.Refusal)) {
	if p.sandbox != nil {
		p.sandbox.OnRefused = report
	}
}
