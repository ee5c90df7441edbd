package policy

import (
	"fmt"
	"slices"
	"time"

	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/guarding"
	"mcpm/spec/stack"
)

// LooserPolicy says, in a clause each, what one policy accepts that another did not.
func LooserPolicy(was, is stack.Policy) []string {
	var gains []string
	gain := func(looser bool, format string, args ...any) {
		if looser {
			gains = append(gains, fmt.Sprintf(format, args...))
		}
	}
	gain(was.MinReleaseAge != nil && *was.MinReleaseAge > 0 &&
		(is.MinReleaseAge == nil || *is.MinReleaseAge < *was.MinReleaseAge), "accepts younger releases")
	gain(was.MinReleaseAge == nil && is.MinReleaseAge != nil && *is.MinReleaseAge == 0,
		"no longer warns of fresh releases")
	gain(is.MinTrustScore < was.MinTrustScore, "accepts a trust of %d, where it took %d", is.MinTrustScore,
		was.MinTrustScore)
	gain(was.BlockOnScoreDrop && !is.BlockOnScoreDrop, "accepts a drop in trust")
	gain(is.InstallScripts.Weight(stack.Warn) < was.InstallScripts.Weight(stack.Warn), "makes less of install scripts")
	gain(is.Unmanaged.Weight(stack.Ignore) < was.Unmanaged.Weight(stack.Ignore),
		"makes less of servers that the stack does not declare")
	gain(was.Advisories != stack.Optional && is.Advisories == stack.Optional,
		"accepts new pins that are unchecked for malware")
	gain(was.RequireProvenance && !is.RequireProvenance, "accepts unsigned packages")
	gain(was.RequireConfine && !is.RequireConfine, "accepts servers without a sandbox")
	gain(was.RequireGuard && !is.RequireGuard, "accepts servers without a guard")
	gain(was.AllowedSources != nil && is.AllowedSources == nil, "accepts every source")
	for _, pattern := range is.AllowedSources {
		gain(was.AllowedSources != nil && !slices.Contains(was.AllowedSources, pattern), "accepts the source %s", pattern)
	}
	gain(len(was.ModuleKeys) > 0 && len(is.ModuleKeys) == 0, "accepts unsigned modules")
	gain(len(was.ModuleKeys) > 0 &&
		slices.ContainsFunc(is.ModuleKeys, func(key string) bool { return !slices.Contains(was.ModuleKeys, key) }),
		"accepts modules signed by another key")
	for _, rule := range is.Waivable {
		gain(!slices.Contains(was.Waivable, rule), "lets a stack waive %s", rule)
	}
	return append(gains, uncovered("approves ", guarding.Patterns(is.Approved), guarding.Patterns(was.Approved))...)
}

// Looser is [LooserPolicy] for a stack's own policy and its waivers.
func (r Rules) Looser(old Rules, now time.Time) []string {
	gains := LooserPolicy(old.Policy, r.Policy)
	for _, waiver := range r.Waivers {
		var servers []string
		for _, server := range waiver.Servers {
			if !slices.ContainsFunc(old.Waivers, func(w stack.Waiver) bool {
				return covers(w, waiver.Rule, server, waiver.Until)
			}) {
				servers = append(servers, addr.Server(server).String())
			}
		}
		if len(servers) > 0 && !waiver.Expired(now) {
			gains = append(gains,
				fmt.Sprintf("waives %s for %s until %s", waiver.Rule, some(servers), waiver.Until.Format(time.DateOnly)))
		}
	}
	return gains
}

// ForFiles returns the rules by which a review judges the committed client files: no looser than the earlier ones,
// and removing nothing.
func (r Rules) ForFiles(old Rules) *Rules {
	r.Bounds = slices.Concat(r.Bounds, old.Bounds, []stack.InheritedPolicy{{From: stack.FileName, Policy: old.Policy}})
	if old.Policy.Unmanaged.Weight(stack.Ignore) > r.Policy.Unmanaged.Weight(stack.Ignore) {
		r.Policy.Unmanaged = old.Policy.Unmanaged
	}
	if r.Policy.Unmanaged == stack.Remove {
		r.Policy.Unmanaged = stack.Refuse
	}
	if old.Policy.Unmanaged.Weight(stack.Ignore) > stack.Warn.Weight("") {
		r.Policy.Approved = slices.DeleteFunc(slices.Clone(r.Policy.Approved), func(name string) bool {
			return !guarding.Patterns(old.Policy.Approved).Match(name)
		})
	}
	return &r
}

// JudgeAlso is [Rules.Judge] for a change that must satisfy the rules which it replaces too,
// so that it cannot pass by loosening them. Its own waivers count: each has a reason and an end.
func (r Rules) JudgeAlso(old Rules, evidence map[string]ServerEvidence, now time.Time) []finding.Finding {
	findings := r.Judge(evidence, now)
	before := Rules{
		Stack: r.Stack, Policy: old.Policy, Bounds: old.Bounds, Modules: r.Modules, Waivers: r.Waivers,
		Guards: map[string]guarding.Settings{}, Servers: map[string]Declaration{},
	}
	for name, declared := range r.Servers {
		// The filters are the new ones, since to hide a tool is a fair answer to a finding about it.
		settings, earlier := r.Guards[declared.Guard], old.Guards[old.Servers[name].Guard]
		if _, known := old.Servers[name]; !known {
			earlier = old.Guards[declared.Guard]
		}
		settings.Mode, settings.Overrides, declared.Guard = earlier.Mode, earlier.Overrides, name
		before.Guards[name], before.Servers[name] = settings, declared
	}
	for _, found := range before.Judge(evidence, now) {
		same := func(f finding.Finding) bool { return f.Rule == found.Rule && f.Address == found.Address }
		if found.Severity != finding.Error || slices.ContainsFunc(findings, func(f finding.Finding) bool {
			return same(f) && f.Severity == finding.Error && f.Message == found.Message
		}) {
			continue
		}
		found.Message += ", by the rules of the base"
		found.Remedy += " A change is judged by the rules that it replaces too; loosen those in a change of its own."
		findings = append(slices.DeleteFunc(findings, func(f finding.Finding) bool {
			return same(f) && f.Severity != finding.Error
		}), found)
	}
	return findings
}
