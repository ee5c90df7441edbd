package apply

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"mcpm/apply/probe"
	"mcpm/guard/confine"
	"mcpm/guard/grants"
	"mcpm/plan"
	"mcpm/plan/pinning"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
)

// capturers bounds how many servers are asked at once. Each runs twice, against a clock.
const capturers = 2

// Captured is what servers said when they were asked for their tools.
type Captured struct {
	pinning.Captures
	// output is the last that was said of each that failed.
	output map[string][]string
}

// explain gives each failed capture a finding with its cause, which the lock does not keep.
func (c Captured) explain(findings []finding.Finding) []finding.Finding {
	for _, name := range slices.Sorted(maps.Keys(c.Captures)) {
		address, capture := addr.Server(name), c.Captures[name]
		switch at := slices.IndexFunc(findings, func(f finding.Finding) bool {
			return f.Address == address && (f.Rule == finding.FirstUse || f.Rule == finding.ToolsUnchecked)
		}); {
		case capture.Digest != "":
		case at >= 0:
			findings[at].Output = c.output[name]
		default:
			findings = append(findings, finding.Finding{
				Rule: finding.ToolsUnchecked, Severity: finding.Info, Address: address, Output: c.output[name],
				Message: fmt.Sprintf("%s could not be asked for its tools: %s", address, capture.Reason),
				Remedy: fmt.Sprintf(
					`No review sees what it tells a model. "mcpm lock --probe %s" asks it with its real secrets and grants.`,
					address),
			})
		}
	}
	finding.Sort(findings)
	return findings
}

// Capture installs the named servers and asks them for their tools. Those in
// trusted get their own secrets and grants. Only bytes other than the pinned ones make it fail.
func Capture(
	ctx context.Context, workspace *plan.Workspace, desired plan.Desired, names []string,
	trusted func(server string) bool,
) (Captured, error) {
	applied, err := workspace.Checkout.Record()
	if err != nil {
		return Captured{}, err
	}
	results := make([]probe.Result, len(names))
	group, asking := errgroup.WithContext(ctx)
	group.SetLimit(capturers)
	for i, name := range names {
		group.Go(func() (err error) {
			results[i], err = capture(asking, workspace, desired, name, applied.Servers[name], trusted(name))
			return err
		})
	}
	if err := errors.Join(group.Wait(), ctx.Err()); err != nil {
		return Captured{}, err
	}
	captured := Captured{Captures: pinning.Captures{}, output: map[string][]string{}}
	for i, name := range names {
		captured.Captures[name], captured.output[name] = results[i].Captured, results[i].Output
	}
	return captured, nil
}

func capture(
	ctx context.Context, workspace *plan.Workspace, desired plan.Desired, name string, applied state.Server,
	trusted bool,
) (probe.Result, error) {
	recipe := desired.Recipes[name]
	// A client secret goes to no issuer but the one that is known for the URL.
	recipe.Server.Tools = desired.Captures[name].Capture
	if recipe.Server.Tools.Issuer == "" && applied.Remote != nil && recipe.Server.Remote != nil &&
		applied.Remote.URL == recipe.Server.Remote.URL {
		recipe.Server.Tools.Issuer = applied.Tools.Issuer
	}
	switch server := recipe.Server; {
	case server.Remote != nil && workspace.Offline:
		return probe.Untried(recipe, "mcpm was offline", nil), nil
	case server.Remote == nil && !trusted && confine.Probe().Level == confine.None:
		return probe.Untried(recipe, "the machine had no sandbox to ask it in", nil), nil
	case server.NeedsTree():
		record := desired.Record
		record.Servers = map[string]state.Server{name: server}
		err := installTree(ctx, workspace,
			plan.Install{Server: name, Tree: server.Package.Tree, Pinned: desired.Pins[name]}, record)
		if _, refused := errors.AsType[*finding.RefusalError](err); refused {
			return probe.Result{}, err
		} else if err != nil {
			return probe.Untried(recipe, "it could not be installed", errors.Unwrap(err)), nil
		}
	}
	_, done := workspace.Track("listing the tools of " + addr.Server(name).String())
	defer done()
	site := grants.Site{Machine: workspace.Machine, Home: workspace.Home, Root: workspace.Root(), Record: desired.Record}
	return probe.Capture(ctx, probe.Subject{
		Site: site, Top: workspace.Repo.Top, Name: name, Recipe: recipe, Real: trusted,
	}), nil
}

