// Package capture installs servers into the store, and asks them for their tools.
//
// It is the first step that runs third-party code, so it comes after the policy check and the user's approval.
package capture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"mcpm/apply/probe"
	"mcpm/guard/confine"
	"mcpm/guard/grants"
	"mcpm/plan/change"
	"mcpm/plan/pinning"
	"mcpm/plan/resource"
	"mcpm/plan/workspace"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
	"mcpm/spec/sorted"
)

// maxParallelCaptures is low because each capture starts its server twice, and a slow start would time out.
const maxParallelCaptures = 2

// Result holds the servers' answers to a request for their tools.
type Result struct {
	pinning.Captures
	// Output holds the last lines of output of each server that failed.
	Output map[string][]string
	// Advice names the cause and the remedy for each local server that started but did not list its tools.
	Advice map[string]string
	// NotInstalled holds the error of each server that could not be installed.
	NotInstalled pinning.Failures
}

// DigestError returns the errors of the servers whose downloads do not match their pinned digests, or nil.
func (r Result) DigestError() error {
	refusals := maps.Clone(r.NotInstalled)
	maps.DeleteFunc(refusals, func(_ string, err error) bool {
		_, refused := errors.AsType[*finding.RefusalError](err)
		return !refused
	})
	return refusals.Err()
}

// AddCauses returns the findings with the output of each server whose capture failed. The lock does not store that
// output.
func (r Result) AddCauses(findings []finding.Finding) []finding.Finding {
	for _, name := range sorted.Keys(r.Captures) {
		address, capture := addr.Server(name), r.Captures[name]
		if capture.Digest != "" {
			continue
		}
		index := slices.IndexFunc(findings, func(f finding.Finding) bool {
			return f.Address == address && (f.Rule == finding.FirstUse || f.Rule == finding.ToolsUnchecked)
		})
		if index >= 0 {
			findings[index].Output, findings[index].Remedy = r.Output[name], cmp.Or(r.Advice[name], findings[index].Remedy)
			continue
		}
		findings = append(findings, finding.Finding{
			Rule: finding.ToolsUnchecked, Severity: finding.Info, Address: address, Output: r.Output[name],
			Message: fmt.Sprintf("%s could not be asked for its tools: %s", address, capture.Reason),
			Remedy: "No review sees what it tells a model. " + cmp.Or(r.Advice[name],
				fmt.Sprintf(`"mcpm lock --probe %s" starts the server with its real secrets and grants.`, address)),
		})
	}
	finding.Sort(findings)
	return findings
}

// Tools installs the named servers and asks them for their tools. A server that cannot be installed or does not
// answer is recorded in the result. The caller must check [Result.DigestError].
//
// A server gets its real secrets and grants only if it is in trusted, or if it is a remote server that was already
// applied with the same URL and secrets.
func Tools(
	ctx context.Context, ws *workspace.Workspace, desired resource.Desired, names, trusted []string,
) (Result, error) {
	applied, err := ws.Checkout.Record()
	if err != nil {
		return Result{}, err
	}
	isTrusted := func(name string) bool {
		return slices.Contains(trusted, name) || applied.HasSameRemote(name, desired.Record)
	}
	results := make([]probe.Result, len(names))
	installErrors := make([]error, len(names))
	var group errgroup.Group
	group.SetLimit(maxParallelCaptures)
	for i, name := range names {
		group.Go(func() error {
			results[i], installErrors[i] = askServer(ctx, ws, desired, name, applied.Servers[name], isTrusted(name))
			return nil
		})
	}
	if err := errors.Join(group.Wait(), ctx.Err()); err != nil {
		return Result{}, err
	}
	result := Result{
		Captures: pinning.Captures{}, Output: map[string][]string{}, Advice: map[string]string{},
		NotInstalled: pinning.Failures{},
	}
	for i, name := range names {
		result.Captures[name], result.Output[name] = results[i].Captured, results[i].Output
		if installErrors[i] != nil {
			result.NotInstalled[name] = installErrors[i]
		}
		if server := desired.CaptureSpecs[name].Server; results[i].Failure != nil && server.Remote == nil {
			result.Advice[name] = failedStart{
				failure: results[i].Failure, address: addr.Server(name), server: server, trusted: isTrusted(name),
				scripted: scriptedPackages(ws, desired.Pins[name]), wantedNode: unmetNodeRange(ctx, ws.Home, server),
			}.advice()
		}
	}
	return result, nil
}

// scriptedPackages returns the packages in an npm server's tree that have an install script.
func scriptedPackages(ws *workspace.Workspace, pinned lock.Pinned) (names []string) {
	if !strings.HasPrefix(pinned.Pin.Source, "npm:") {
		return nil
	}
	packages, _ := ws.Sources.Packages(pinned) // The tree was just installed from these files.
	for _, pkg := range packages {
		if pkg.InstallScript {
			names = append(names, pkg.Name)
		}
	}
	return names
}

// askServer installs a server and asks it for its tools. The result is always valid. The error says why the server
// could not be installed.
func askServer(
	ctx context.Context, ws *workspace.Workspace, desired resource.Desired, name string, applied state.Server,
	trusted bool,
) (probe.Result, error) {
	spec := desired.CaptureSpecs[name]
	// An OAuth client secret may go only to the issuer that is already known for the URL.
	spec.Server.Tools = desired.Captures[name].Capture
	if spec.Server.Tools.Issuer == "" && applied.Remote != nil && spec.Server.Remote != nil &&
		applied.Remote.URL == spec.Server.Remote.URL {
		spec.Server.Tools.Issuer = applied.Tools.Issuer
	}
	switch server := spec.Server; {
	case server.Remote != nil && ws.Offline:
		return probe.UntriedResult(spec, "mcpm was offline", nil), nil
	case server.Remote == nil && !trusted && confine.Probe().Level == confine.None:
		return probe.UntriedResult(spec, "the machine had no sandbox to ask it in", nil), nil
	case server.NeedsTree():
		record := desired.Record
		record.Servers = map[string]state.Server{name: server}
		err := installTree(ctx, ws,
			change.Install{Server: name, Tree: server.Package.Tree, Pinned: desired.Pins[name]}, record)
		if err != nil {
			return probe.UntriedResult(spec, "it could not be installed", errors.Unwrap(err)), err
		}
	}
	_, done := ws.Track("listing the tools of " + addr.Server(name).String())
	defer done()
	site := grants.Site{Machine: ws.Machine, Home: ws.Home, Root: ws.Root(), Record: desired.Record}
	return probe.Capture(ctx, probe.Subject{
		Site: site, RepoRoot: ws.Repo.Top, Name: name, Spec: spec, WithRealSecrets: trusted,
	}), nil
}
