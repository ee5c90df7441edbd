// Package policy turns the evidence about servers into findings, and decides which findings refuse a plan.
//
// A risk is only a warning unless the stack's policy sets the matching attribute. A wrong digest, an invalid
// signature and malware always refuse a plan. A change of builder, or of the package that a registry entry points
// to, refuses a plan until a waiver accepts it. The checks that are repeated when a server starts are in package
// permit. This package does no I/O.
package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcpm/guard/inspect"
	"mcpm/guard/pins"
	"mcpm/plan/trust"
	"mcpm/providers/source"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/guarding"
	"mcpm/spec/lock"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// Rules holds a stack's policy, its waivers, and the declarations that they apply to. A saved plan stores the
// rules, and is checked against them again when it is applied.
type Rules struct {
	Stack   string                       `json:"stack"`
	Policy  stack.Policy                 `json:"policy"`
	Waivers []stack.Waiver               `json:"waivers,omitempty"`
	Guards  map[string]guarding.Settings `json:"guards,omitempty"`
	// Inherited holds the policies of the machine and of modules. Modules holds the modules that come from a
	// registry.
	Inherited []stack.InheritedPolicy `json:"bounds,omitempty"`
	Modules   map[string]SignedModule `json:"modules,omitempty"`
	// Servers has an element for each server of the stack.
	Servers map[string]Declaration `json:"servers"`

	// skills is set by [Rules.WithSkills], and is not saved with a plan.
	skills map[string]SkillEvidence
}

// Declaration holds the facts from a server's own block that the checks need.
type Declaration struct {
	// Origin is the server's source, or "command:" followed by its program. It is empty for a remote server.
	Origin string `json:"origin"`
	// Module names the module that declares the server. Repository, Via and Bin are the block's attributes.
	Module     string `json:"module,omitempty"`
	Repository string `json:"repository,omitempty"`
	Via        string `json:"via,omitempty"`
	Bin        string `json:"bin,omitempty"`
	// BundleDigest is the digest that the block gives as a bundle's version, if it gives one.
	BundleDigest string `json:"bundle_digest,omitempty"`
	// Confined is true if the server has a sandbox and cannot start without it.
	Confined     bool     `json:"confined,omitempty"`
	AllowScripts []string `json:"allow_scripts,omitempty"`
	// Guard names the server's guard. Enforced is true unless that guard only observes.
	Guard    string `json:"guard,omitempty"`
	Enforced bool   `json:"enforced,omitempty"`
	// EntryName is the server's name in client files, if that differs from its name in the stack.
	EntryName string `json:"entry_name,omitempty"`
	// Clients lists the clients for which the server is enabled.
	Clients []string `json:"clients,omitempty"`
	// Privilege says why the server is a valuable target for an attacker, such as "has secrets". It may be empty.
	Privilege string `json:"power,omitempty"`
	// Credentials names the attributes of the block that contain a credential.
	Credentials []string `json:"credentials,omitempty"`
	// OnDemand is true if the block itself asks to start the server on demand.
	OnDemand bool `json:"on_demand,omitempty"`
	// Hazards describes the dangerous arguments in the server's command.
	Hazards []string `json:"hazards,omitempty"`
}

// ServerEvidence holds everything that was found out about one server.
type ServerEvidence struct {
	// URL is set for a remote server.
	URL string
	// Evidence is nil for a server that has no pin.
	Evidence *trust.Evidence
	// NewOrRechecked is true if the pin is about to come into use, or is being verified again.
	NewOrRechecked bool
	// MustBeChecked is true if the pin is new to the lock or to this machine. The pin may then be refused because a
	// check could not run.
	MustBeChecked bool
	// ReplacesRunner is true if applying replaces a user's entry that starts a package with a runner such as npx.
	ReplacesRunner bool
	// Republished lists the packages that have the same version as in a replaced pin, but different bytes.
	Republished []source.DigestError
	// Replaces holds the pins, in the lock and on this machine, that the new pin replaces.
	Replaces []lock.Pin
	// Previous is the evidence about the last pin in Replaces, if there is any.
	Previous *trust.Evidence
	// Capture is zero if the server has not been asked for its tools.
	Capture lock.Capture
	Tools   pins.Catalog
	// Issuers lists the OAuth issuers named by the server's earlier captures, in the lock and on this machine.
	Issuers []string
}

