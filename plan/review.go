package plan

import (
	"context"
	"slices"

	"mcpm/plan/change"
	"mcpm/plan/resource"
	"mcpm/plan/workspace"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
)

// Review makes a plan for the repository alone, which is the same on every machine. It checks the lock and the
// committed client files against the stack. Given a git ref, it also shows how the checkout differs from that commit.
// In this code, "head" is the checkout and "base" is that commit.
func Review(ctx context.Context, ws *workspace.Workspace, ref string) (change.Report, error) {
	const fetchModules = true
	in, err := loadCheckedOut(ctx, ws, fetchModules)
	if err != nil {
		return change.Report{}, err
	}
	head, err := in.desired(ctx, resource.Selection{})
	if err != nil {
		return change.Report{}, err
	}
	head.Frozen = true
	review := &resource.Review{Workspace: ws, Base: head, Findings: outdatedLockFindings(in, head)}
	if ref != "" {
		if err := readBase(ctx, review, ref, head); err != nil {
			return change.Report{}, err
		}
	}
	observed := resource.Observed{Applied: review.Base.Record, Lock: in.resolver.Current, Now: ws.Sources.Now}
	review.Comparison = resource.NewComparison(head, observed, resource.Selection{})
	for _, k := range newKinds() {
		reviewer, isReviewer := k.Kind.(resource.Reviewer)
		if !isReviewer {
			k.Diff(review.Comparison)
		} else if err := reviewer.Review(ctx, review); err != nil {
			return change.Report{}, err
		}
	}
	return reviewReport(review, ref), nil
}

// outdatedLockFindings returns one error that lists how the lock differs from the stack, or nil if it does not.
func outdatedLockFindings(in inputs, head resource.Desired) []finding.Finding {
	problems := append(in.lockMismatches(), head.CaptureMismatches(in.resolver.Current.Captures())...)
	if len(problems) == 0 {
		return nil
	}
	return []finding.Finding{{
		Rule: finding.LockOutdated, Severity: finding.Error, Address: addr.Stack(head.Stack.Name), Output: problems,
		Message: lock.FileName + " does not match the stack", Remedy: `Run "mcpm lock" and commit the result.`,
	}}
}

// reviewReport checks the checkout against its own policy and the base commit's, so that a pull request cannot pass
// by loosening the policy.
func reviewReport(r *resource.Review, ref string) change.Report {
	changes := policyChange(r.Base, r.Desired, r.Observed.Now)
	for _, c := range r.Result.Changes {
		// Reasons describe an apply on one machine, so they are dropped, along with any change that had only reasons.
		c.Reasons = nil
		if !change.EqualJSON(c.Before, c.After) || len(c.Wider) > 0 {
			changes = append(changes, c)
		}
	}
	evidence := r.Desired.AddTools(r.Observed.Evidence, r.Base.Captures, state.Record{})
	policyFindings := r.Desired.Rules.WithSkills(r.SkillEvidence).CheckReview(*r.Base.Rules, evidence, r.Observed.Now)
	report := change.NewReport(changes, slices.Concat(r.Findings, policyFindings))
	report.Base, report.Tools = ref, r.Desired.Rules.ContextSizes(evidence)
	sortByRisk(report)
	return report
}

// sortByRisk puts the changes that a reviewer must not miss first.
func sortByRisk(report change.Report) {
	worst := map[addr.Address]finding.Severity{}
	for _, found := range report.Findings { // Findings are sorted with the most severe last.
		worst[found.Address] = found.Severity
	}
	// A change's rank is the position of the first of these conditions that holds for it.
	rank := func(c change.Change) int {
		before, ranCode := c.Before.(change.ThirdPartyCode)
		after, runsCode := c.After.(change.ThirdPartyCode)
		return slices.Index([]bool{
			(ranCode || runsCode) && worst[c.Address] == finding.Error,
			len(c.Wider) > 0,
			ranCode && runsCode && before.Origin() != after.Origin(),
			runsCode && worst[c.Address] == finding.Warning,
			c.Tools != nil || c.Text != nil,
			runsCode,
			true,
		}, true)
	}
	slices.SortStableFunc(report.Changes, func(a, b change.Change) int { return rank(a) - rank(b) })
}
