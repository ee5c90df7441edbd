package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"mcpm/plan/trust"
	"mcpm/providers/provenance"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/guarding"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

// Signed is a module from a registry, and the content of its signatures' file.
type Signed struct {
	Digest     string `json:"digest"`
	Signatures []byte `json:"signatures,omitempty"`
}

// keyed lists the rules that refuse only because a policy has their key.
var keyed = []finding.Rule{
	finding.AdvisoriesUnchecked, finding.ConfineRequired, finding.GuardRequired, finding.InstallScript,
	finding.ProvenanceRequired, finding.ProvenanceUnchecked,
	finding.ProvenanceUnlocked, finding.ReleaseAge, finding.ScoreDrop, finding.SourceNotAllowed, finding.TrustScore,
}

// OnMachine returns the rules under the policies that a machine has now.
func (r Rules) OnMachine(bounds []stack.InheritedPolicy) *Rules {
	r.Bounds = append(slices.DeleteFunc(slices.Clone(r.Bounds), func(bound stack.InheritedPolicy) bool {
		return bound.Machine
	}),
		bounds...)
	for _, bound := range bounds {
		r.Policy = r.Policy.Under(bound.Policy)
	}
	return &r
}

// bounded returns what the policies from above refuse: that which the stack may waive, and the rest.
func (r Rules) bounded(evidence map[string]ServerEvidence, now time.Time) (waivable, firm []finding.Finding) {
	for _, bound := range r.Bounds {
		for _, name := range slices.Sorted(maps.Keys(evidence)) {
			j := judge{
				ServerEvidence: evidence[name], policy: bound.Policy, declared: r.Servers[name], address: addr.Server(name),
				now: now,
			}
			// To allow a script is to make an exception, as a waiver does.
			j.declared.Repository = ""
			if bound.From != addr.Module(j.declared.Module).String() &&
				!slices.Contains(bound.Policy.Waivable, finding.InstallScript) {
				j.declared.AllowScripts = nil
			}
			j.declaration()
			j.pinning()
			if j.Evidence != nil && !j.Evidence.Remote {
				if bound.Policy.Advisories == stack.Required {
					j.uncheckedAdvisories()
				}
				// A lost builder is refused under every policy, so it is not this one's doing.
				j.Arrives, j.ReplacesRunner = false, false
				j.provenance()
				j.tree()
				j.score()
			}
			soft, hard := j.refusalsBy(bound)
			waivable, firm = append(waivable, soft...), append(firm, hard...)
		}
	}
	return waivable, firm
}

func (j *judge) refusalsBy(bound stack.InheritedPolicy) (waivable, firm []finding.Finding) {
	for _, found := range j.findings {
		found.Message += "; that policy is set by " + bound.From
		switch {
		case found.Severity != finding.Error || !slices.Contains(keyed, found.Rule):
		case slices.Contains(bound.Policy.Waivable, found.Rule):
			waivable = append(waivable, found)
		default:
			if found.Rule == finding.InstallScript || found.Rule == finding.SourceNotAllowed {
				found.Remedy = "Remove the server, or ask whoever keeps that policy."
			}
			found.Remedy = strings.Replace(found.Remedy, orWaive(found.Rule), ".", 1) + " A stack cannot waive it."
			firm = append(firm, found)
		}
	}
	return waivable, firm
}

// superseded puts refusals in the place of what else was found of the same rule and server.
func superseded(findings, refusals []finding.Finding) []finding.Finding {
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

// unsigned holds each module to the keys of every policy that has any.
func (r Rules) unsigned() (findings []finding.Finding) {
	for _, bound := range append([]stack.InheritedPolicy{{From: stack.FileName, Policy: r.Policy}}, r.Bounds...) {
		for _, name := range slices.Sorted(maps.Keys(r.Modules)) {
			module, keys := r.Modules[name], bound.Policy.ModuleKeys
			if len(keys) > 0 && !provenance.SignedBy(module.Signatures, module.Digest, keys) {
				j := judge{address: addr.Module(name)}
				j.report(finding.Error, finding.ModuleUnsigned, "is not signed by any of the module_keys in "+bound.From,
					fmt.Sprintf(`Have its publisher sign %s with cosign, then run "mcpm lock --upgrade %s".`, module.Digest,
						j.address))
				findings = append(findings, j.findings...)
			}
		}
	}
	return findings
}

// Forbids returns what a policy refuses of a server that is applied, as far as its record shows.
func Forbids(bound stack.InheritedPolicy, record state.Record, name, userHome string) []finding.Finding {
	server := record.Servers[name]
	confine, sandbox := record.ConfineOf(name)
	guard, relay := record.GuardOf(name)
	j := judge{policy: bound.Policy, address: addr.Server(name)}
	j.declared = Declaration{
		Confined: confine != "" && !sandbox.Optional, Enforced: guard != "" && relay.Mode != guarding.Observe,
	}
	if server.Remote != nil {
		j.URL = server.Remote.URL
	}
	if pkg := server.Package; pkg != nil {
		j.Evidence, j.declared.Origin = &trust.Evidence{Pin: pkg.Pin}, pkg.Pin.Source
		if pkg.Pin.Claim.Name != "" {
			j.declared.Origin = stack.Listed + ":" + pkg.Pin.Claim.Name
		}
		if server.Remote == nil && pkg.Pin.Provenance.State != lock.Verified {
			j.unverified(pkg.Pin.Provenance)
		}
	} else if len(server.Command) > 0 {
		// The record has the home folder filled in, where the stack may have named it.
		program := server.Command[0].String()
		j.declared.Origin = "command:" + program
		rest, inHome := strings.CutPrefix(program, userHome)
		if inHome && !allowed(bound.Policy.AllowedSources, j.declared.Origin) {
			j.declared.Origin = "command:" + stack.RefHome.Text().String() + rest
		}
	}
	j.declaration()
	j.pinning()
	_, firm := j.refusalsBy(bound)
	return firm
}

// Shielded reports whether a server has a guard or a sandbox that some policy requires, and so may be started only
// by mcpm.
func (r Rules) Shielded(server string) bool {
	declared := r.Servers[server]
	requires := func(policy stack.Policy) bool {
		return policy.RequireGuard && declared.Enforced || policy.RequireConfine && declared.Confined
	}
	return requires(r.Policy) ||
		slices.ContainsFunc(r.Bounds, func(bound stack.InheritedPolicy) bool { return requires(bound.Policy) })
}
