package permit

import (
	"fmt"
	"slices"
	"strings"

	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/guarding"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

// configurableRules are the rules that refuse a server only when a policy sets the matching attribute. Other rules
// refuse under every policy, so their findings are never attributed to an inherited policy.
var configurableRules = []finding.Rule{
	finding.AdvisoriesUnchecked, finding.ConfineRequired, finding.GuardRequired, finding.InstallScript,
	finding.ProvenanceRequired, finding.ProvenanceUnchecked, finding.ProvenanceUnlocked, finding.ReleaseAge,
	finding.ScoreDrop, finding.SourceNotAllowed, finding.TrustScore,
}

// Refusals returns the findings that are errors because of an inherited policy, which is one that comes from outside
// the stack, such as the machine's. It names that policy in their messages, and splits them into those that a stack may
// waive and those that it may not.
func Refusals(inherited stack.InheritedPolicy, findings []finding.Finding) (waivable, unwaivable []finding.Finding) {
	for _, found := range findings {
		found.Message += "; that policy is set by " + inherited.From
		switch {
		case found.Severity != finding.Error || !slices.Contains(configurableRules, found.Rule):
		case slices.Contains(inherited.Policy.Waivable, found.Rule):
			waivable = append(waivable, found)
		default:
			if found.Rule == finding.InstallScript || found.Rule == finding.SourceNotAllowed {
				found.Remedy = "Remove the server, or ask whoever keeps that policy."
			}
			found.Remedy = strings.Replace(found.Remedy, OrWaive(found.Rule), ".", 1) + " A stack cannot waive it."
			unwaivable = append(unwaivable, found)
		}
	}
	return waivable, unwaivable
}

// Forbids checks an applied server against an inherited policy, and returns the refusals that no waiver can lift.
func Forbids(inherited stack.InheritedPolicy, record state.Record, name, userHome string) []finding.Finding {
	policy, recorded := inherited.Policy, record.Servers[name]
	confineName, confine := record.ConfineOf(name)
	guardName, guard := record.GuardOf(name)
	server := Server{
		Address:  addr.Server(name),
		Confined: confineName != "" && !confine.Optional,
		Enforced: guardName != "" && guard.Mode != guarding.Observe,
	}
	if recorded.Remote != nil {
		server.URL = recorded.Remote.URL
	}
	var findings []finding.Finding
	if pkg := recorded.Package; pkg != nil {
		server.Origin, server.PinnedSource = pkg.Pin.Source, pkg.Pin.Source
		if pkg.Pin.RegistryEntry.Name != "" {
			server.Origin = stack.MCPRegistryKind + ":" + pkg.Pin.RegistryEntry.Name
		}
		if policy.RequireProvenance && recorded.Remote == nil && pkg.Pin.Provenance.State != lock.Verified {
			const required = true
			findings = CheckProvenance(server.Address, pkg.Pin.Provenance, required, finding.Error)
		}
	} else if len(recorded.Command) > 0 {
		program := recorded.Command[0].String()
		server.Origin = "command:" + program
		// The record has path.home expanded, but a pattern in allowed_sources may use the reference.
		belowHome, inHome := strings.CutPrefix(program, userHome)
		if inHome && !sourceAllowed(policy.AllowedSources, server.Origin) {
			server.Origin = "command:" + stack.RefHome.Text().String() + belowHome
		}
	}
	_, unwaivable := Refusals(inherited, append(findings, server.Check(policy)...))
	if found := CheckPersonal(inherited, name); record.Personal && found != nil && found.Severity == finding.Error {
		unwaivable = append(unwaivable, *found)
	}
	return unwaivable
}

// CheckPersonal applies a machine policy's "unmanaged" and "approved" attributes to a server of the personal stack,
// which nobody else has reviewed. It returns nil if the policy does not object, or is not the machine's.
func CheckPersonal(inherited stack.InheritedPolicy, server string) *finding.Finding {
	policy := inherited.Policy
	if !inherited.Machine || policy.Unmanaged == "" || policy.Unmanaged == stack.Ignore ||
		guarding.Patterns(policy.Approved).Match(server) {
		return nil
	}
	found := finding.Finding{
		Rule: finding.ShadowServer, Severity: finding.Error, Address: addr.Server(server),
		Message: fmt.Sprintf("%s is a personal server that is not approved; that policy is set by %s", addr.Server(server),
			inherited.From),
		Remedy: `Remove it, or ask whoever keeps that policy to name it in "approved".`,
	}
	if policy.Unmanaged == stack.Warn {
		found.Severity = finding.Warning
	}
	return &found
}
