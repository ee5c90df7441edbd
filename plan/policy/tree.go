package policy

import (
	"cmp"
	"fmt"
	"slices"

	"mcpm/guard/permit"
	"mcpm/plan/trust"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

const pinAnotherVersion = "Pin another version, with overrides for a dependency"

// checkPackages checks the age and the install scripts of every package in the tree.
func (c *checker) checkPackages() {
	c.checkReleaseAge()
	c.checkInstallScripts()
}

func (c *checker) checkReleaseAge() {
	minimum := trust.FreshAge
	if c.policy.MinReleaseAge != nil {
		minimum = *c.policy.MinReleaseAge
	}
	var fresh []string
	for _, release := range append([]trust.Release{c.Evidence.TopRelease()}, c.Evidence.Tree.Newest...) {
		if release.MayBeYoungerThan(minimum, c.now) {
			fresh = append(fresh, fmt.Sprintf("%s (%s)", release.Package, trust.FormatAge(release.At, c.now)))
		}
	}
	if len(fresh) == 0 {
		return
	}
	remedy := "Most malicious releases are pulled within a day. Wait, pin an older version"
	if c.policy.MinReleaseAge != nil {
		remedy = fmt.Sprintf(`Wait, give a range and run "mcpm lock --upgrade %s" to settle on older releases`, c.address)
	}
	switch isImage, undated := c.Evidence.Pin.IsImage(), c.Evidence.TopRelease().At.IsZero(); {
	case c.Evidence.Pin.IsBundle():
		remedy = "A bundle ages from when mcpm first saw its digest, and is new to the review that adds it. Wait"
	case isImage && undated:
		remedy = `The lock does not say when this image was first seen. Run "mcpm lock" to start its age from now`
	case isImage && c.Evidence.Verified():
		remedy = "An image ages from its signature. Wait, pin an older version"
	case isImage:
		remedy = "Without a verified signature, an image ages from when mcpm first saw its digest, and is new to the " +
			"review that adds it. Wait, use a signed release"
	case len(fresh) == 1 && undated:
		remedy = "Neither its registry nor a signature says when it was released, so waiting does not help. " +
			"Use a signed release"
	}
	c.report(errorIf(c.policy.MinReleaseAge != nil), finding.ReleaseAge,
		fmt.Sprintf("has a release that is not known to be %s old: %s", stack.FormatDuration(minimum), listFirstFew(fresh)),
		remedy+permit.OrWaive(finding.ReleaseAge))
}

// checkPackageStatus compares the pin with what the registries publish now, and looks for look-alike package names.
func (c *checker) checkPackageStatus() {
	evidence := c.Evidence
	c.checkDigests()
	if differences := evidence.PackageStatus.Value.Differences; len(differences) > 0 {
		c.report(finding.Error, finding.LockMismatch,
			"has a tree that differs from its registry, where "+listFirstFew(differences),
			fmt.Sprintf(`Find out who edited %s. Run "mcpm lock --upgrade %s"`, lock.FilePath(c.address.Name(), ""),
				c.address)+permit.OrWaive(finding.LockMismatch))
	}
	withdrawn := map[finding.Rule][]string{}
	for _, withdrawal := range slices.Concat(evidence.Entry.Value.Withdrawn, evidence.PackageStatus.Value.Withdrawn) {
		rule := finding.Rule(withdrawal.Kind)
		withdrawn[rule] = append(withdrawn[rule], withdrawal.Package+quoteUntrusted(withdrawal.Notice))
	}
	for _, rule := range []finding.Rule{finding.Deprecated, finding.Yanked, finding.Deleted} {
		if len(withdrawn[rule]) > 0 {
			// A deleted release is refused if it is about to come into use, because registries remove malware by deleting it.
			c.report(errorIf(rule == finding.Deleted && c.NewOrRechecked), rule,
				fmt.Sprintf("has a release that is %s: %s", rule, listFirstFew(withdrawn[rule])),
				pinAnotherVersion+permit.OrWaive(rule))
		}
	}
	for _, name := range evidence.Tree.LookAlikes {
		c.report(finding.Warning, finding.LookAlikeName,
			fmt.Sprintf("brings in %s, which looks like %s", name.Name, name.Resembles),
			"Check the spelling and who publishes it. Correct the name"+permit.OrWaive(finding.LookAlikeName))
	}
	if why := cmp.Or(evidence.PackageStatus.Unchecked, evidence.Entry.Unchecked); why != "" {
		c.report(finding.Warning, finding.RegistryUnchecked, "is unchecked against its registry: "+why,
			"A republished or withdrawn release would go unseen. Try again when the registry can be reached.")
	}
}

// checkDigests refuses a version whose bytes have changed, either at its source or between the replaced pin and the new
// one. The second is only a warning if the stack itself names the new digest.
func (c *checker) checkDigests() {
	const neverChange = "A published version must never change. "
	for _, mismatch := range c.Evidence.PackageStatus.Value.Mismatches {
		c.report(finding.Error, finding.DigestMismatch,
			"is locked to other bytes than are published now: "+mismatch.Error(), neverChange+mismatch.Advice(c.Evidence.Pin))
	}
	for _, changed := range slices.Compact(c.Republished) {
		problem := fmt.Sprintf("would get other bytes under a version that it has had: %s was %s, and is %s",
			changed.Package, changed.Locked, changed.Got)
		if changed.Got == c.declared.BundleDigest {
			c.report(finding.Warning, finding.DigestMismatch, problem, "The stack accepts them by naming their digest.")
		} else {
			c.report(finding.Error, finding.DigestMismatch, problem, neverChange+changed.Advice(c.Evidence.Pin))
		}
	}
}

func (c *checker) checkAdvisories() {
	for _, advisory := range c.Evidence.Advisories.Value {
		summary := fmt.Sprintf("%s %s: %s%s", advisory.Package, advisory.Version, advisory.ID,
			quoteUntrusted(advisory.Summary))
		if advisory.Malware {
			c.report(finding.Error, finding.Malware, "brings in known malware, "+summary,
				pinAnotherVersion+
					", or remove the server. If it has run on this machine, change every secret that it could read.")
			continue
		}
		remedy := "No fixed version is known. Remove the server"
		if advisory.Fixed != "" {
			remedy = fmt.Sprintf(`It is fixed in %s. Run "mcpm lock --upgrade %s" or set an override`, advisory.Fixed,
				c.address)
		}
		c.report(finding.Warning, finding.Vulnerability,
			fmt.Sprintf("has a vulnerability of %s severity in %s", cmp.Or(string(advisory.Severity), "unrated"), summary),
			remedy+permit.OrWaive(finding.Vulnerability))
	}
	if private := c.Evidence.Private; len(private) > 0 {
		c.report(finding.Info, finding.AdvisoriesPrivate,
			"has private packages, which OSV was not asked about: "+listFirstFew(private),
			"If they are public, make the mirror that serves them your default registry or index.")
	}
	c.reportUncheckedAdvisories()
}

func (c *checker) reportUncheckedAdvisories() {
	why := c.Evidence.Advisories.Unchecked
	if why == "" {
		return
	}
	refused := c.MustBeChecked && c.policy.Advisories != stack.Optional
	remedy := "Try again when OSV can be reached, or name a mirror of it in MCPM_OSV_URL."
	if refused && c.policy.Advisories == "" {
		remedy += ` On a network with no OSV, add policy { advisories = "optional" } to the stack.`
	}
	c.report(errorIf(refused), finding.AdvisoriesUnchecked, "is unchecked for malware and vulnerabilities: "+why,
		remedy)
}

func (c *checker) checkScore() {
	before, after := c.Scores(c.now)
	explain := fmt.Sprintf(`"mcpm why %s" shows each point of the locked version. Pin another version`, c.address.Name())
	if !c.Evidence.Complete() {
		explain = "What is unchecked earns no points, so first try again when every service can be reached. " + explain
	}
	if *after < c.policy.MinTrustScore {
		c.report(finding.Error, finding.TrustScore,
			fmt.Sprintf("has a trust score of %d, and the policy asks for %d", *after, c.policy.MinTrustScore),
			explain+permit.OrWaive(finding.TrustScore))
	}
	if before != nil && *after < *before {
		c.report(errorIf(c.policy.BlockOnScoreDrop), finding.ScoreDrop,
			fmt.Sprintf("falls in trust from %d to %d", *before, *after),
			explain+permit.OrWaive(finding.ScoreDrop))
	}
}
