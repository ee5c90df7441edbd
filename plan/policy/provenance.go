package policy

import (
	"fmt"
	"slices"
	"strings"

	"mcpm/spec/finding"
	"mcpm/spec/lock"
)

func (j *judge) provenance() {
	pin := j.Evidence.Pin
	if problem := j.Evidence.Proof.Value; problem != "" {
		j.report(finding.Error, finding.ProvenanceInvalid, "is locked with provenance that does not hold: "+problem,
			`Restore the lock from git, or delete the server's block from it and run "mcpm lock".`)
		return
	}
	required := j.policy.RequireProvenance || j.declared.Repository != ""
	if j.changedBuilder() || j.Evidence.Verified() {
		return
	}
	switch builder := pin.Provenance.Builder; {
	case required && pin.Provenance.State == lock.Absent:
		j.report(finding.Error, finding.ProvenanceRequired, "is not signed, and the stack requires a verified builder",
			"Pin a version that has provenance"+orWaive(finding.ProvenanceRequired))
	case pin.Provenance.State == lock.Verified:
		j.report(refusedIf(required), finding.ProvenanceUnchecked, "has a builder in the lock that is unchecked here: "+j.Evidence.Proof.Unchecked,
			"Try again when Sigstore's trusted root can be fetched, or name a copy of it in MCPM_TRUSTED_ROOT.")
	case required || builder.Known():
		known := ""
		if builder.Known() {
			known = "; an earlier version was built by " + builder.String()
		}
		j.report(refusedIf(required), finding.ProvenanceUnchecked, "has an unchecked builder, as its provenance was unavailable when it was locked"+known,
			`Run "mcpm lock" where the registry serves provenance and Sigstore can be reached`+orWaive(finding.ProvenanceUnchecked))
	}
}

// changedBuilder reports a builder other than the stack expects or the last pin had.
func (j *judge) changedBuilder() bool {
	pin := j.Evidence.Pin
	now := pin.Provenance
	if expected := j.declared.Repository; expected != "" && now.State == lock.Verified && !strings.EqualFold(expected, now.Builder.Repository) {
		j.report(finding.Error, finding.ProvenanceDrift,
			fmt.Sprintf("was built by %s, but the stack expects %s", now.Builder, strings.TrimPrefix(expected, "https://")),
			"Pin another version or correct the server's repository"+orWaive(finding.ProvenanceDrift))
		return true
	}
	at := slices.IndexFunc(j.Replaces, func(old lock.Pin) bool {
		return old.Source == pin.Source && old.Provenance.Builder.Known() && !old.Provenance.Builder.Same(now.Builder)
	})
	if at < 0 {
		return false
	}
	old := j.Replaces[at]
	history := fmt.Sprintf("Its last version was built by %s. Keep %s", old.Provenance.Builder, old.Version)
	switch {
	case now.State == lock.Absent:
		j.report(finding.Error, finding.ProvenanceRegression, "is no longer signed", history+orWaive(finding.ProvenanceRegression))
	case !now.Builder.Known():
		// The lock was made without the earlier pin at hand, on a mirror or by an edit.
		j.report(finding.Error, finding.ProvenanceRegression, "is locked without the builder that it had",
			fmt.Sprintf(`It was built by %s. Run "mcpm lock" where the registry serves provenance`, old.Provenance.Builder)+orWaive(finding.ProvenanceRegression))
	case now.Builder.String() == old.Provenance.Builder.String():
		j.report(finding.Error, finding.ProvenanceDrift, "is now built by another repository or owner under the name "+now.Builder.String(), history+orWaive(finding.ProvenanceDrift))
	default:
		j.report(finding.Error, finding.ProvenanceDrift, "is now built by "+now.Builder.String(), history+orWaive(finding.ProvenanceDrift))
	}
	return true
}
