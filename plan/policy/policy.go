// Package policy turns evidence into findings, and decides which of them refuse.
//
// A risk is a warning unless the stack's policy sets its key. A wrong digest,
// an invalid signature and malware always refuse; a change of builder or of
// what a registry entry leads to refuses until a waiver accepts it. The package
// does no I/O.
package policy

import (
	"cmp"
	"fmt"
	"maps"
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
	"mcpm/spec/stack"
)

// Rules is all that a stack says about what it accepts. It is kept in a saved
// plan, which is judged again when it is applied.
type Rules struct {
	Stack   string                       `json:"stack"`
	Policy  stack.Policy                 `json:"policy"`
	Waivers []stack.Waiver               `json:"waivers,omitempty"`
	Guards  map[string]guarding.Settings `json:"guards,omitempty"`
	// Bounds holds the policies from above, and Modules those modules that come from a registry.
	Bounds  []stack.InheritedPolicy `json:"bounds,omitempty"`
	Modules map[string]Signed       `json:"modules,omitempty"`
	// Servers has an element for each server of the stack.
	Servers map[string]Declaration `json:"servers"`
}

// Declaration is what a server's own block contributes.
type Declaration struct {
	// Origin is its source, or "command:" and its program; empty for a URL.
	Origin     string `json:"origin"`
	Module     string `json:"module,omitempty"`
	Repository string `json:"repository,omitempty"`
	Via        string `json:"via,omitempty"`
	Bin        string `json:"bin,omitempty"`
	// Confined says that it is in a sandbox that it does not start without.
	Confined     bool     `json:"confined,omitempty"`
	AllowScripts []string `json:"allow_scripts,omitempty"`
	// Guard names its guard, and Enforced says that this does more than observe.
	Guard    string `json:"guard,omitempty"`
	Enforced bool   `json:"enforced,omitempty"`
	// EntryName is set where clients know it by another name than its own.
	EntryName string `json:"entry_name,omitempty"`
	// Clients are those that it is switched on for.
	Clients []string `json:"clients,omitempty"`
	// Power says what makes it worth steering, if anything does.
	Power string `json:"power,omitempty"`
	// Credentials names the places in the block that hold one.
	Credentials []string `json:"credentials,omitempty"`
	// Hazards describes what is dangerous in its command.
	Hazards []string `json:"hazards,omitempty"`
}

// ServerEvidence is the evidence about one server.
type ServerEvidence struct {
	// URL is where a remote server is.
	URL string
	// Evidence is nil for a server that has no pin.
	Evidence *trust.Evidence
	// New says that the pin is about to come into use, or is being proved again.
	New bool
	// Arrives says that the pin is a change, to the lock or to what runs here, and so must not go unchecked.
	Arrives bool
	// ReplacesRunner says that the apply replaces an entry of the user's in which npx or the like starts a package.
	ReplacesRunner bool
	// Republished lists what it holds with other bytes than the pins that it replaces.
	Republished []source.DigestError
	// Replaces holds the pins that the new one takes the place of, in the lock and on this machine.
	Replaces []lock.Pin
	// Previous is the evidence about the last of those, if there is any.
	Previous *trust.Evidence
	// Capture is zero if the server has not been asked for its tools.
	Capture lock.Capture
	Tools   pins.Catalog
	// Issuers are those that its earlier captures named, in the lock and on this machine.
	Issuers []string
}

// Scores returns the trust before and after; nil where there is none.
func (d ServerEvidence) Scores(now time.Time) (before, after *int) {
	if d.Evidence == nil || d.Evidence.Remote {
		return nil, nil
	}
	after = new(d.Evidence.Score(now).Total)
	if d.Previous == nil {
		return nil, after
	}
	// An outage between the two questions is no fault of the new release.
	previous := *d.Previous
	previous.Advisories.Unchecked = cmp.Or(previous.Advisories.Unchecked, d.Evidence.Advisories.Unchecked)
	return new(previous.Score(now).Total), after
}

// judge gathers the findings about one server.
type judge struct {
	ServerEvidence
	policy   stack.Policy
	declared Declaration
	address  addr.Address
	now      time.Time
	findings []finding.Finding
}

// Judge returns the findings about the servers that have a dossier, with waivers applied.
func (r Rules) Judge(evidence map[string]ServerEvidence, now time.Time) []finding.Finding {
	var findings []finding.Finding
	remarks := r.read(evidence, now)
	for _, name := range slices.Sorted(maps.Keys(evidence)) {
		j := judge{
			ServerEvidence: evidence[name], policy: r.Policy, declared: r.Servers[name], address: addr.Server(name), now: now,
		}
		j.declaration()
		j.pinning()
		j.issuer()
		j.scan(remarks[name], r.Guards[j.declared.Guard])
		j.names(r.offeredNames(name, j.Tools))
		if j.Evidence != nil {
			j.claim()
			j.metadata()
			j.listings()
		}
		if j.Evidence != nil && !j.Evidence.Remote {
			j.provenance()
			j.tree()
			j.advisories()
			j.score()
		}
		findings = append(findings, j.findings...)
	}
	waivable, firm := r.bounded(evidence, now)
	findings = r.waive(append(superseded(findings, waivable), r.neighbours(evidence, remarks, now)...), evidence, now)
	return slices.Concat(superseded(findings, firm), r.unsigned(), r.guards(evidence, now), r.crowding(evidence))
}

// report adds a finding whose message starts with the server's address.
func (j *judge) report(severity finding.Severity, rule finding.Rule, predicate, remedy string) {
	j.findings = append(j.findings, finding.Finding{
		Rule: rule, Severity: severity, Address: j.address, Message: fmt.Sprintf("%s %s", j.address, predicate),
		Remedy: remedy,
	})
}

func refusedIf(refused bool) finding.Severity {
	if refused {
		return finding.Error
	}
	return finding.Warning
}

func orWaive(rule finding.Rule) string {
	return fmt.Sprintf(", or add a waiver %q with a reason and an end date.", rule)
}

// some lists the first few of items.
func some(items []string) string {
	const most = 5
	if len(items) > most {
		return strings.Join(items[:most], ", ") + " and others"
	}
	return strings.Join(items, ", ")
}

// quoted sets a publisher's words apart, and keeps them short. An agent may be the one that reads them.
func quoted(text string) string {
	const most = 200
	if why := inspect.Injection(text); why != "" {
		return " (left out: text that " + why + ")"
	}
	if runes := []rune(text); len(runes) > most {
		text = string(runes[:most]) + "…"
	}
	if text == "" {
		return ""
	}
	return fmt.Sprintf(" (%q)", text)
}
