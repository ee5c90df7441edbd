package policy

import (
	"fmt"
	"slices"
	"time"

	"mcpm/spec/finding"
	"mcpm/spec/guarding"
	"mcpm/spec/stack"
)

// LooserPolicy lists the ways in which the next policy accepts more than the old one. Each is a phrase such as
// "accepts younger releases".
func LooserPolicy(old, next stack.Policy) []string {
	var loosened []string
	addIf := func(looser bool, format string, args ...any) {
		if looser {
			loosened = append(loosened, fmt.Sprintf(format, args...))
		}
	}
	addIf(old.MinReleaseAge != nil && *old.MinReleaseAge > 0 &&
		(next.MinReleaseAge == nil || *next.MinReleaseAge < *old.MinReleaseAge), "accepts younger releases")
	addIf(old.MinReleaseAge == nil && next.MinReleaseAge != nil && *next.MinReleaseAge == 0,
		"no longer warns of fresh releases")
	addIf(next.MinTrustScore < old.MinTrustScore, "accepts a trust of %d, where it required %d", next.MinTrustScore,
		old.MinTrustScore)
	addIf(old.BlockOnScoreDrop && !next.BlockOnScoreDrop, "accepts a drop in trust")
	addIf(next.InstallScripts.Strictness(stack.Warn) < old.InstallScripts.Strictness(stack.Warn),
		"is less strict about install scripts")
	addIf(next.Unmanaged.Strictness(stack.Ignore) < old.Unmanaged.Strictness(stack.Ignore),
		"is less strict about servers that the stack does not declare")
	loosened = append(loosened, droppedCoverage(old, next)...)
	addIf(old.Advisories != stack.Optional && next.Advisories == stack.Optional,
		"accepts new pins that are unchecked for malware")
	addIf(old.RequireProvenance && !next.RequireProvenance, "accepts unsigned packages")
	addIf(old.RequireConfine && !next.RequireConfine, "accepts servers without a sandbox")
	addIf(old.RequireGuard && !next.RequireGuard, "accepts servers without a guard")
	addIf(old.AllowedSources != nil && next.AllowedSources == nil, "accepts every source")
	for _, pattern := range next.AllowedSources {
		addIf(old.AllowedSources != nil && !slices.Contains(old.AllowedSources, pattern), "accepts the source %s", pattern)
	}
	addIf(len(old.ModuleKeys) > 0 && len(next.ModuleKeys) == 0, "accepts unsigned modules")
	addIf(len(old.ModuleKeys) > 0 &&
		slices.ContainsFunc(next.ModuleKeys, func(key string) bool { return !slices.Contains(old.ModuleKeys, key) }),
		"accepts modules signed by another key")
	for _, rule := range next.Waivable {
		addIf(!slices.Contains(old.Waivable, rule), "lets a stack waive %s", rule)
	}
	return append(loosened,
		describeUncovered("approves ", guarding.Patterns(next.Approved), guarding.Patterns(old.Approved))...)
}

func droppedCoverage(old, next stack.Policy) (loosened []string) {
	for _, kind := range old.UnmanagedCovers {
		if !next.Covers(kind) {
			loosened = append(loosened, fmt.Sprintf("accepts %s that the stack does not declare", kind))
		}
	}
	return loosened
}

// Loosenings is like [LooserPolicy], but compares a stack's own policy and also lists its new waivers.
func (r Rules) Loosenings(old Rules, now time.Time) []string {
	loosened := LooserPolicy(old.Policy, r.Policy)
	for _, waiver := range r.Waivers {
		var newlyWaived []string
		for _, address := range waiver.Addresses() {
			if !slices.ContainsFunc(old.Waivers, func(w stack.Waiver) bool {
				return waiverCovers(w, waiver.Rule, address, waiver.Until)
			}) {
				newlyWaived = append(newlyWaived, address.String())
			}
		}
		if len(newlyWaived) > 0 && !waiver.Expired(now) {
			loosened = append(loosened,
				fmt.Sprintf("waives %s for %s until %s", waiver.Rule, listFirstFew(newlyWaived),
					waiver.Until.Format(time.DateOnly)))
		}
	}
	return loosened
}

// ForCommittedFiles returns the rules with which a repository-only plan checks the committed client files. They are
// no looser than the old rules, and they refuse an unmanaged entry instead of removing it.
func (r Rules) ForCommittedFiles(old Rules) *Rules {
	r.Inherited = slices.Concat(r.Inherited, old.Inherited, []stack.InheritedPolicy{
		{From: stack.FileName, Policy: old.Policy},
	})
	if old.Policy.Unmanaged.Strictness(stack.Ignore) > r.Policy.Unmanaged.Strictness(stack.Ignore) {
		r.Policy.Unmanaged = old.Policy.Unmanaged
	}
	if r.Policy.Unmanaged == stack.Remove {
		r.Policy.Unmanaged = stack.Refuse
	}
	// If the old policy refused unapproved entries, a change cannot approve more of them.
	if old.Policy.Unmanaged.Strictness(stack.Ignore) > stack.Warn.Strictness("") {
		r.Policy.Approved = slices.DeleteFunc(slices.Clone(r.Policy.Approved), func(name string) bool {
			return !guarding.Patterns(old.Policy.Approved).Match(name)
		})
	}
	return &r
}

// CheckWithBase is like [Rules.Check], but also applies the rules of the base commit (old), so that a change cannot
// pass by loosening them. The change's own waivers still count, because each has a reason and an end date.
func (r Rules) CheckWithBase(old Rules, evidence map[string]ServerEvidence, now time.Time) []finding.Finding {
	findings := r.Check(evidence, now)
	baseRules := Rules{
		Stack: r.Stack, Policy: old.Policy, Inherited: old.Inherited, Modules: r.Modules, Waivers: r.Waivers,
		Guards: map[string]guarding.Settings{}, Servers: map[string]Declaration{}, skills: r.skills,
	}
	for name, declared := range r.Servers {
		// Keep the new tool filters, because hiding a tool is a valid way to resolve a finding about it.
		settings, earlier := r.Guards[declared.Guard], old.Guards[old.Servers[name].Guard]
		if _, known := old.Servers[name]; !known {
			earlier = old.Guards[declared.Guard]
		}
		// Each server gets a guard of its own, under the server's name, with the base's mode and overrides.
		settings.Mode, settings.Overrides, declared.Guard = earlier.Mode, earlier.Overrides, name
		baseRules.Guards[name], baseRules.Servers[name] = settings, declared
	}
	for _, found := range baseRules.Check(evidence, now) {
		sameSubject := func(f finding.Finding) bool { return f.Rule == found.Rule && f.Address == found.Address }
		if found.Severity != finding.Error || slices.ContainsFunc(findings, func(f finding.Finding) bool {
			return sameSubject(f) && f.Severity == finding.Error && f.Message == found.Message
		}) {
			continue
		}
		found.Message += ", by the rules of the base"
		found.Remedy += " A change is judged by the rules that it replaces too; loosen those in a change of its own."
		findings = append(slices.DeleteFunc(findings, func(f finding.Finding) bool {
			return sameSubject(f) && f.Severity != finding.Error
		}), found)
	}
	return findings
}
