package policy

import (
	"fmt"
	"slices"
	"time"

	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/stack"
)

// Cutoff returns the time before which a server's releases should have been made, or zero.
func (r Rules) Cutoff(server string, now time.Time) (cutoff time.Time) {
	waived := slices.ContainsFunc(r.Waivers, func(w stack.Waiver) bool {
		return covers(w, finding.ReleaseAge, server, now)
	})
	own := stack.Policy{MinReleaseAge: r.Policy.MinReleaseAge, Waivable: []finding.Rule{finding.ReleaseAge}}
	for _, bound := range append([]stack.InheritedPolicy{{Policy: own}}, r.Bounds...) {
		age := bound.Policy.MinReleaseAge
		if age == nil || *age == 0 || waived && slices.Contains(bound.Policy.Waivable, finding.ReleaseAge) {
			continue
		}
		if before := now.Add(-*age); cutoff.IsZero() || before.Before(cutoff) {
			cutoff = before
		}
	}
	return cutoff
}

func covers(waiver stack.Waiver, rule finding.Rule, server string, now time.Time) bool {
	_, listed := slices.BinarySearch(waiver.Servers, server)
	return listed && waiver.Rule == rule && !waiver.Expired(now)
}

// waive turns accepted findings into notes, and adds one for each waiver that
// accepts nothing, so that every waiver shows in the plan.
func (r Rules) waive(findings []finding.Finding, judged map[string]ServerEvidence, now time.Time) []finding.Finding {
	var own []finding.Finding
	for _, waiver := range r.Waivers {
		shown := &finding.Waiver{Until: waiver.Until.Format(time.DateOnly), Reason: waiver.Reason}
		var used bool
		for i, found := range findings {
			if covers(waiver, found.Rule, found.Address.Name(), now) {
				findings[i].Severity, findings[i].Waiver, used = finding.Info, shown, true
			}
		}
		about := finding.Finding{
			Address: addr.Stack(r.Stack), Message: fmt.Sprintf("the waiver %q%s ", waiver.Rule, quoted(waiver.Reason)),
		}
		if len(waiver.Servers) == 1 {
			about.Address = addr.Server(waiver.Servers[0])
		}
		unjudged := slices.ContainsFunc(waiver.Servers, func(server string) bool { _, ok := judged[server]; return !ok })
		switch {
		case waiver.Expired(now):
			about.Rule, about.Severity, about.Remedy = finding.WaiverExpired, finding.Warning, "Remove it, or review the "+
				"risk again and give it a new date."
			about.Message += "ended on " + shown.Until
		case !used && !unjudged:
			about.Rule, about.Severity, about.Remedy = finding.WaiverUnused, finding.Info, "Remove it once everyone has "+
				"applied the change that it was for."
			about.Message += "holds until " + shown.Until + ", and accepts nothing here"
		default:
			continue
		}
		own = append(own, about)
	}
	return append(findings, own...)
}
