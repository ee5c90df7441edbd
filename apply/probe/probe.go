// Package probe starts a server and lists its instructions, tools and prompts.
//
// The package has its own small MCP client, because a pin covers whole definitions and an SDK drops unknown fields.
package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"mcpm/guard/grants"
	"mcpm/guard/launch"
	"mcpm/guard/pins"
	"mcpm/guard/remote/oauth"
	"mcpm/plan/resource"
	"mcpm/spec/lock"
)

// Subject is a server whose definitions are to be captured. Its package, if it has one, must be installed.
type Subject struct {
	// Site describes this machine and checkout. Its record is the desired one, not the applied one.
	Site grants.Site
	// RepoRoot is the root of the repository that contains the stack.
	RepoRoot string
	Name     string
	Spec     resource.CaptureSpec
	// WithRealSecrets gives the server its real secrets and grants, instead of placeholders and a strict sandbox.
	WithRealSecrets bool

	// attempt says how the placeholders are chosen.
	attempt attempt
	// complaint is the server's output in the first attempt, if that failed.
	complaint string
	// secretFiles lists the files of brokered secrets, which the server must not get even if its settings name them.
	secretFiles []string
}

// Result is the outcome of a capture. After a failure, Output holds the server's last lines or mcpm's error.
type Result struct {
	lock.Captured
	Output []string
	// Failure is set if the server started but did not list its tools.
	Failure *Failure
}

// UntriedResult returns the result for a server that cannot be started on this machine.
func UntriedResult(spec resource.CaptureSpec, reason string, cause error) Result {
	capture := lock.Capture{State: lock.Untried, Inputs: spec.Inputs, Reason: reason, Issuer: spec.Server.Tools.Issuer}
	result := Result{Captured: lock.Captured{Capture: capture}}
	if cause != nil {
		result.Output = strings.Split(cause.Error(), "\n")
	}
	return result
}

// Capture lists a server's definitions twice, on two simulated machines. A definition that differs between the
// runs, or mentions this machine, cannot be pinned for a team.
func Capture(ctx context.Context, subject Subject) Result {
	result := subject.capture(ctx)
	if subject.Spec.Server.Remote == nil {
		return result
	}
	// A URL that is down or requires a sign-in may answer later, so the failure is not recorded as final.
	if result.State == lock.Unlisted {
		result.State, result.Reason = lock.Untried, "it could not be reached, or refused to list them"
	}
	discovery, err := subject.discover(ctx)
	result.Issuer = discovery.Issuer
	if err != nil {
		result.Issuer = subject.Spec.Server.Tools.Issuer
	}
	if result.Digest == "" && discovery.Required {
		result.Reason = lock.WantsCredentials
	}
	return result
}

// discover asks a remote server how to sign in to it, without any secret.
func (s Subject) discover(ctx context.Context) (oauth.Discovery, error) {
	ctx, stop := context.WithTimeout(ctx, answerTimeout)
	defer stop()
	s.WithRealSecrets = false
	env, err := s.newEnvironment(0)
	if err != nil {
		return oauth.Discovery{}, err
	}
	process, err := launch.PrepareFromRecord(ctx, env.Options)
	if err != nil {
		return oauth.Discovery{}, err
	}
	signIn, _ := process.SignIn()
	return oauth.Discover(ctx, signIn)
}

// capture lists the definitions in each revision of MCP that the server supports, and builds the result for the lock.
func (s Subject) capture(ctx context.Context) Result {
	s, viaHandshake, err := s.tryAttempts(ctx)
	if failure, started := errors.AsType[*Failure](err); started {
		capture := lock.Capture{State: lock.Unlisted, Inputs: s.Spec.Inputs, Reason: failure.Reason}
		return Result{Captured: lock.Captured{Capture: capture}, Output: failure.Output, Failure: failure}
	}
	if err != nil {
		return UntriedResult(s.Spec, "it could not be started", err)
	}
	var viaStateless comparedRuns
	if viaHandshake.alsoStateless {
		viaStateless, _ = s.listTwice(ctx, Stateless) // The server may not be stateless after all.
	}
	catalog := pins.NewCatalogOfTemplates(slices.Concat(viaHandshake.stable, viaStateless.stable),
		slices.Concat(viaHandshake.varying, viaStateless.varying))
	captured := lock.Captured{Capture: lock.Capture{State: lock.Listed, Inputs: s.Spec.Inputs}}
	if catalog.Indentation() <= pins.MaxCatalogSize {
		captured.Tools = catalog.Bytes()
	}
	if captured.Tools == nil || len(captured.Tools) > pins.MaxCatalogSize {
		captured.State, captured.Reason = lock.Unlisted, fmt.Sprintf("its definitions are over %d MiB",
			pins.MaxCatalogSize>>20)
		return Result{Captured: lock.Captured{Capture: captured.Capture}}
	}
	captured.Digest = lock.FileDigest(captured.Tools)
	if s.WithRealSecrets && s.Spec.Server.Remote == nil {
		captured.State = lock.Probed
	}
	if len(catalog.Varying) > 0 {
		captured.Reason = "some of its definitions differ between machines"
	}
	return Result{Captured: captured}
}