// Complete installs what a plan needs and asks its servers for their tools, and returns the plan as it then is.
func (s *Session) Complete(ctx context.Context, planned plan.Plan) (plan.Plan, error) {
	if len(planned.Uncaptured) == 0 {
		return planned, nil
	}
	if err := s.install(ctx, planned.Installs, planned.Record); err != nil {
		return plan.Plan{}, err
	}
	// The user has just approved where a URL's credentials go.
	captured, err := Capture(ctx, s.workspace, planned.Desired, planned.Uncaptured, func(server string) bool {
		return planned.Record.Servers[server].Remote != nil
	})
	if err != nil {
		return plan.Plan{}, err
	}
	planned, err = planned.WithCaptures(captured.Captures)
	planned.Findings = captured.explain(planned.Findings)
	return planned, err
}

// Lock pins the servers, asks them for their tools, and writes the lock unless the policy stops that.
func (s *Session) Lock(ctx context.Context, options plan.LockOptions) (plan.Relock, error) {
	relock, err := s.workspace.PlanLock(ctx, options)
	if err != nil || relock.Stopped() {
		return relock, err
	}
	applied, err := s.workspace.Checkout.Record()
	if err != nil {
		return plan.Relock{}, err
	}
	captured, err := Capture(ctx, s.workspace, relock.Desired, relock.Uncaptured, func(server string) bool {
		return slices.Contains(options.Probe, addr.Server(server)) || applied.Reaches(server, relock.Desired.Record)
	})
	if err != nil {
		return plan.Relock{}, err
	}
	for _, name := range relock.Uncaptured {
		// What was reviewed is not thrown away for a server that is down.
		switch old, now := relock.Desired.Captures[name], captured.Captures[name]; {
		case now.Digest != "":
		case old.Digest != "" && now.Issuer != old.Issuer: // Nobody can sign in there until the lock has it.
			old.Issuer = now.Issuer
			captured.Captures[name] = old
		case old.Digest != "" || slices.Contains(options.Probe, addr.Server(name)) && now.Issuer == old.Issuer:
			return plan.Relock{}, remedy.With(fmt.Errorf("cannot list the tools of %s: %s", addr.Server(name), now.Reason),
				"%sThe lock was not changed", quote(captured.output[name]))
		}
	}
	relock, err = relock.WithCaptures(captured.Captures)
	if err != nil || relock.Stopped() {
		return relock, err
	}
	relock.Findings = captured.explain(relock.Findings)
	writes, err := lockWrites(relock.Writes)
	if err != nil {
		return plan.Relock{}, err
	}
	return relock, s.transact(ctx, writes, nil)
}

// Verify proves the lock again, and asks each URL for its tools; with local, each other server too.
func Verify(
	ctx context.Context, workspace *plan.Workspace, vars map[string]string, local bool,
) (plan.Verification, error) {
	verification, err := workspace.Verify(ctx, vars)
	if err != nil {
		return plan.Verification{}, err
	}
	applied, err := workspace.Checkout.Record()
	if err != nil {
		return plan.Verification{}, err
	}
	desired := verification.Desired
	captured, err := Capture(ctx, workspace, desired, verification.ToRecapture(local), func(server string) bool {
		return applied.Reaches(server, desired.Record)
	})
	if err != nil {
		return plan.Verification{}, err
	}
	verification, err = verification.WithCaptures(captured.Captures)
	verification.Findings = captured.explain(verification.Findings)
	return verification, err
}

func quote(lines []string) (quoted string) {
	for _, line := range lines {
		quoted += "| " + line + "\n"
	}
	return quoted
}

// keepCatalogs files the reviewed definitions by their digest, where nothing sees them until a record names them.
func (s *Session) keepCatalogs(catalogs []lock.Captured) error {
	for _, captured := range catalogs {
		path := s.workspace.Home.ToolsPath(captured.Capture)
		if _, err := s.workspace.Home.Tools(captured.Capture); err == nil {
			continue
		}
		if err := disk.Write(path, captured.Tools, disk.Private); err != nil {
			return remedy.With(writeError(path, err), "Nothing was changed")
		}
	}
	return nil
}
