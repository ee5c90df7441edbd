package apply

import (
	"context"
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
	"mcpm/spec/remedy"
	"mcpm/spec/sorted"
)

// Lock pins the stack, asks its servers for their tools, and writes the lock unless the policy stops that.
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
	if err := keepReviewedTools(captured, planned.Desired.Captures, probed); err != nil {
		return plan.LockPlan{}, err
	}
	planned, err = planned.WithCaptures(ctx, captured.Captures)
	if err != nil || planned.BlocksWrite() {
		return planned, err
	}
	planned.Findings = captured.AddCauses(planned.Findings)
	return planned, s.CommitLock(ctx, planned.Writes)
}

// keepReviewedTools prevents a failed capture from replacing the reviewed tools in the lock.
func keepReviewedTools(captured capture.Result, locked pinning.Captures, probed []string) error {
	for _, name := range sorted.Keys(captured.Captures) {
		old, fresh := locked[name], captured.Captures[name]
		switch {
		case fresh.Digest != "":
		case old.Digest != "" && fresh.Issuer != old.Issuer:
			// Nobody can sign in with a new OAuth issuer until the lock records it, so only the issuer is updated.
			old.Issuer = fresh.Issuer
			captured.Captures[name] = old
		case old.Digest != "" || slices.Contains(probed, name) && fresh.Issuer == old.Issuer:
			lines := append([]string{fresh.Reason}, captured.Output[name]...)
			return remedy.With(fmt.Errorf("cannot list the tools of %s: %s", addr.Server(name), strings.Join(lines, "\n| ")),
				"The lock was not changed")
		}
	}
	return nil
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
	if err != nil {
		return verify.Report{}, err
	}
	report, err = report.WithCaptures(captured.Captures)
	report.Findings = captured.AddCauses(report.Findings)
	return report, err
}
