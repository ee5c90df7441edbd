package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"mcpm/plan/policy"
	"mcpm/plan/supply"
	"mcpm/plan/trust"
	"mcpm/providers/state"
	"mcpm/providers/store"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
)

// Result is how one check of a server came out.
type Result string

// The results.
const (
	Passed Result = "ok"
	Warned Result = "warning"
	Failed Result = "failed"
	Waived Result = "waived"
	// Unchecked is a service that could not be asked: neither a pass nor an accusation.
	Unchecked Result = "unchecked"
	// Nothing is a check that has nothing to look at.
	Nothing Result = "none"
)

// Verification is the lock, proved again.
type Verification struct {
	FormatVersion int               `json:"format_version"`
	Servers       []Verified        `json:"servers"`
	Findings      []finding.Finding `json:"findings"`
	Desired       Desired           `json:"-"`

	// unreached says that a module's registry did not answer, or a URL whose tools are locked and that lacks no sign-in.
	unreached bool
}

// Verified holds the checks of one pin.
type Verified struct {
	Address addr.Address `json:"address"`
	Version string       `json:"version"`
	// Builder says whether there is any provenance to check.
	Builder    lock.ProvenanceState `json:"builder,omitempty"`
	Digests    Result               `json:"digests"`
	Claim      Result               `json:"claim"`
	Provenance Result               `json:"provenance"`
	Advisories Result               `json:"advisories"`
	Store      Result               `json:"store"`
	// Tools is none unless the server was asked again.
	Tools Result `json:"tools"`
}

// Complete reports whether every service could be reached.
func (v Verification) Complete() bool {
	return !v.unreached && !slices.ContainsFunc(v.Servers, func(s Verified) bool {
		return slices.Contains([]Result{s.Digests, s.Claim, s.Provenance, s.Advisories}, Unchecked)
	})
}

// lockedStack reads a stack whose lock matches it.
func (w *Workspace) lockedStack(ctx context.Context, vars map[string]string) (Config, Desired, error) {
	config, resolver, err := w.open(ctx, vars)
	if err != nil {
		return Config{}, Desired{}, err
	}
	if problems := mismatches(config, resolver); len(problems) > 0 {
		return Config{}, Desired{}, mismatchError("", problems)
	}
	desired, err := w.resolve(ctx, config, resolver, config.Servers)
	return config, desired, err
}

// Verify asks every service anew about every pin, and judges the answers by the stack's policy.
func (w *Workspace) Verify(ctx context.Context, vars map[string]string) (Verification, error) {
	config, desired, err := w.lockedStack(ctx, vars)
	if err != nil {
		return Verification{}, err
	}
	locked := desired.Pins
	for _, name := range keysOf(locked) {
		if _, err := w.Supply.Packages(locked[name]); err != nil {
			return Verification{}, damagedLock(name, err)
		}
	}
	asked := inquiries(desired, Selection{}, locked)
	for name, one := range asked {
		one.freshness = supply.Strict
		asked[name] = one
	}
	dossiers, err := w.dossiers(ctx, asked)
	if err != nil {
		return Verification{}, err
	}

	verification := Verification{FormatVersion: ReportVersion, Servers: []Verified{}, Desired: desired}
	findings := config.Rules.Judge(desired.judged(dossiers, nil, state.Record{}), w.Supply.Now)
	for i, found := range findings {
		if evidence := dossiers[found.Address.Name()].Evidence; evidence != nil && found.Waiver == nil {
			findings[i].Severity = forVerify(found, *evidence)
		}
	}
	unconfirmed, err := w.confirmModules(ctx, config, nil)
	if err != nil {
		return Verification{}, err
	}
	findings = append(findings, unconfirmed...)
	verification.unreached = slices.ContainsFunc(unconfirmed, func(found finding.Finding) bool {
		return found.Rule == finding.RegistryUnchecked
	})
	for _, name := range keysOf(locked) {
		server := verified(name, dossiers[name], findings)
		if wanted := desired.Record.Servers[name]; wanted.NeedsTree() {
			var altered []finding.Finding
			server.Store, altered, err = w.verifyStore(name, wanted.Package.Tree)
			if err != nil {
				return Verification{}, err
			}
			findings = append(findings, altered...)
		}
		verification.Servers = append(verification.Servers, server)
	}
	verification.Findings = NewReport(nil, findings).Findings
	return verification, nil
}

// forVerify returns a finding's severity where the question is whether the
// lock is true, not whether to go ahead: what went unchecked accuses nobody.
func forVerify(found finding.Finding, evidence trust.Evidence) finding.Severity {
	switch {
	case found.Rule == finding.ProvenanceUnchecked, found.Rule == finding.TrustScore && !evidence.Complete():
		return finding.Warning
	case found.Rule == finding.ProvenanceUnlocked && evidence.Pin.Provenance.State == lock.Absent:
		return finding.Error
	}
	return found.Severity
}

func verified(name string, dossier policy.ServerEvidence, findings []finding.Finding) Verified {
	e, address := dossier.Evidence, addr.Server(name)
	outcome := func(usual Result, rules ...finding.Rule) Result {
		for _, found := range findings {
			switch {
			case found.Address != address || !slices.Contains(rules, found.Rule):
			case found.Severity == finding.Error:
				return Failed
			case usual == Unchecked:
			case found.Waiver == nil:
				usual = Warned
			case usual != Warned:
				usual = Waived
			}
		}
		return usual
	}
	proof := Nothing
	if e.Verified() {
		proof = Passed
	} else if outcome(Passed, finding.ProvenanceUnchecked) == Warned {
		proof = Unchecked
	}
	return Verified{
		Address: address,
		Version: e.Pin.Version,
		Builder: e.Pin.Provenance.State,
		Digests: outcome(resultOf(e.Listings), finding.DigestMismatch, finding.LockMismatch, finding.Deleted),
		Claim:   outcome(resultOf(e.Entry), finding.ClaimDrift, finding.ClaimMismatch),
		Provenance: outcome(proof, finding.ProvenanceInvalid, finding.ProvenanceDrift, finding.ProvenanceRegression,
			finding.ProvenanceRequired, finding.ProvenanceUnlocked, finding.UnexpectedBuilder),
		Advisories: outcome(resultOf(e.Advisories), finding.Malware, finding.Vulnerability),
		Store:      Nothing,
		Tools:      Nothing,
	}
}

func resultOf[T any](answer trust.Answer[T]) Result {
	switch {
	case answer.Inapplicable:
		return Nothing
	case answer.Unchecked != "":
		return Unchecked
	}
	return Passed
}

func (w *Workspace) verifyStore(name, tree string) (Result, []finding.Finding, error) {
	err := w.Home.Store().Check(tree)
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
		return Nothing, nil, nil
	}
	return Passed, nil, err
}
