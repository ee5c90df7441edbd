package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpm/spec/finding"
	"mcpm/spec/lock"
)

func (j *judge) provenance() {
	e := j.Evidence
	if problem := e.Proof.Value.Problem; problem != "" {
		j.report(finding.Error, finding.ProvenanceInvalid, "has provenance that does not hold: "+problem,
			"If the lock was edited, restore it from git. Otherwise pin another version, and tell the publisher.")
		return
	}
	// What the registry says today counts for more than a lock that knows no builder.
	now := cmp.Or(e.Proof.Value.Live, e.Pin.Provenance)
	j.changedBuilder(now)
	expected := j.declared.Repository
	if expected != "" && now.State == lock.Verified && !strings.EqualFold(expected, now.Builder.Repository) {
		j.report(finding.Error, finding.UnexpectedBuilder,
			fmt.Sprintf("was built by %s, but the stack expects %s", now.Builder, strings.TrimPrefix(expected, "https://")),
			"Pin another version. If the project has moved, correct the server's repository.")
	}
	if !e.Verified() {
		j.unverified(now)
	}
}

func (j *judge) unverified(now lock.Provenance) {
	required := j.policy.RequireProvenance || j.declared.Repository != ""
	unchecked := refusedIf(required || j.Arrives && j.replacesSignedBytes())
	switch why := j.Evidence.Proof.Unchecked; {
	case why != "":
		j.report(unchecked, finding.ProvenanceUnchecked, "has provenance that is unchecked here: "+why,
			"Try again when Sigstore's trusted root can be fetched, or name a copy of it in MCPM_TRUSTED_ROOT.")
	case now.State == lock.Verified:
		j.report(refusedIf(required), finding.ProvenanceUnlocked,
			fmt.Sprintf("was built by %s, which the lock does not say", now.Builder),
			`Run "mcpm lock" and commit the result, so that later releases are held to that builder.`)
	case now.State == lock.Absent && required:
		j.report(finding.Error, finding.ProvenanceRequired, "is not signed, and the stack requires a verified builder",
			"Pin a version that has provenance"+orWaive(finding.ProvenanceRequired))
	case now.State != lock.Absent && (required || now.Builder.Known()):
		known := ""
		if now.Builder.Known() {
			known = "; an earlier version was built by " + now.Builder.String()
		}
		j.report(unchecked, finding.ProvenanceUnchecked,
			"has an unchecked builder, as the registry gives no provenance"+known,
			`Run "mcpm lock" where the registry serves provenance`+orWaive(finding.ProvenanceUnchecked))
	}
}

// replacesSignedBytes reports whether the pin brings other bytes in the place of some that had a builder.
func (j *judge) replacesSignedBytes() bool {
	pin := j.Evidence.Pin
	return slices.ContainsFunc(j.Replaces, func(old lock.Pin) bool {
		return old.SamePackage(pin) && old.Digest != pin.Digest && old.Provenance.Builder.Known()
	})
}

// changedBuilder reports a builder other than an earlier pin had, or than this one remembers.
func (j *judge) changedBuilder(now lock.Provenance) {
	pin := j.Evidence.Pin
	earlier := append(slices.Clone(j.Replaces), pin)
	at := slices.IndexFunc(earlier, func(old lock.Pin) bool {
		return old.SamePackage(pin) && old.Provenance.Builder.Known() && !old.Provenance.Builder.Same(now.Builder)
	})
	if at < 0 {
		return
	}
	was := earlier[at].Provenance.Builder
	history := fmt.Sprintf("Its last version was built by %s. Keep %s", was, earlier[at].Version)
	if earlier[at].Version == pin.Version {
		history = fmt.Sprintf("It was built by %s before. Go back to a lock that says so", was)
	}
	const moved = ", or if the project has moved, set the server's repository to the new one"
	switch {
	case now.State == lock.Absent:
		j.report(finding.Error, finding.ProvenanceRegression, "is no longer signed",
			history+orWaive(finding.ProvenanceRegression))
	case !now.Builder.Known():
		// The lock was made without the earlier pin at hand, on a mirror or by an edit.
		j.report(finding.Error, finding.ProvenanceRegression, "is locked without the builder that it had",
			fmt.Sprintf(`It was built by %s. Run "mcpm lock" where the registry serves provenance`, was)+
				orWaive(finding.ProvenanceRegression))
	default:
		by := now.Builder.String()
		if by == was.String() {
			by = "another repository or owner under the name " + by
		}
		j.report(finding.Error, finding.ProvenanceDrift, "is now built by "+by,
			fmt.Sprintf("%s%s and add a waiver %q with a reason and an end date.", history, moved, finding.ProvenanceDrift))
	}
}
