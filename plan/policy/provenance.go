package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpm/guard/permit"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
)

func (c *checker) checkProvenance() {
	evidence := c.Evidence
	if problem := evidence.Proof.Value.Problem; problem != "" {
		c.report(finding.Error, finding.ProvenanceInvalid, "has provenance that does not hold: "+problem,
			"If the lock was edited, restore it from git. Otherwise pin another version, and tell the publisher.")
		return
	}
	// Prefer the provenance that the registry serves now, because the lock may not record a builder.
	current := cmp.Or(evidence.Proof.Value.Live, evidence.Pin.Provenance)
	c.checkBuilderChange(current)
	expected := c.declared.Repository
	if expected != "" && current.State == lock.Verified && !current.Builder.IsIn(expected) {
		c.report(finding.Error, finding.UnexpectedBuilder,
			fmt.Sprintf("was built by %s, but the stack expects %s", current.Builder,
				strings.TrimPrefix(expected, "https://")),
			"Pin another version. If the project has moved, correct the server's repository.")
	}
	if !evidence.Verified() {
		c.reportUnverified(current)
	}
}

func (c *checker) reportUnverified(current lock.Provenance) {
	required := c.policy.RequireProvenance || c.declared.Repository != ""
	// A new pin must not claim a builder that only an unknown authority has signed for, because anyone can create a
	// certificate authority.
	unproven := c.Evidence.Pin.Provenance.State == lock.Verified && current.Signer == lock.UnknownAuthority
	severityIfUnchecked := errorIf(required || c.MustBeChecked && (unproven || c.replacesSignedBytes()))
	switch why := c.Evidence.Proof.Unchecked; {
	case why != "":
		c.report(severityIfUnchecked, finding.ProvenanceUnchecked, "has provenance that is unchecked here: "+why,
			"Try again when Sigstore's trusted root can be fetched, or name a copy of it in MCPM_TRUSTED_ROOT.")
	case current.State == lock.Verified:
		c.report(errorIf(required), finding.ProvenanceUnlocked,
			fmt.Sprintf("was built by %s, which the lock does not say", current.Builder),
			`Run "mcpm lock" and commit the result, so that later releases are held to that builder.`)
	default:
		c.findings = append(c.findings, permit.CheckProvenance(c.address, current, required, severityIfUnchecked)...)
	}
}

// replacesSignedBytes reports whether the pin replaces a different release of the same package that had a known
// builder.
func (c *checker) replacesSignedBytes() bool {
	pin := c.Evidence.Pin
	return slices.ContainsFunc(c.Replaces, func(old lock.Pin) bool {
		return old.SamePackage(pin) && old.Digest != pin.Digest && old.Provenance.Builder.Known()
	})
}

// checkBuilderChange reports a builder that differs from the one recorded in a replaced pin or in this pin.
func (c *checker) checkBuilderChange(current lock.Provenance) {
	pin := c.Evidence.Pin
	earlier := append(slices.Clone(c.Replaces), pin)
	index := slices.IndexFunc(earlier, func(old lock.Pin) bool {
		// If several builders have signed the same bytes, the stack may choose another of them.
		chosen := old.Digest == pin.Digest && current.State == lock.Verified && current.Builder.IsIn(c.declared.Repository)
		return !chosen && old.SamePackage(pin) && old.Provenance.Builder.Known() &&
			!old.Provenance.Builder.Same(current.Builder)
	})
	if index < 0 {
		return
	}
	old := earlier[index].Provenance.Builder
	history := fmt.Sprintf("Its last version was built by %s. Keep %s", old, earlier[index].Version)
	if earlier[index].Version == pin.Version {
		history = fmt.Sprintf("It was built by %s before. Go back to a lock that says so", old)
	}
	const moved = ", or if the project has moved, set the server's repository to the new one"
	switch {
	case current.State == lock.Absent:
		problem := "is no longer signed"
		if current.Signer != "" {
			problem = "has lost its builder, and is " + current.Signer.String()
		}
		c.report(finding.Error, finding.ProvenanceRegression, problem, history+permit.OrWaive(finding.ProvenanceRegression))
	case !current.Builder.Known():
		// The lock was edited by hand, or was created from a mirror, which serves no provenance.
		c.report(finding.Error, finding.ProvenanceRegression, "is locked without the builder that it had",
			fmt.Sprintf(`It was built by %s. Run "mcpm lock" where the registry serves provenance`, old)+
				permit.OrWaive(finding.ProvenanceRegression))
	default:
		builder := current.Builder.String()
		if builder == old.String() {
			builder = "another repository or owner under the name " + builder
		}
		c.report(finding.Error, finding.ProvenanceDrift, "is now built by "+builder,
			fmt.Sprintf("%s%s and add a waiver %q with a reason and an end date.", history, moved, finding.ProvenanceDrift))
	}
}
