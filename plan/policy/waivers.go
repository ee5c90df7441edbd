package policy

import (
	"fmt"
	"slices"
	"time"

	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/stack"
)

// Cutoff returns the latest release time that min_release_age allows for a server, or the zero time if there is no
// limit.
func (r Rules) Cutoff(server string, now time.Time) (cutoff time.Time) {
	waived := slices.ContainsFunc(r.Waivers, func(w stack.Waiver) bool {
		return waiverCovers(w, finding.ReleaseAge, server, now)
	})
	own := stack.Policy{MinReleaseAge: r.Policy.MinReleaseAge, Waivable: []finding.Rule{finding.ReleaseAge}}
	for _, inherited := range append([]stack.InheritedPolicy{{Policy: own}}, r.Inherited...) {
		age := inherited.Policy.MinReleaseAge
		if age == nil || *age == 0 || waived && slices.Contains(inherited.Policy.Waivable, finding.ReleaseAge) {
			continue
		}
		if before := now.Add(-*age); cutoff.IsZero() || before.Before(cutoff) {
			cutoff = before
		}
	}
	return cutoff
}

func waiverCovers(waiver stack.Waiver, rule finding.Rule, server string, now time.Time) bool {
	_, listed := slices.BinarySearch(waiver.Servers, server)
	return listed && waiver.Rule == rule && !waiver.Expired(now)
}

// applyWaivers downgrades the waived findings to notes. It adds a finding for each expired or unused waiver, so
// that every waiver appears in the plan.
func (r Rules) applyWaivers(
	findings []finding.Finding, judged map[string]ServerEvidence, now time.Time,
) []finding.Finding {
	var own []finding.Finding
	for _, waiver := range r.Waivers {
		shown := &finding.Waiver{Until: waiver.Until.Format(time.DateOnly), Reason: waiver.Reason}
		var used bool
		for i, found := range findings {
			if waiverCovers(waiver, found.Rule, found.Address.Name(), now) {
				findings[i].Severity, findings[i].Waiver, used = finding.Info, shown, true
			}
		}
		about := finding.Finding{
			Address: addr.Stack(r.Stack),
			Message: fmt.Sprintf("the waiver %q%s ", waiver.Rule, quotePublisher(waiver.Reason)),
		}
		if len(waiver.Servers) == 1 {
			about.Address = addr.Server(waiver.Servers[0])
		}
		unjudged := slices.ContainsFunc(waiver.Servers, func(server string) bool { _, ok := judged[server]; return !ok })
		switch {
		case waiver.Expired(now):
			about.Rule, about.Severity = finding.WaiverExpired, finding.Warning
			about.Remedy = "Remove it, or review the risk again and give it a new date."
			about.Message += "ended on " + shown.Until
		case !used && !unjudged:
			about.Rule, about.Severity = finding.WaiverUnused, finding.Info
			about.Remedy = "Remove it once everyone has applied the change that it was for."
			about.Message += "holds until " + shown.Until + ", and accepts nothing here"
		default:
			continue
		}
		own = append(own, about)
	}
	return append(findings, own...)
}
