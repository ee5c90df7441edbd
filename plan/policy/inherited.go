package policy

import (
	"fmt"
	"slices"
	"time"

	"mcpm/guard/permit"
	"mcpm/providers/provenance"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// SignedModule is a module from a registry, with the contents of its signature file.
type SignedModule struct {
	Digest     string `json:"digest"`
	Signatures []byte `json:"signatures,omitempty"`
}

// WithMachinePolicies returns a copy of the rules in which the machine policies are replaced by the given ones.
func (r Rules) WithMachinePolicies(policies []stack.InheritedPolicy) *Rules {
	isMachine := func(inherited stack.InheritedPolicy) bool { return inherited.Machine }
	r.Inherited = append(slices.DeleteFunc(slices.Clone(r.Inherited), isMachine), policies...)
	for _, inherited := range policies {
		r.Policy = r.Policy.TightenedBy(inherited.Policy)
	}
	return &r
}

// checkInherited returns the refusals of the inherited policies, which are those of the machine and of modules. It
// splits them into those that the stack may waive and those that it may not.
func (r Rules) checkInherited(
	evidence map[string]ServerEvidence, now time.Time,
) (waivable, unwaivable []finding.Finding) {
	for _, inherited := range r.Inherited {
		canWaive, cannotWaive := r.checkInheritedSkills(inherited, now)
		waivable, unwaivable = append(waivable, canWaive...), append(unwaivable, cannotWaive...)
		for _, name := range sorted.Keys(evidence) {
			c := checker{
				ServerEvidence: evidence[name], policy: inherited.Policy, declared: r.Servers[name], address: addr.Server(name),
				now: now,
			}
			c.declared.Repository = "" // Only the stack expects a builder in this repository; the inherited policy does not.
			// allow_scripts counts as a waiver, so it applies only if the inherited policy lets a stack waive install
			// scripts, or if the server and the policy come from the same module.
			if inherited.From != addr.Module(c.declared.Module).String() &&
				!slices.Contains(inherited.Policy.Waivable, finding.InstallScript) {
				c.declared.AllowScripts = nil
			}
			c.checkDeclaration()
			if c.Evidence != nil && !c.Evidence.Remote {
				if inherited.Policy.Advisories == stack.Required {
					c.reportUncheckedAdvisories()
				}
				// Clear the fields that cause refusals under every policy, so that those refusals are not attributed to the
				// inherited one.
				c.MustBeChecked, c.ReplacesRunner = false, false
				c.checkProvenance()
				c.checkPackages()
				c.checkScore()
			}
			canWaive, cannotWaive := permit.Refusals(inherited, c.findings)
			waivable, unwaivable = append(waivable, canWaive...), append(unwaivable, cannotWaive...)
		}
	}
	return waivable, unwaivable
}

// replaceFindings appends refusals to findings, and drops the findings that have the same rule and server as a
// refusal.
func replaceFindings(findings, refusals []finding.Finding) []finding.Finding {
	type subject struct {
		finding.Rule
		addr.Address
	}
	refused := map[subject]bool{}
	for _, found := range refusals {
		refused[subject{found.Rule, found.Address}] = true
	}
	return append(slices.DeleteFunc(findings, func(found finding.Finding) bool {
		return refused[subject{found.Rule, found.Address}]
	}), refusals...)
}

// checkModuleSignatures requires each module to be signed by a key of every policy that sets module_keys.
func (r Rules) checkModuleSignatures() (findings []finding.Finding) {
	for _, inherited := range append([]stack.InheritedPolicy{{From: stack.FileName, Policy: r.Policy}}, r.Inherited...) {
		for _, name := range sorted.Keys(r.Modules) {
			module, keys := r.Modules[name], inherited.Policy.ModuleKeys
			if len(keys) > 0 && !provenance.SignedBy(module.Signatures, module.Digest, keys) {
				c := checker{address: addr.Module(name)}
				c.report(finding.Error, finding.ModuleUnsigned, "is not signed by any of the module_keys in "+inherited.From,
					fmt.Sprintf(`Have its publisher sign %s with cosign, then run "mcpm lock --upgrade %s".`, module.Digest,
						c.address))
				findings = append(findings, c.findings...)
			}
		}
	}
	return findings
}

// RequiresLauncher reports whether a server has a guard or a sandbox that some policy requires. Such a server may be
// started only through mcpm.
func (r Rules) RequiresLauncher(server string) bool {
	declared := r.Servers[server]
	requires := func(policy stack.Policy) bool {
		return policy.RequireGuard && declared.Enforced || policy.RequireConfine && declared.Confined
	}
	return requires(r.Policy) ||
		slices.ContainsFunc(r.Inherited, func(inherited stack.InheritedPolicy) bool { return requires(inherited.Policy) })
}
