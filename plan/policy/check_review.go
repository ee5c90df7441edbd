package policy

import (
	"time"

	"mcpm/spec/finding"
)

// CheckReview returns the findings for a pull request. They are those of [Rules.CheckWithBase], except that a new pin
// which omits a known builder is more severe, because such a pin would disable the builder check for the next version.
func (r Rules) CheckReview(base Rules, evidence map[string]ServerEvidence, now time.Time) []finding.Finding {
	findings := r.CheckWithBase(base, evidence, now)
	for i, found := range findings {
		server := evidence[found.Address.Name()]
		if found.Rule == finding.ProvenanceUnlocked && found.Waiver == nil && server.NewOrRechecked {
			findings[i].Severity = server.Evidence.SeverityForLock(found)
		}
	}
	return findings
}
