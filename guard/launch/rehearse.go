package launch

import (
	"context"
	"io"

	"mcpm/guard/confine"
	"mcpm/providers/state"
)

// TrialRun is a start of a server that no record on disk describes.
type TrialRun struct {
	Home   state.Home
	Record state.Record
	Server string
	// Root is what path.root stands for.
	Root string
	// Project is what path.project stands for, if that is not Root.
	Project string
	// ServerHome, if set, takes the place of a sandbox's usual one.
	ServerHome string
	Guise      confine.FakeHost
	// Placeholder, if set, is the value of every secret.
	Placeholder string
	// Anonymous sends a URL no secret. A token goes only to the URL that it was issued for, and is sent.
	Anonymous bool
}

// Rehearse is [Prepare] for a rehearsal. The server gets no guard. [Process.Close] must follow.
func Rehearse(ctx context.Context, rehearsal TrialRun) (Process, error) {
	return closedOnError(newLauncher(rehearsal, io.Discard).prepare(ctx))
}