// Scores returns the trust scores of the previous pin and the new pin. Either is nil if there is no such score.
func (e ServerEvidence) Scores(now time.Time) (before, after *int) {
	if e.Evidence == nil || e.Evidence.Remote {
		return nil, nil
	}
	after = new(e.Evidence.Score(now).Total)
	if e.Previous == nil {
		return nil, after
	}
	// If OSV could not be asked about the new pin, treat the old pin as unchecked too, so that an outage does not
	// look like a drop in trust.
	previous := *e.Previous
	previous.Advisories.Unchecked = cmp.Or(previous.Advisories.Unchecked, e.Evidence.Advisories.Unchecked)
	return new(previous.Score(now).Total), after
}

// checker collects the findings about one server or other resource.
type checker struct {
	ServerEvidence
	policy   stack.Policy
	declared Declaration
	address  addr.Address
	now      time.Time
	findings []finding.Finding
}

// Check returns the findings about the servers in evidence, with waivers applied.
func (r Rules) Check(evidence map[string]ServerEvidence, now time.Time) []finding.Finding {
	var findings []finding.Finding
	scans := r.scanDefinitions(evidence, now)
	for _, name := range sorted.Keys(evidence) {
		c := checker{
			ServerEvidence: evidence[name], policy: r.Policy, declared: r.Servers[name], address: addr.Server(name), now: now,
		}
		c.checkDeclaration()
		c.checkFirstUse()
		c.checkIssuer()
		c.checkDefinitions(scans[name], r.Guards[c.declared.Guard])
		c.checkToolNames(r.offeredNames(name, c.Tools))
		if c.Evidence != nil {
			c.checkRegistryEntry()
			c.checkRegistryText()
			c.checkPackageStatus()
		}
		if c.Evidence != nil && !c.Evidence.Remote {
			c.checkProvenance()
			c.checkPackages()
			c.checkAdvisories()
			c.checkScore()
		}
		findings = append(findings, c.findings...)
	}
	findings = append(findings, r.checkSkills(now)...)
	waivable, unwaivable := r.checkInherited(evidence, now)
	findings = r.applyWaivers(append(replaceFindings(findings, waivable), r.checkNeighbours(evidence, scans, now)...),
		evidence, now)
	return slices.Concat(replaceFindings(findings, unwaivable), r.checkModuleSignatures(),
		r.checkGuardBlocks(evidence, now), r.checkToolCounts(evidence))
}

// report adds a finding whose message is the resource's address followed by the predicate.
func (c *checker) report(severity finding.Severity, rule finding.Rule, predicate, remedy string) {
	c.findings = append(c.findings, finding.Finding{
		Rule: rule, Severity: severity, Address: c.address, Message: fmt.Sprintf("%s %s", c.address, predicate),
		Remedy: remedy,
	})
}

func errorIf(refused bool) finding.Severity {
	if refused {
		return finding.Error
	}
	return finding.Warning
}

// listFirstFew joins up to five items with commas, and adds "and others" if there are more.
func listFirstFew(items []string) string {
	const limit = 5
	if len(items) > limit {
		return strings.Join(items[:limit], ", ") + " and others"
	}
	return strings.Join(items, ", ")
}

// quoteUntrusted returns someone else's text, such as a publisher's notice, shortened, quoted and in parentheses. Text
// that looks like a prompt injection is left out, because an agent may read the finding.
func quoteUntrusted(text string) string {
	const limit = 200
	if why := inspect.Injection(text); why != "" {
		return " (left out: text that " + why + ")"
	}
	if runes := []rune(text); len(runes) > limit {
		text = string(runes[:limit]) + "…"
	}
	if text == "" {
		return ""
	}
	return fmt.Sprintf(" (%q)", text)
}
