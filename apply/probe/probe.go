// Package probe asks a server what it would tell a model.
//
// It is a client of its own, and small, because a pin covers whole definitions
// and an SDK drops the fields that it does not know.
package probe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcpm/plan/resource"

	"golang.org/x/sync/errgroup"

	"mcpm/guard/grants"
	"mcpm/guard/launch"
	"mcpm/guard/pins"
	"mcpm/guard/remote/oauth"
	"mcpm/spec/lock"
)

// Subject is a server to be captured. Its tree is installed.
type Subject struct {
	// Site has the desired record.
	Site grants.Site
	// Top is the repository around the stack.
	Top    string
	Name   string
	Recipe resource.CaptureSpec
	// Real gives the server its own secrets and grants, in place of stand-ins and a strict sandbox.
	Real bool
}

// Result is a capture, and for one that failed the last that the server or mcpm said about it.
type Result struct {
	lock.Captured
	Output []string
}

// Untried returns the result for a server that this machine cannot ask.
func Untried(recipe resource.CaptureSpec, reason string, cause error) Result {
	result := Result{
		Captured: lock.Captured{
			Capture: lock.Capture{
				State: lock.Untried, Inputs: recipe.Inputs, Reason: reason, Issuer: recipe.Server.Tools.Issuer,
			},
		},
	}
	if cause != nil {
		result.Output = strings.Split(cause.Error(), "\n")
	}
	return result
}

// Capture asks a server twice, as if on two machines. What differs, or names
// something of this machine, cannot be pinned for a team.
func Capture(ctx context.Context, subject Subject) Result {
	result := subject.capture(ctx)
	if subject.Recipe.Server.Remote == nil {
		return result
	}
	// A URL that is down or wants a sign-in today may well answer tomorrow.
	if result.State == lock.Unlisted {
		result.State, result.Reason = lock.Untried, "it could not be reached, or refused to list them"
	}
	discovery, err := subject.discover(ctx)
	result.Issuer = discovery.Issuer
	if err != nil {
		result.Issuer = subject.Recipe.Server.Tools.Issuer
	}
	if result.Digest == "" && discovery.Required {
		result.Reason = lock.WantsCredentials
	}
	return result
}

func (s Subject) discover(ctx context.Context) (oauth.Discovery, error) {
	ctx, stop := context.WithTimeout(ctx, answerTimeout)
	defer stop()
	s.Real = false
	stage, err := s.stage(0)
	if err != nil {
		return oauth.Discovery{}, err
	}
	process, err := launch.Rehearse(ctx, stage.TrialRun)
	if err != nil {
		return oauth.Discovery{}, err
	}
	signIn, _ := process.SignIn()
	return oauth.Discover(ctx, signIn)
}

func (s Subject) capture(ctx context.Context) Result {
	first, err := s.twice(ctx, Handshake)
	if failure, asked := errors.AsType[*Failure](err); asked {
		return Result{
			Captured: lock.Captured{
				Capture: lock.Capture{State: lock.Unlisted, Inputs: s.Recipe.Inputs, Reason: failure.Reason},
			},
			Output: failure.Output,
		}
	}
	if err != nil {
		return Untried(s.Recipe, "it could not be started", err)
	}
	var second agreement
	if first.alsoStateless {
		second, _ = s.twice(ctx, Stateless) // The hint was no promise.
	}
	catalog := pins.NewCatalog(slices.Concat(first.stable, second.stable), slices.Concat(first.varying, second.varying))
	captured := lock.Captured{Capture: lock.Capture{State: lock.Listed, Inputs: s.Recipe.Inputs}}
	if catalog.Indentation() <= pins.MaxCatalogSize {
		captured.Tools = catalog.Bytes()
	}
	if captured.Tools == nil || len(captured.Tools) > pins.MaxCatalogSize {
		captured.State, captured.Reason = lock.Unlisted, fmt.Sprintf("its definitions are over %d MiB",
			pins.MaxCatalogSize>>20)
		return Result{Captured: lock.Captured{Capture: captured.Capture}}
	}
	captured.Digest = lock.FileDigest(captured.Tools)
	if s.Real && s.Recipe.Server.Remote == nil {
		captured.State = lock.Probed
	}
	if len(catalog.Varying) > 0 {
		captured.Reason = "some of its definitions differ between machines"
	}
	return Result{Captured: captured}
}

// agreement is what two listings have in common.
type agreement struct {
	stable        []pins.Definition
	varying       []pins.Key
	alsoStateless bool
}

func (s Subject) twice(ctx context.Context, era Era) (agreement, error) {
	var listings [2]Listing
	var private [2][]pins.Key
	var group errgroup.Group
	// With its real grants, a server may lock a file or a port.
	if s.Real && s.Recipe.Server.Remote == nil {
		group.SetLimit(1)
	}
	for round := range listings {
		group.Go(func() (err error) {
			listings[round], private[round], err = s.once(ctx, era, round)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return agreement{}, err
	}
	agreed := agreement{
		stable: listings[0].Definitions, varying: slices.Concat(private[:]...), alsoStateless: listings[0].AlsoStateless,
	}
	rounds := map[pins.Definition]int{}
	for round, listing := range listings {
		for _, definition := range listing.Definitions {
			rounds[definition] |= 1 << round
		}
	}
	for definition, seen := range rounds {
		if seen != 0b11 {
			agreed.varying = append(agreed.varying, definition.Key)
		}
	}
	return agreed, nil
}

// once also names the definitions that hold a secret or a path of this machine.
func (s Subject) once(ctx context.Context, era Era, round int) (listing Listing, private []pins.Key, err error) {
	stage, err := s.stage(round)
	if err != nil {
		return Listing{}, nil, err
	}
	defer stage.strike()
	process, err := launch.Rehearse(ctx, stage.TrialRun)
	if err != nil {
		return Listing{}, nil, err
	}
	defer process.Close()
	listing, err = List(ctx, process.Run, era)
	if failure, ok := errors.AsType[*Failure](err); ok {
		failure.Redact(process)
	}
	// A name is kept even of what varies, so one that holds a secret is not kept at all.
	listing.Definitions = slices.DeleteFunc(listing.Definitions, func(d pins.Definition) bool {
		return process.Reveals(d.Name)
	})
	for _, definition := range listing.Definitions {
		if process.Reveals(definition.JSON) ||
			slices.ContainsFunc(stage.local, func(path string) bool { return strings.Contains(definition.JSON, path) }) {
			private = append(private, definition.Key)
		}
	}
	return listing, private, err
}

// Redact takes the server's secrets out of its output.
func (f *Failure) Redact(process launch.Process) {
	if len(f.Output) > 0 {
		f.Output = strings.Split(process.Redact(strings.Join(f.Output, "\n")), "\n")
	}
}
