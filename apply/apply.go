package apply

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"mcpm/apply/capture"
	"mcpm/apply/txn"
	"mcpm/plan"
	"mcpm/plan/audit/doctor"
	"mcpm/plan/change"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
)

// Apply makes this machine match the stack.
func (s *Session) Apply(ctx context.Context, options plan.Options) (Result, error) {
	options.RecheckFiles = true
	result, err := s.applyPlan(ctx, func() (plan.Plan, error) { return plan.New(ctx, s.ws, options) })
	if err == nil && result.Applied && len(options.Targets) == 0 {
		const matchesStack = true
		s.ws.Checkout.SetUpToDate(matchesStack)
	}
	return result, err
}

// ApplySaved applies a saved plan without asking, unless it is stale. With frozen, it refuses to change the lock.
func (s *Session) ApplySaved(ctx context.Context, path string, frozen bool) (Result, error) {
	s.AutoApprove = true
	return s.applyPlan(ctx, func() (plan.Plan, error) { return plan.Resume(ctx, s.ws, path, frozen) })
}

// applyPlan runs the apply workflow. It calls makePlan again if another mcpm runs while the user is being asked.
func (s *Session) applyPlan(ctx context.Context, makePlan func() (plan.Plan, error)) (Result, error) {
	return s.run(ctx, "apply", func(txn.Recovered) (proposal, error) {
		planned, err := makePlan()
		return proposal{
			stack: planned.Record.Stack, report: planned.Report, question: "Apply these changes?",
			capture: func() (change.Report, error) {
				if err := s.askForSecrets(ctx, planned.Record, planned.Findings); err != nil {
					return change.Report{}, err
				}
				planned, err = s.captureTools(ctx, planned)
				planned.Findings = withoutStoredSecrets(planned.Findings, s.ws.Vault(planned.Record.Stack))
				return planned.Report, err
			},
			commit: func(result *Result) error { return s.installAndCommit(ctx, planned.Set, result) },
		}, err
	})
}

// Destroy removes everything that was applied from this checkout.
func (s *Session) Destroy(ctx context.Context) (Result, error) {
	return s.run(ctx, "destroy", func(txn.Recovered) (proposal, error) {
		planned, err := plan.NewDestroy(ctx, s.ws)
		return proposal{
			stack: planned.Record.Stack, report: planned.Report, question: "Remove all of this?",
			commit: func(result *Result) error { return s.installAndCommit(ctx, planned.Set, result) },
		}, err
	})
}

// Repair makes the repairs that "mcpm doctor" proposes, and applies the stack if it has unapplied changes.
func (s *Session) Repair(ctx context.Context, vars map[string]string) (Result, error) {
	const noFleetEvent = "" // A repair has no name under which it is reported to the fleet.
	return s.run(ctx, noFleetEvent, func(txn.Recovered) (proposal, error) {
		diagnosis, err := doctor.Examine(ctx, s.ws, vars)
		if err != nil {
			return proposal{}, err
		}
		planned, err := diagnosis.Plan(ctx, s.ws, vars)
		if err != nil {
			return proposal{}, err
		}
		set, err := diagnosis.WithRepairs(planned.Set)
		return proposal{
			report: set.Report, question: "Make these repairs?",
			capture: func() (change.Report, error) {
				planned, err = s.captureTools(ctx, planned)
				if err == nil {
					set, err = diagnosis.WithRepairs(planned.Set)
				}
				return set.Report, err
			},
			commit: func(result *Result) error { return s.installAndCommit(ctx, set, result) },
		}, err
	})
}

// captureTools asks the servers whose tools are not captured yet, and returns the updated plan. If there are any, it
// first installs the plan's packages.
func (s *Session) captureTools(ctx context.Context, planned plan.Plan) (plan.Plan, error) {
	if len(planned.Uncaptured) == 0 {
		return planned, nil
	}
	if err := capture.Install(ctx, s.ws, planned.Installs, planned.Record); err != nil {
		return plan.Plan{}, err
	}
	// The user has just approved the plan, so remote servers may be sent their real credentials.
	remoteServers := slices.DeleteFunc(slices.Clone(planned.Uncaptured), func(name string) bool {
		return planned.Record.Servers[name].Remote == nil
	})
	captured, err := capture.Tools(ctx, s.ws, planned.Desired, planned.Uncaptured, remoteServers)
	if err := cmp.Or(err, captured.DigestError()); err != nil {
		return plan.Plan{}, err
	}
	planned, err = planned.WithCaptures(captured.Captures)
	planned.Findings = captured.AddCauses(planned.Findings)
	return planned, err
}

// installAndCommit stores everything that the new applied record refers to, changes the files in one transaction, and
// then gives the changed servers a trial start.
func (s *Session) installAndCommit(ctx context.Context, set change.Set, result *Result) error {
	if len(set.Record.Servers) > 0 {
		// If the .git folder cannot be written, the checkout is identified by its path alone.
		_ = s.ws.Repo.EnsureIdentity()
		if err := s.ws.Checkout.SaveLocation(); err != nil {
			return remedy.With(txn.WriteError(string(s.ws.Home), err), "Nothing was changed")
		}
	}
	if err := capture.Install(ctx, s.ws, set.Installs, set.Record); err != nil {
		return err
	}
	if err := errors.Join(s.storeCaptures(set.Catalogs), s.storeProxyLogin(ctx, set.Record)); err != nil {
		return err
	}
	before, _ := s.ws.Checkout.Record() // If the record is unreadable, planning has already reported that.
	if err := s.Commit(ctx, set); err != nil {
		return err
	}
	s.forgetProblems(set.Changes, set.Record)
	result.NextSteps, result.TrialFindings = nextSteps(s.ws, set), s.tryServers(ctx, before, set)
	return nil
}

// storeCaptures stores reviewed tool definitions under their digest. Nothing reads them until a record names them.
func (s *Session) storeCaptures(catalogs []lock.Captured) error {
	for _, captured := range catalogs {
		path := s.ws.Home.ToolsPath(captured.Capture)
		if _, err := s.ws.Home.Tools(captured.Capture); err == nil {
			continue
		}
		if err := disk.Write(path, captured.Tools, disk.Private); err != nil {
			return remedy.With(txn.WriteError(path, err), "Nothing was changed")
		}
	}
	return nil
}

// forgetProblems clears the recorded start failure and refusals of each server that the changes affect.
func (s *Session) forgetProblems(changes []change.Change, record state.Record) {
	var servers []string
	for address := range plan.Affected(changes, record) {
		if address.Kind() == addr.KindServer {
			servers = append(servers, address.Name())
		}
	}
	// If this fails, the next successful start clears the failure, and the refusals expire.
	_ = errors.Join(s.ws.Checkout.ForgetFailedStarts(servers...), s.ws.Checkout.ForgetRefusals(servers...))
}
