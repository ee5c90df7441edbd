package policy

import (
	"fmt"
	"slices"
	"time"

	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/stack"
)

// Cutoff returns the latest release time that min_release_age allows for a resource, or the zero time if there is no
// limit.
func (r Rules) Cutoff(address addr.Address, now time.Time) (cutoff time.Time) {
	waived := slices.ContainsFunc(r.Waivers, func(w stack.Waiver) bool {
		return waiverCovers(w, finding.ReleaseAge, address, now)
	})
	stackPolicy := stack.Policy{MinReleaseAge: r.Policy.MinReleaseAge, Waivable: []finding.Rule{finding.ReleaseAge}}
	for _, inherited := range append([]stack.InheritedPolicy{{Policy: stackPolicy}}, r.Inherited...) {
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

func waiverCovers(waiver stack.Waiver, rule finding.Rule, address addr.Address, now time.Time) bool {
	names := waiver.Servers
	if address.Kind() == addr.KindSkill {
		names = waiver.Skills
	}
	_, listed := slices.BinarySearch(names, address.Name())
	return listed && waiver.Rule == rule && !waiver.Expired(now)
}

// applyWaivers downgrades the waived findings to notes. It adds a finding for each expired or unused waiver, so
// that every waiver appears in the plan.
func (r Rules) applyWaivers(
	findings []finding.Finding, evidence map[string]ServerEvidence, now time.Time,
) []finding.Finding {
	var waiverFindings []finding.Finding
	for _, waiver := range r.Waivers {
		shown := &finding.Waiver{Until: waiver.Until.Format(time.DateOnly), Reason: waiver.Reason}
		var used bool
		for i, found := range findings {
			if waiverCovers(waiver, found.Rule, found.Address, now) {
				findings[i].Severity, findings[i].Waiver, used = finding.Info, shown, true
			}
		}
		notice := finding.Finding{
			Address: addr.Stack(r.Stack),
			Message: fmt.Sprintf("the waiver %q%s ", waiver.Rule, quoteUntrusted(waiver.Reason)),
		}
		if covered := waiver.Addresses(); len(covered) == 1 {
			notice.Address = covered[0]
		}
		// A waiver counts as unused only if this plan has checked everything that it names.
		someUnchecked := slices.ContainsFunc(waiver.Servers, func(server string) bool {
			_, ok := evidence[server]
			return !ok
		}) || slices.ContainsFunc(waiver.Skills, func(skill string) bool { return !r.skills[skill].Pin.IsSkill() })
		switch {
		case waiver.Expired(now):
			notice.Rule, notice.Severity = finding.WaiverExpired, finding.Warning
			notice.Remedy = "Remove it, or review the risk again and give it a new date."
			notice.Message += "ended on " + shown.Until
		case !used && !someUnchecked:
			notice.Rule, notice.Severity = finding.WaiverUnused, finding.Info
			notice.Remedy = "Remove it once everyone has applied the change that it was for."
			notice.Message += "holds until " + shown.Until + ", and accepts nothing here"
		default:
			continue
		}
		waiverFindings = append(waiverFindings, notice)
	}
	return append(findings, waiverFindings...)
}
