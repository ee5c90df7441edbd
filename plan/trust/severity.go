package trust

import (
	"mcpm/spec/finding"
	"mcpm/spec/lock"
)

// SeverityForLock returns a finding's severity when verifying a lock, as opposed to applying it. A check that could
// not run is then only a warning, and provenance that the lock omits is an error.
func (e Evidence) SeverityForLock(found finding.Finding) finding.Severity {
	switch {
	case found.Rule == finding.ProvenanceUnchecked, found.Rule == finding.TrustScore && !e.Complete():
		return finding.Warning
	case found.Rule == finding.ProvenanceUnlocked && e.Pin.Provenance.State == lock.Absent:
		return finding.Error
	}
	return found.Severity
}
