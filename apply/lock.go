package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcpm/apply/capture"
	"mcpm/plan"
	"mcpm/plan/audit/verify"
	"mcpm/plan/pinning"
	"mcpm/plan/resource"
	"mcpm/plan/workspace"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
)

// Lock pins the stack, asks its servers for their tools, and writes the lock unless the policy stops that. A server
// that cannot be locked is among the plan's failures, and does not stop the others.
func (s *Session) Lock(ctx context.Context, options resource.LockOptions) (plan.LockPlan, error) {
	if _, err := s.UndoInterrupted(ctx); err != nil {
		return plan.LockPlan{}, err
	}
	planned, err := plan.NewLock(ctx, s.ws, options)
	if err != nil || planned.BlocksWrite() {
		return planned, err
	}
	var probed []string
	for _, address := range options.Probe {
		probed = append(probed, address.Name())
	}
	captured, err := capture.Tools(ctx, s.ws, planned.Desired, planned.Uncaptured, probed)
	if err != nil {
		return plan.LockPlan{}, err
	}
	failures := s.keepReviewedTools(captured, planned, probed)
	planned, err = planned.WithCaptures(ctx, captured.Captures, failures)
	if err != nil || planned.BlocksWrite() {
		return planned, err
	}
	planned.Findings = captured.AddCauses(planned.Findings)
	return planned, s.CommitLock(ctx, planned.Writes)
}

// keepReviewedTools prevents a failed capture from replacing the reviewed tools in the lock. It returns the servers
// that cannot be locked, and removes them from captured. probed names the servers that were given to --probe.
func (s *Session) keepReviewedTools(captured capture.Result, planned plan.LockPlan, probed []string) pinning.Failures {
	failures := pinning.Failures{}
	for name, fresh := range captured.Captures {
		// current is the lock's capture if it still fits the server's pin and settings. locked is the lock's capture
		// whether or not it does.
		current, locked := planned.Desired.Captures[name], planned.Locked().Captures[name]
		installErr := captured.NotInstalled[name]
		_, refused := errors.AsType[*finding.RefusalError](installErr)
		switch {
		case fresh.Digest != "": // The capture succeeded.
		case refused:
			failures[name] = installErr
		case planned.Desired.CaptureSpecs[name].Optional && !slices.Contains(probed, name):
			// A server may be switched off because it does not work.
			delete(captured.Captures, name)
		case installErr != nil && !s.ws.Offline:
			failures[name] = fmt.Errorf("cannot install %s: %w", addr.Server(name), errors.Unwrap(installErr))
		case current.Digest != "" && fresh.Issuer != current.Issuer:
			// Nobody can sign in with a new OAuth issuer until the lock records it, so only the issuer is updated.
			current.Issuer = fresh.Issuer
			captured.Captures[name] = current
		case current.Digest != "" || slices.Contains(probed, name) && fresh.Issuer == current.Issuer:
			failures[name] = notListedError(captured, name, "Its entry in the lock was not changed.")
		case locked.Tools != nil && fresh.State == lock.Unlisted:
			failures[name] = notListedError(captured, name, "The lock keeps its earlier pin and tools, so repeat any "+
				"--upgrade. To lock it without its tools, delete "+lock.FilePath(name, lock.ToolsName)+" first.")
		}
		if failures[name] != nil {
			delete(captured.Captures, name)
		}
	}
	return failures
}

// notListedError says why a server did not list its tools, with the last lines that it wrote.
func notListedError(captured capture.Result, name, consequence string) error {
	lines := append([]string{captured.Captures[name].Reason}, captured.Output[name]...)
	return remedy.With(fmt.Errorf("cannot list the tools of %s: %s", addr.Server(name), strings.Join(lines, "\n| ")),
		"%s", strings.TrimSpace(captured.Advice[name]+"\n"+consequence))
}

// Verify checks the lock again, and asks each remote server for its tools. With includeLocal, it asks the local
// servers too. It changes nothing that is applied, and so needs no session.
func Verify(
	ctx context.Context, ws *workspace.Workspace, vars map[string]string, includeLocal bool,
) (verify.Report, error) {
	report, err := verify.CheckLock(ctx, ws, vars)
	if err != nil {
		return verify.Report{}, err
	}
	captured, err := capture.Tools(ctx, ws, report.Desired, report.ServersToAsk(includeLocal), nil)
	if err := cmp.Or(err, captured.DigestError()); err != nil {
		return verify.Report{}, err
	}
	report, err = report.WithCaptures(captured.Captures)
	report.Findings = captured.AddCauses(report.Findings)
	return report, err
}
