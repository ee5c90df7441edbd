// Package apply holds the workflows that change a machine: apply, destroy, rollback, repair and lock.
//
// Each workflow makes a plan, shows it, asks the user, installs and captures what the plan needs, and commits the
// result through package txn. It reaches the user only through a [Console].
package apply

import (
	"context"
	"errors"
	"fmt"
	"os"

	"mcpm/apply/txn"
	"mcpm/plan/change"
	"mcpm/plan/workspace"
	"mcpm/providers/disk"
	"mcpm/spec/addr"
)

// A Console shows a workflow's progress to the user, and asks the user's consent.
type Console interface {
	ShowPlan(change.Report)
	// ShowTools shows the tools that were captured after the plan was shown.
	ShowTools(change.Report)
	// Confirm asks a question, and returns an error unless the answer is yes.
	Confirm(ctx context.Context, question string) error
	// Offer asks a question to which no is an ordinary answer.
	Offer(ctx context.Context, question string) (agreed bool, err error)
	// AskSecret returns the value that the user types, or "" if the user skips it or cannot be asked.
	AskSecret(ctx context.Context, secret addr.Address, description string) (string, error)
	// ShowWaiting says that another mcpm process, described by holder, has the apply lock.
	ShowWaiting(holder string)
	// ShowRecovered says that an interrupted run has been undone.
	ShowRecovered()
}

// Options control how a workflow interacts with the user.
type Options struct {
	Console Console
	// AutoApprove skips every question.
	AutoApprove bool
	// Quiet shows a plan only if the user must confirm it. It is set when a program reads the output.
	Quiet bool
	// Exporter reports each change to the fleet's collector, if the machine has opted in.
	Exporter Exporter
}

// A Session holds the lock that lets one process at a time change this machine.
type Session struct {
	Options
	*txn.Writer
	ws     *workspace.Workspace
	unlock func()
	// approved holds each set of changes that the user has confirmed.
	approved [][]change.Change
	// isPreapproved is true if the command itself says what changes, as "mcpm enable" does. Its plan is then neither
	// shown nor confirmed.
	isPreapproved bool
	// askedSecrets names the secrets that the user has been asked for.
	askedSecrets []string
}

// Begin waits for the apply lock. A plan must be made after Begin returns, so that it sees the changes of the
// process that held the lock before.
func Begin(ctx context.Context, ws *workspace.Workspace, options Options) (*Session, error) {
	s := &Session{Options: options, Writer: txn.NewWriter(ws.Checkout, ws.Machine), ws: ws}
	_, err := s.lock(ctx)
	return s, err
}

// lock takes the apply lock, and reports whether this process was also the last one to hold it.
func (s *Session) lock(ctx context.Context) (wasLastHolder bool, err error) {
	path := s.ws.Home.ApplyLockPath()
	holderPath := path + ".holder"
	lastHolder := func() string {
		holder, _ := os.ReadFile(holderPath) // The file does not exist before the first apply.
		return string(holder)
	}
	unlock, err := disk.Lock(ctx, path, func() { s.Console.ShowWaiting(lastHolder()) })
	if err != nil {
		return false, err
	}
	holder := fmt.Sprintf("process %d in %s", os.Getpid(), s.ws.Root())
	wasLastHolder = lastHolder() == holder
	if err := os.WriteFile(holderPath, []byte(holder), disk.Private.File); err != nil {
		unlock()
		return false, err
	}
	s.unlock = unlock
	return wasLastHolder, nil
}

// End releases the apply lock.
func (s *Session) End() {
	if s.unlock != nil {
		s.unlock()
		s.unlock = nil
	}
}

// errPlanOutdated means that another process took the apply lock while the user was being asked, so the plan must
// be made again.
var errPlanOutdated = errors.New("another mcpm has run in the meantime")

// whileUnlocked releases the apply lock while ask waits for the user, so that an unanswered question blocks no other
// process.
func (s *Session) whileUnlocked(ctx context.Context, ask func() error) error {
	s.End()
	if err := ask(); err != nil {
		return err
	}
	wasLastHolder, err := s.lock(ctx)
	if err == nil && !wasLastHolder {
		return errPlanOutdated
	}
	return err
}

// UndoInterrupted undoes any transaction that did not finish, and tells the user.
func (s *Session) UndoInterrupted(ctx context.Context) (txn.Recovered, error) {
	recovered, err := s.Recover(ctx)
	if err == nil && recovered != txn.RecoveredNothing {
		s.Console.ShowRecovered()
	}
	return recovered, err
}
