// Package selftest proves on this machine that the secret store, the guard and the sandbox work.
//
// It runs mcpm as a user and a client would, on stacks of its own in a temporary folder. The server in those stacks
// is mcpm itself, so the test needs no runtime and no network.
package selftest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"mcpm/guard/confine"
	"mcpm/plan/change"
	"mcpm/plan/workspace"
	"mcpm/providers/disk"
	"mcpm/spec/remedy"
)

// stackTimeout limits the checks of one stack, so that a server that hangs gives a failed check.
const stackTimeout = time.Minute

// Outcome is the result of one check.
type Outcome string

// The outcomes. A check that could not run is Unchecked.
const (
	OK        Outcome = "ok"
	Failed    Outcome = "failed"
	Unchecked Outcome = "unchecked"
)

// Check is one claim about this machine, and whether it holds.
type Check struct {
	// Name is short and stable, such as "sandbox-hidden-file".
	Name    string  `json:"name"`
	Claim   string  `json:"claim"`
	Outcome Outcome `json:"outcome"`
	// Reason says why the check failed or could not run.
	Reason string `json:"reason,omitempty"`
}

// Report is the result of a self-test.
type Report struct {
	FormatVersion int             `json:"format_version"`
	System        string          `json:"system"`
	Sandbox       confine.Support `json:"sandbox"`
	Checks        []Check         `json:"checks"`
}

// Count returns how many checks have the outcome.
func (r Report) Count(outcome Outcome) int {
	return len(slices.DeleteFunc(slices.Clone(r.Checks), func(c Check) bool { return c.Outcome != outcome }))
}

// uncheckedError is the reason why a check could not run.
type uncheckedError string

func (e uncheckedError) Error() string { return string(e) }

// newCheck returns a check that passed if err is nil, could not run if it is an [uncheckedError], and failed
// otherwise.
func newCheck(name, claim string, err error) Check {
	if err == nil {
		return Check{Name: name, Claim: claim, Outcome: OK}
	}
	check := Check{Name: name, Claim: claim, Outcome: Failed, Reason: strings.TrimSpace(err.Error())}
	if _, unchecked := errors.AsType[uncheckedError](err); unchecked {
		check.Outcome = Unchecked
	}
	return check
}

// Run makes every check, and removes what it made.
func Run(ctx context.Context, host workspace.Host) (report Report, err error) {
	dir, err := os.MkdirTemp("", "mcpm-self-test-")
	if err != nil {
		return Report{}, remedy.With(fmt.Errorf("cannot make a folder for the self-test: %w", err),
			"Set TMPDIR, or TMP on Windows, to a folder that you can write to")
	}
	defer func() { err = errors.Join(err, disk.RemoveTree(dir)) }()
	resolved, err := disk.Resolve(dir)
	if err != nil {
		return Report{}, err
	}
	s := scratch{dir: resolved, host: host}
	support := confine.Probe()
	return Report{
		FormatVersion: change.FormatVersion, System: runtime.GOOS + "/" + runtime.GOARCH, Sandbox: support,
		Checks: slices.Concat(s.checkStores(ctx), s.checkGuard(ctx), s.checkSandbox(ctx, support)),
	}, ctx.Err()
}
