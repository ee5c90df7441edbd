// Package permit checks a server against the parts of a policy that need no evidence from a registry: its sandbox,
// guard, source and locked provenance.
//
// Planning uses these checks on the stack. Launching repeats them on the applied record, because the machine's
// policy may have changed since the apply.
package permit

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

// Server holds the facts about a server that [Server.Check] needs.
type Server struct {
	Address addr.Address
	// Origin is the source as the stack declares it, or "command:" followed by the program.
	Origin string
	// PinnedSource is the package that Origin resolved to, if any.
	PinnedSource string
	// URL is set for a remote server.
	URL string
	// Confined is true if the server has a sandbox and cannot start without it.
	Confined bool
	// Enforced is true if the server has a guard that does more than observe.
	Enforced bool
}

// Check applies the policy's require_confine, allowed_sources and require_guard.
func (s Server) Check(policy stack.Policy) (findings []finding.Finding) {
	refuse := func(rule finding.Rule, problem, remedy string) {
		findings = append(findings, newFinding(s.Address, finding.Error, rule, problem, remedy))
	}
	if policy.RequireConfine && s.URL == "" && !s.Confined {
		refuse(finding.ConfineRequired, "can run without a sandbox, and the policy has require_confine",
			"Put it in a confine block that does not say required = false")
	}
	origins, shown := s.origins()
	listed := func(origin string) bool { return origin != "" && sourceAllowed(policy.AllowedSources, origin) }
	if policy.AllowedSources != nil && !slices.ContainsFunc(origins, listed) {
		refuse(finding.SourceNotAllowed, "comes from "+shown+", which allowed_sources does not list",
			"Remove the server or list its source in the policy")
	}
	if policy.RequireGuard && !s.Enforced {
		refuse(finding.GuardRequired, "has no guard that enforces, and the policy has require_guard",
			`Put it in a guard block that does not say mode = "observe"`)
	}
	return findings
}

// origins returns the names by which allowed_sources may list the server, and the name to show in a finding.
func (s Server) origins() (origins []string, shown string) {
	parsed, err := url.Parse(s.URL)
	if s.URL == "" || err != nil {
		return []string{s.Origin, s.PinnedSource}, s.Origin
	}
	// Rebuilding the URL from its parts keeps a query or a fragment from passing for part of the host.
	shown = parsed.Scheme + "://" + strings.ToLower(parsed.Host)
	// A path with ".." matches no pattern, because the server may or may not resolve it.
	if slices.Contains(strings.Split(parsed.Path, "/"), "..") {
		return []string{s.Origin}, shown
	}
	return []string{s.Origin, shown + path.Clean("/"+parsed.Path)}, shown
}

// sourceAllowed reports whether origin matches one of the patterns. A star matches a slash only at the end of a
// pattern, so that a star in a host name cannot match part of a path.
func sourceAllowed(patterns []string, origin string) bool {
	escaper := strings.NewReplacer(`\`, `\\`, "?", `\?`, "[", `\[`)
	for _, pattern := range patterns {
		// For a pattern that ends in a star, compare only as many segments as the pattern has.
		compared := origin
		if strings.HasSuffix(pattern, "*") {
			segments := strings.Split(origin, "/")
			compared = strings.Join(segments[:min(len(segments), strings.Count(pattern, "/")+1)], "/")
		}
		if matched, _ := path.Match(escaper.Replace(pattern), compared); matched && !strings.Contains(origin, "/../") {
			return true
		}
	}
	return false
}

// CheckProvenance checks a pin that has no verified builder. If required is true, an unsigned release is refused.
// If the registry serves no provenance, the finding has uncheckedSeverity.
func CheckProvenance(
	server addr.Address, provenance lock.Provenance, required bool, uncheckedSeverity finding.Severity,
) []finding.Finding {
	switch {
	case provenance.State == lock.Absent && required:
		problem := "is not signed"
		if provenance.Signer != "" {
			problem = "is " + provenance.Signer.String()
		}
		return []finding.Finding{newFinding(server, finding.Error, finding.ProvenanceRequired,
			problem+", and the stack requires a verified builder", "Pin a version that has provenance")}
	case provenance.Signer == lock.UnknownAuthority:
		return []finding.Finding{newFinding(server, uncheckedSeverity, finding.ProvenanceUnchecked,
			"has an unchecked builder, as it is "+provenance.Signer.String(),
			`A private repository on GitHub signs like this. Save the output of "gh attestation trusted-root", name `+
				`that file in MCPM_TRUSTED_ROOT and run "mcpm lock"`)}
	case provenance.State != lock.Absent && (required || provenance.Builder.Known()):
		problem := "has an unchecked builder, as the registry gives no provenance"
		if provenance.Builder.Known() {
			problem += "; an earlier version was built by " + provenance.Builder.String()
		}
		return []finding.Finding{newFinding(server, uncheckedSeverity, finding.ProvenanceUnchecked, problem,
			`Run "mcpm lock" where the registry serves provenance`)}
	}
	return nil
}

// newFinding starts the message with the server's address, and ends the remedy by offering a waiver.
func newFinding(
	server addr.Address, severity finding.Severity, rule finding.Rule, problem, remedy string,
) finding.Finding {
	return finding.Finding{
		Rule: rule, Severity: severity, Address: server,
		Message: fmt.Sprintf("%s %s", server, problem), Remedy: remedy + OrWaive(rule),
	}
}

// OrWaive returns the end of a remedy's last sentence, which offers a waiver as the alternative.
func OrWaive(rule finding.Rule) string {
	return fmt.Sprintf(", or add a waiver %q with a reason and an end date.", rule)
}
