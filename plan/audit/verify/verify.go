// Package verify implements "mcpm verify", which checks that the registries, the advisory service and the store
// still agree with the lock.
package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"mcpm/plan"
	"mcpm/plan/change"
	"mcpm/plan/resource"
	"mcpm/plan/resource/module"
	"mcpm/plan/resource/server"
	"mcpm/plan/resource/skill"
	"mcpm/plan/supply"
	"mcpm/plan/trust"
	"mcpm/plan/workspace"
	"mcpm/providers/state"
	"mcpm/providers/store"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
	"mcpm/spec/sorted"
)

// Result is the outcome of one check of a server.
type Result string

// These are the possible results of a check.
const (
	Passed Result = "ok"
	Warned Result = "warning"
	Failed Result = "failed"
	Waived Result = "waived"
	// Unchecked means that a service could not be asked, so the check neither passed nor failed.
	Unchecked Result = "unchecked"
	// NotApplicable means that the check does not apply.
	NotApplicable Result = "none"
)

// Report is the outcome of checking the whole lock.
type Report struct {
	FormatVersion int               `json:"format_version"`
	Servers       []Checks          `json:"servers"`
	Skills        []Checks          `json:"skills,omitempty"`
	Findings      []finding.Finding `json:"findings"`
	Desired       resource.Desired  `json:"-"`
	// unreachable is true if a module's registry, or a remote server that needs no sign-in, did not answer.
	unreachable bool
}

// Checks holds the results for one server.
type Checks struct {
	Address addr.Address `json:"address"`
	Version string       `json:"version"`
	// ProvenanceState is the state in the lock, which says whether there is any provenance to check.
	ProvenanceState lock.ProvenanceState `json:"builder,omitempty"`
	Digests         Result               `json:"digests"`
	RegistryEntry   Result               `json:"claim"`
	Provenance      Result               `json:"provenance"`
	Advisories      Result               `json:"advisories"`
	Store           Result               `json:"store"`
	// Tools is [NotApplicable] unless the server was asked for its tools again.
	Tools Result `json:"tools"`
}

// Complete reports whether every service could be reached.
func (r Report) Complete() bool {
	return !r.unreachable && !slices.ContainsFunc(slices.Concat(r.Servers, r.Skills), func(s Checks) bool {
		return slices.Contains([]Result{s.Digests, s.RegistryEntry, s.Provenance, s.Advisories}, Unchecked)
	})
}

// CheckLock asks every service again about every pin, and checks the answers against the stack's policy.
func CheckLock(ctx context.Context, ws *workspace.Workspace, vars map[string]string) (Report, error) {
	desired, err := plan.DesiredFromLock(ctx, ws, vars)
	if err != nil {
		return Report{}, err
	}
	for _, name := range sorted.Keys(desired.Pins) {
		if _, err := ws.Sources.Packages(desired.Pins[name]); err != nil {
			return Report{}, resource.DamagedLockError(name, err)
		}
	}
	requests := server.NewEvidenceRequests(desired, resource.Selection{}, desired.Pins)
	requests.BypassCache()
	evidence, err := requests.Gather(ctx, ws)
	if err != nil {
		return Report{}, err
	}
	inquiry := skill.Inquiry{Pins: desired.Skills, Checked: desired.Skills, Freshness: supply.RequireLive}
	skills, err := inquiry.Gather(ctx, ws)
	if err != nil {
		return Report{}, err
	}
	findings := desired.Rules.WithSkills(skills).Check(desired.AddTools(evidence, nil, state.Record{}), ws.Sources.Now)
	for i, found := range findings {
		pinEvidence := evidence[found.Address.Name()].Evidence
		if found.Address.Kind() == addr.KindSkill {
			pinEvidence = skills[found.Address.Name()].Evidence
		}
		if pinEvidence != nil && found.Waiver == nil {
			findings[i].Severity = pinEvidence.SeverityForLock(found)
		}
	}
	unconfirmed, err := module.CheckPublished(ctx, ws, desired, nil)
	if err != nil {
		return Report{}, err
	}
	findings = append(findings, unconfirmed...)
	report := Report{FormatVersion: change.FormatVersion, Servers: []Checks{}, Desired: desired}
	report.unreachable = slices.ContainsFunc(unconfirmed, func(found finding.Finding) bool {
		return found.Rule == finding.RegistryUnchecked
	})
	for _, name := range sorted.Keys(desired.Pins) {
		checks := summarize(addr.Server(name), evidence[name].Evidence, findings)
		if recorded := desired.Record.Servers[name]; recorded.NeedsTree() {
			var altered []finding.Finding
			checks.Store, altered, err = checkStore(ws, name, recorded.Package.Tree)
			if err != nil {
				return Report{}, err
			}
			findings = append(findings, altered...)
		}
		report.Servers = append(report.Servers, checks)
	}
	for _, name := range sorted.Keys(skills) {
		if pinEvidence := skills[name].Evidence; pinEvidence != nil {
			report.Skills = append(report.Skills, summarize(addr.Skill(name), pinEvidence, findings))
		}
	}
	report.Findings = change.NewReport(nil, findings).Findings
	return report, nil
}