// tryAttempts lists the server's definitions. If the server fails, it tries again with other placeholders and more
// files. It returns the subject with the attempt that succeeded. If none does, it returns the error of the most
// complete attempt that it made.
func (s Subject) tryAttempts(ctx context.Context) (Subject, comparedRuns, error) {
	s.attempt = withShapedSecrets
	listed, err := s.listTwice(ctx, Handshake)
	failure, failed := errors.AsType[*Failure](err)
	// A server that timed out gets no further attempt, because each would wait for the whole timeout too.
	if !failed || failure.TimedOut || s.WithRealSecrets || s.Spec.Server.Remote != nil {
		return s, listed, err
	}
	s.complaint = strings.Join(failure.Log, "\n")
	attempts := []attempt{withProjectFiles}
	if server := s.Spec.Server; len(server.SecretNames())+len(server.PassEnv)+len(s.Spec.DummyVariables) > 0 {
		attempts = append(attempts, withPlainSecrets)
	}
	var failures []error
	for _, next := range attempts {
		s.attempt = next
		// One start is enough to rule an attempt out.
		if _, _, err := s.listOnce(ctx, Handshake, 0); err != nil {
			failures = append(failures, err)
			continue
		}
		listed, err = s.listTwice(ctx, Handshake)
		return s, listed, err
	}
	return s, comparedRuns{}, failures[0]
}

// comparedRuns is the result of comparing two runs of a server. stable holds the definitions of the first run, and
// varying names those that differ between machines.
type comparedRuns struct {
	stable  []pins.Definition
	varying []pins.Key
	// alsoStateless is true if the server seems to support MCP's stateless revision too, which has no handshake.
	alsoStateless bool
}

// listTwice starts the server on two simulated machines, and compares the definitions that it lists.
func (s Subject) listTwice(ctx context.Context, mode SessionMode) (comparedRuns, error) {
	var results [2]ListResult
	var machineSpecific [2][]pins.Key
	var failures [2]error
	var group errgroup.Group
	// A server that runs with its real permissions may lock a file or a port, so its rounds run one after the other.
	if s.WithRealSecrets && s.Spec.Server.Remote == nil {
		group.SetLimit(1)
	}
	for round := range results {
		group.Go(func() error {
			results[round], machineSpecific[round], failures[round] = s.listOnce(ctx, mode, round)
			return nil
		})
	}
	_ = group.Wait() // Errors are collected in failures, so that the same one is reported every time.
	if err := cmp.Or(failures[:]...); err != nil {
		return comparedRuns{}, err
	}
	dropVaryingCode(results[0], results[1])
	compared := comparedRuns{
		stable: results[0].Definitions, varying: slices.Concat(machineSpecific[:]...),
		alsoStateless: results[0].AlsoStateless,
	}
	const bothRounds = 0b11
	rounds := map[pins.Definition]int{} // Each value has a bit for each round that listed the definition.
	for round, result := range results {
		for _, definition := range result.Definitions {
			rounds[definition] |= 1 << round
		}
	}
	for definition, roundMask := range rounds {
		if roundMask != bothRounds {
			compared.varying = append(compared.varying, definition.Key)
		}
	}
	return compared, nil
}

// listOnce starts the server and lists its definitions as templates, in which references replace this machine's paths.
// It also returns the keys of the definitions that contain a secret, or a path of this machine that no reference stands
// for.
func (s Subject) listOnce(
	ctx context.Context, mode SessionMode, round int,
) (result ListResult, machineSpecific []pins.Key, err error) {
	env, err := s.newEnvironment(round)
	if err != nil {
		return ListResult{}, nil, err
	}
	defer env.cleanup()
	process, err := launch.PrepareFromRecord(ctx, env.Options)
	if err != nil {
		return ListResult{}, nil, err
	}
	defer process.Close()
	env.paths[pins.PackageRef] = []string{process.PackageDir()}
	monitor := &watcher{waitsForSlowStart: s.Spec.Server.Remote == nil}
	process.WatchRefusals(monitor.addRefusal)
	result, err = list(ctx, process.Run, mode, monitor)
	if failure, ok := errors.AsType[*Failure](err); ok {
		failure.Redact(process)
	}
	// Drop a definition whose name contains a secret, because the lock records even the names of varying definitions.
	result.Definitions = slices.DeleteFunc(result.Definitions, func(d pins.Definition) bool {
		return process.Reveals(d.Name)
	})
	for i, definition := range result.Definitions {
		contents, isPage := result.pageContents[definition.Key]
		if isPage && (process.Reveals(contents) || s.mentionsMachine(env, contents)) {
			definition = definition.WithoutCode()
		}
		template, isPortable := s.template(env, definition)
		if !isPortable || process.Reveals(definition.JSON) {
			machineSpecific = append(machineSpecific, definition.Key)
		}
		result.Definitions[i] = template
	}
	return result, machineSpecific, err
}

// Redact removes the server's secrets from its output.
func (f *Failure) Redact(process launch.Process) {
	for _, lines := range []*[]string{&f.Output, &f.Log, &f.RefusedHosts} {
		if len(*lines) > 0 {
			*lines = strings.Split(process.Redact(strings.Join(*lines, "\n")), "\n")
		}
	}
}
