package apply

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"mcpm/apply/fleet"
	"mcpm/apply/txn"
	"mcpm/plan/change"
	"mcpm/spec/finding"
)

// Result is the outcome of a workflow. If the policy refused the changes, Applied is false.
type Result struct {
	change.Report
	Applied   bool     `json:"applied"`
	NextSteps []string `json:"next_steps,omitempty"`
	// TrialFindings come from starting the changed servers after the apply. They are among Findings too.
	TrialFindings []finding.Finding `json:"-"`
}

// A proposal is a set of changes that waits for the user's approval.
type proposal struct {
	// stack is the stack's name, and question is what the user is asked.
	stack    string
	report   change.Report
	question string
	// capture, if it is set, asks the servers for their tools once the user has approved, and returns the new report.
	capture func() (change.Report, error)
	// commit makes the changes, and adds the next steps and any further findings to the result. It is nil if there is
	// nothing to do.
	commit func(*Result) error
}

// run is the workflow that apply, destroy, rollback and repair share. The outcome is exported to the fleet under the
// name command, unless that is empty. If another process runs while the user is being asked, run plans again, and asks
// again only if the new plan differs. propose makes the plan, and is told what kind of interrupted transaction, if any,
// was undone first.
func (s *Session) run(
	ctx context.Context, command string, propose func(txn.Recovered) (proposal, error),
) (Result, error) {
	for {
		recovered, err := s.UndoInterrupted(ctx)
		if err != nil {
			return Result{}, err
		}
		var result Result
		var outcome fleet.Outcome
		proposed, err := propose(recovered)
		if err == nil && proposed.commit == nil {
			return Result{Report: proposed.report, Applied: true}, nil
		}
		if err == nil {
			result, outcome, err = s.carryOut(ctx, proposed)
		}
		report := result.Report
		if refusal, ok := errors.AsType[*finding.RefusalError](err); ok {
			report, outcome = change.NewReport(report.Changes, append(report.Findings, refusal.Finding)), fleet.Refused
		}
		if command != "" && outcome != "" {
			s.Exporter.exportChange(context.WithoutCancel(ctx), s.ws, command, proposed.stack, outcome, report)
		}
		if !errors.Is(err, errPlanOutdated) {
			result.Findings = change.NewReport(nil, slices.Concat(result.Findings, result.TrialFindings)).Findings
			return result, err
		}
	}
}

// carryOut shows a proposal, asks, and commits it. The outcome is empty if the user declined.
func (s *Session) carryOut(ctx context.Context, proposed proposal) (Result, fleet.Outcome, error) {
	result := Result{Report: proposed.report}
	show := s.shouldShow(proposed.report)
	if show && !s.isApproved(proposed.report) {
		s.Console.ShowPlan(proposed.report)
	}
	if result.Refused() {
		return result, fleet.Refused, nil
	}
	if err := s.approve(ctx, proposed.report, proposed.report.Changes, proposed.question); err != nil {
		return result, "", err
	}
	if proposed.capture != nil {
		captured, err := proposed.capture()
		if errors.Is(err, errPlanOutdated) {
			return result, "", err
		} else if err != nil {
			return result, fleet.Failed, err
		}
		result.Report = captured
		added := captured.AddedSince(proposed.report)
		if show && (len(added.Changes) == 0 || !s.isApproved(captured)) {
			s.Console.ShowTools(added)
		}
		if result.Refused() {
			return result, fleet.Refused, nil
		}
		if err := s.approve(ctx, captured, added.Changes, "Go on with these tools?"); err != nil {
			return result, "", err
		}
	}
	stoppedEarlier := s.sharedEntriesToStop()
	if err := proposed.commit(&result); err != nil {
		return result, fleet.Failed, err
	}
	result.Applied = true
	if len(result.Changes) == 0 {
		result.NextSteps = nil
	}
	// The changes are made by now, so a failure is only reported. The commit has said which clients to restart.
	if _, err := s.updateClientSwitches(ctx, s.sharedEntriesToStop(), stoppedEarlier); err != nil {
		result.NextSteps = append(result.NextSteps, err.Error())
	}
	return result, fleet.Applied, nil
}

// shouldShow reports whether the plan is printed. With Quiet, it is printed only if the user must confirm it.
func (s *Session) shouldShow(report change.Report) bool {
	if s.isPreapproved && !report.Refused() {
		return false
	}
	return !s.Quiet || len(report.Changes) > 0 && !s.AutoApprove
}

// approve asks the user to confirm a report. unseen holds those of its changes that the user has not been asked about.
// It does not ask if there are none, if the changes need no approval, or if the user has confirmed them before.
func (s *Session) approve(ctx context.Context, report change.Report, unseen []change.Change, question string) error {
	if len(unseen) == 0 || s.AutoApprove || s.isPreapproved || s.isApproved(report) {
		return nil
	}
	// The changes can be recorded as approved before the answer, because declining ends the command.
	s.approved = append(s.approved, report.Changes)
	return s.whileUnlocked(ctx, func() error { return s.Console.Confirm(ctx, question) })
}

// isApproved reports whether the user confirmed exactly these changes in an earlier round of [Session.run].
func (s *Session) isApproved(report change.Report) bool {
	same := func(changes []change.Change) bool { return reflect.DeepEqual(changes, report.Changes) }
	return !report.Refused() && slices.ContainsFunc(s.approved, same)
}
