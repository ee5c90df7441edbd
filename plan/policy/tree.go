package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcpm/plan/trust"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

const anotherVersion = "Pin another version, with overrides for a dependency"

func (j *judge) tree() {
	j.releaseAge()
	j.installScripts()
}

func (j *judge) releaseAge() {
	minimum := trust.Fresh
	if j.policy.MinReleaseAge != nil {
		minimum = *j.policy.MinReleaseAge
	}
	var fresh []string
	for _, release := range append([]trust.Release{j.Evidence.Top()}, j.Evidence.Tree.Newest...) {
		if release.Younger(minimum, j.now) {
			fresh = append(fresh, fmt.Sprintf("%s (%s)", release.Package, trust.Age(release.At, j.now)))
		}
	}
	if len(fresh) == 0 {
		return
	}
	remedy := "Most malicious releases are pulled within a day. Wait, pin an older version"
	if j.policy.MinReleaseAge != nil {
		remedy = fmt.Sprintf(`Wait, give a range and run "mcpm lock --upgrade %s" to settle on older releases`, j.address)
	}
	if len(fresh) == 1 && j.Evidence.Top().At.IsZero() {
		remedy = "Neither its registry nor a signature says when it was released, so waiting does not help. " +
			"Use a signed release"
	}
	j.report(refusedIf(j.policy.MinReleaseAge != nil), finding.ReleaseAge,
		fmt.Sprintf("has a release that is not known to be %s old: %s", short(minimum), some(fresh)),
		remedy+orWaive(finding.ReleaseAge))
}

// short writes 24h for 24h0m0s.
func short(duration time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(duration.String())
}

// listings judges what the registries say today, and the names in the tree.
func (j *judge) listings() {
	e := j.Evidence
	for _, mismatch := range e.Listings.Value.Mismatches {
		j.report(finding.Error, finding.DigestMismatch,
			"is locked to other bytes than are published now: "+mismatch.Error(),
			"A published version must never change. Check your registry or mirror, and pin another version.")
	}
	for _, changed := range slices.Compact(j.Republished) {
		j.report(finding.Error, finding.DigestMismatch,
			fmt.Sprintf("would get other bytes under a version that it has had: %s was %s, and is %s", changed.Package,
				changed.Locked, changed.Got),
			"A published version must never change. Check your registry or mirror. "+anotherVersion+".")
	}
	if differences := e.Listings.Value.Differences; len(differences) > 0 {
		j.report(finding.Error, finding.LockMismatch,
			"has a tree that its registry does not bear out: there, "+some(differences),
			fmt.Sprintf(`Find out who edited %s. Run "mcpm lock --upgrade %s"`, lock.FilePath(j.address.Name(), ""),
				j.address)+orWaive(finding.LockMismatch))
	}
	withdrawn := map[finding.Rule][]string{}
	for _, withdrawal := range slices.Concat(e.Entry.Value.Withdrawn, e.Listings.Value.Withdrawn) {
		rule := finding.Rule(withdrawal.How)
		withdrawn[rule] = append(withdrawn[rule], withdrawal.Package+quoted(withdrawal.Notice))
	}
	for _, rule := range []finding.Rule{finding.Deprecated, finding.Yanked, finding.Deleted} {
		if len(withdrawn[rule]) > 0 {
			// Deletion is how malware is pulled, so nothing that is deleted comes into use.
			j.report(refusedIf(rule == finding.Deleted && j.New), rule,
				fmt.Sprintf("has a release that is %s: %s", rule, some(withdrawn[rule])), anotherVersion+orWaive(rule))
		}
	}
	for _, name := range e.Tree.LookAlikes {
		j.report(finding.Warning, finding.LookAlikeName,
			fmt.Sprintf("brings in %s, which looks like %s", name.Name, name.Like),
			"Check the spelling and who publishes it. Correct the name"+orWaive(finding.LookAlikeName))
	}
	if why := cmp.Or(e.Listings.Unchecked, e.Entry.Unchecked); why != "" {
		j.report(finding.Warning, finding.RegistryUnchecked, "is unchecked against its registry: "+why,
			"A republished or withdrawn release would go unseen. Try again when the registry can be reached.")
	}
}

func (j *judge) advisories() {
	for _, advisory := range j.Evidence.Advisories.Value {
		about := fmt.Sprintf("%s %s: %s%s", advisory.Package, advisory.Version, advisory.ID, quoted(advisory.Summary))
		if advisory.Malware {
			j.report(finding.Error, finding.Malware, "brings in known malware, "+about,
				anotherVersion+", or remove the server. If it has run on this machine, change every secret that it could read.")
			continue
		}
		remedy := "No fixed version is known. Remove the server"
		if advisory.Fixed != "" {
			remedy = fmt.Sprintf(`It is fixed in %s. Run "mcpm lock --upgrade %s" or set an override`, advisory.Fixed,
				j.address)
		}
		j.report(finding.Warning, finding.Vulnerability,
			fmt.Sprintf("has a vulnerability of %s severity in %s", cmp.Or(string(advisory.Severity), "unrated"), about),
			remedy+orWaive(finding.Vulnerability))
	}
	if private := j.Evidence.Private; len(private) > 0 {
		j.report(finding.Info, finding.AdvisoriesPrivate,
			"has private packages, which OSV was not asked about: "+some(private),
			"If they are public, make the mirror that serves them your default registry or index.")
	}
	j.uncheckedAdvisories()
}

func (j *judge) uncheckedAdvisories() {
	why := j.Evidence.Advisories.Unchecked
	if why == "" {
		return
	}
	refused := j.Arrives && j.policy.Advisories != stack.Optional
	remedy := "Try again when OSV can be reached, or name a mirror of it in MCPM_OSV_URL."
	if refused && j.policy.Advisories == "" {
		remedy += ` On a network with no OSV, add policy { advisories = "optional" } to the stack.`
	}
	j.report(refusedIf(refused), finding.AdvisoriesUnchecked, "is unchecked for malware and vulnerabilities: "+why,
		remedy)
}

func (j *judge) score() {
	before, after := j.Scores(j.now)
	explain := fmt.Sprintf(`"mcpm why %s" shows each point of the locked version. Pin another version`, j.address.Name())
	if !j.Evidence.Complete() {
		explain = "What is unchecked earns no points, so first try again when every service can be reached. " + explain
	}
	if *after < j.policy.MinTrustScore {
		j.report(finding.Error, finding.TrustScore,
			fmt.Sprintf("has a trust score of %d, and the policy asks for %d", *after, j.policy.MinTrustScore),
			explain+orWaive(finding.TrustScore))
	}
	if before != nil && *after < *before {
		j.report(refusedIf(j.policy.BlockOnScoreDrop), finding.ScoreDrop,
			fmt.Sprintf("falls in trust from %d to %d", *before, *after),
			explain+orWaive(finding.ScoreDrop))
	}
}