// summarize turns the findings about a server or a skill into one result for each check.
func summarize(address addr.Address, evidence *trust.Evidence, findings []finding.Finding) Checks {
	// outcome returns the worst result among the findings of the rules, or result if there are none. Only an error
	// overrides Unchecked.
	outcome := func(result Result, rules ...finding.Rule) Result {
		for _, found := range findings {
			switch {
			case found.Address != address || !slices.Contains(rules, found.Rule):
			case found.Severity == finding.Error:
				return Failed
			case result == Unchecked:
			case found.Waiver == nil:
				result = Warned
			case result != Warned:
				result = Waived
			}
		}
		return result
	}
	provenanceResult := NotApplicable
	if evidence.Verified() {
		provenanceResult = Passed
	} else if outcome(Passed, finding.ProvenanceUnchecked) == Warned {
		provenanceResult = Unchecked
	}
	return Checks{
		Address:         address,
		Version:         evidence.Pin.Version,
		ProvenanceState: evidence.Pin.Provenance.State,
		Digests: outcome(resultOf(evidence.PackageStatus), finding.DigestMismatch, finding.LockMismatch,
			finding.Deleted),
		RegistryEntry: outcome(resultOf(evidence.Entry), finding.ClaimDrift, finding.ClaimMismatch),
		Provenance: outcome(provenanceResult, finding.ProvenanceInvalid, finding.ProvenanceDrift,
			finding.ProvenanceRegression, finding.ProvenanceRequired, finding.ProvenanceUnlocked, finding.UnexpectedBuilder),
		Advisories: outcome(resultOf(evidence.Advisories), finding.Malware, finding.Vulnerability),
		Store:      NotApplicable,
		Tools:      NotApplicable,
	}
}

func resultOf[T any](answer trust.Answer[T]) Result {
	switch {
	case answer.Inapplicable:
		return NotApplicable
	case answer.Unchecked != "":
		return Unchecked
	}
	return Passed
}

// checkStore checks that an installed tree still has the locked bytes. A tree that is not installed is not checked.
func checkStore(ws *workspace.Workspace, name, tree string) (Result, []finding.Finding, error) {
	err := ws.Home.Store().Check(tree)
	if altered, ok := errors.AsType[*store.AlteredError](err); ok {
		return Failed, []finding.Finding{{
			Rule:     finding.StoreAltered,
			Severity: finding.Error,
			Address:  addr.Server(name),
			Message:  fmt.Sprintf("%s was altered in the store: %s %s", addr.Server(name), altered.Path, altered.Reason),
			Remedy:   `Run "mcpm apply" to install the reviewed bytes again.`,
		}}, nil
	}
	if errors.Is(err, store.ErrMissing) {
		return NotApplicable, nil, nil
	}
	return Passed, nil, err
}
