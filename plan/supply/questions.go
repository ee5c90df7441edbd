package supply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"mcpm/guard/inspect"
	"mcpm/plan/trust"
	"mcpm/providers/advisories"
	"mcpm/providers/provenance"
	"mcpm/providers/registry"
	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

const deleted = "deleted"

// sourceToAsk returns the source to ask about the pin, or errInapplicable if the pin is a URL.
func (g *gatherer) sourceToAsk() (source.EvidenceSource, error) {
	if IsRemote(g.pinned.Pin) {
		return nil, errInapplicable
	}
	return g.evidenceSource(g.pinned.Pin)
}

// askAdvisories asks OSV about the tree's public packages. The names of private packages are not sent.
func (g *gatherer) askAdvisories(ctx context.Context) ([]advisories.Advisory, error) {
	origin, err := g.sourceToAsk()
	switch failure := g.osvFailure.Load(); {
	case err != nil:
		return nil, err
	case origin.Ecosystem() == "":
		return nil, errInapplicable
	case failure != nil:
		return nil, *failure
	}
	packages, err := g.packages()
	if err != nil {
		return nil, err
	}
	if g.offline {
		return nil, source.ErrOffline
	}
	private, err := origin.Private(ctx, packages)
	if _, local := errors.AsType[*fs.PathError](err); local {
		g.diskFailure = err
	}
	if err != nil {
		return nil, fmt.Errorf("its registry did not say which packages are private: %w", err)
	}
	g.evidence.Private = nil
	for _, p := range private {
		g.evidence.Private = append(g.evidence.Private, packageLabel(p.Name, p.Version))
	}
	public := slices.DeleteFunc(slices.Clone(packages), func(p source.Package) bool {
		return slices.Contains(private, p)
	})
	found, err := g.advisories.Query(ctx, origin.Ecosystem(), public)
	if errors.Is(err, source.ErrUnavailable) {
		g.osvFailure.Store(&err)
	}
	return found, err
}

// askPackageStatus asks the package registry whether it still publishes each package as it is locked.
func (g *gatherer) askPackageStatus(ctx context.Context) (report trust.PackageStatus, err error) {
	origin, err := g.sourceToAsk()
	if err != nil {
		return report, err
	}
	if g.offline {
		return report, source.ErrOffline
	}
	g.statuses, err = origin.PackageStatuses(ctx, g.pinned.Pin, g.pinned.Files)
	if err != nil {
		return report, err
	}
	for _, status := range g.statuses {
		withdrawal := status.Withdrawn
		if status.Gone {
			withdrawal = deleted
		}
		if withdrawal != "" {
			report.Withdrawn = append(report.Withdrawn, trust.Withdrawal{
				Package: packageLabel(status.Name, status.Version), Kind: withdrawal, Notice: status.Notice,
			})
		}
		if status.Differs != "" {
			report.Differences = append(report.Differences,
				packageLabel(status.Name, status.Version)+" has "+status.Differs)
		}
		if status.Mismatch != nil {
			report.Mismatches = append(report.Mismatches, *status.Mismatch)
		}
		report.Injection = cmp.Or(report.Injection, inspect.Injection(status.Description),
			inspect.Injection(status.Notice))
	}
	return report, nil
}

// askEntry asks the MCP registry whether the entry that the pin came from has changed.
func (g *gatherer) askEntry(ctx context.Context) (report trust.Entry, err error) {
	locked, err := g.Offer(g.pinned)
	switch {
	case err != nil:
		return report, err
	case locked == nil:
		return report, errInapplicable
	case g.offline:
		return report, source.ErrOffline
	}
	entry, err := g.Registry.Get(ctx, locked.Name, locked.Version)
	gone := errors.Is(err, registry.ErrNotFound)
	if gone {
		entry.Status = registry.Deleted
	} else if err != nil {
		return report, err
	}
	if entry.Status != registry.Active {
		name := stack.Source{Kind: stack.MCPRegistryKind, Name: locked.Name}.String()
		report.Withdrawn = []trust.Withdrawal{
			{Package: packageLabel(name, locked.Version), Kind: string(entry.Status), Notice: entry.StatusMessage},
		}
	}
	if !gone {
		report.NewTarget, report.Edited = compareOffers(*locked, entry)
	}
	return report, nil
}

// compareOffers compares a locked offer with the registry's current entry. newTarget is set if the entry now leads to
// another package, version or URL, and edited if only something else has changed.
func compareOffers(locked registry.Offer, entry registry.Entry) (newTarget string, edited bool) {
	current, err := entry.Offer(locked.Kind)
	if err != nil {
		current, err = entry.Offer("")
		if err != nil {
			return "nothing that mcpm can run", false
		}
	}
	if current.IsLockedAs(locked) {
		return "", false
	}
	if current.Target() != locked.Target() || current.Package.Version != locked.Package.Version {
		return strings.TrimSpace(packageLabel(current.Target(), current.Package.Version)), false
	}
	return "", true
}

// askProof verifies the pin's provenance. It does not trust the builder named in the lock, because anyone can edit a
// lock. The bundles here are Sigstore's signed statements, and not .mcpb files.
func (g *gatherer) askProof(ctx context.Context) (proof trust.Proof, err error) {
	origin, err := g.sourceToAsk()
	if err != nil {
		return proof, err
	}
	claimed := g.pinned.Pin.Provenance
	if g.offline && claimed.State != lock.Verified {
		return proof, errSkipped
	}
	var bundles [][]byte
	if claimed.State == lock.Verified {
		bundles, err = provenance.DecodeBundles(g.pinned.Files[provenance.FileName])
		if err != nil {
			return trust.Proof{Problem: firstLine(err)}, nil
		}
	} else {
		bundles, err = origin.SigstoreBundles(ctx, g.pinned.Pin, g.pinned.Files)
	}
	if errors.Is(err, source.ErrUnavailable) {
		// A mirror serves no provenance, so the earlier answer is kept. A registry outage looks the same here, but
		// askPackageStatus reports the outage.
		return trust.Proof{Live: g.evidence.Proof.Value.Live, Problem: g.evidence.Proof.Value.Problem}, nil
	} else if err != nil {
		return proof, err
	}
	prefer := provenance.Preference{Builders: []lock.Builder{claimed.Builder}}
	result, err := g.verify(ctx, origin, g.pinned, bundles, prefer)
	verified := result.Provenance
	switch _, invalid := errors.AsType[*provenance.InvalidError](err); {
	case invalid:
		proof.Problem = firstLine(err)
	case err != nil:
		return proof, err
	case verified.State == lock.Unavailable:
		proof.Live = verified
		proof.Live.Builder = claimed.Builder
	case claimed.State != lock.Verified:
		proof.Live = verified
	case verified.Builder != claimed.Builder, claimed.Commit != "" && verified.Commit != claimed.Commit:
		proof.Problem = "its bundles do not name the builder that " + lock.FileName + " does"
	default:
		proof.SignedAt = result.SignedAt
	}
	return proof, nil
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}

// summarizeLock fills in the evidence that comes from the lock rather than from a service.
func (g *gatherer) summarizeLock() error {
	evidence := &g.evidence
	packages, err := g.packages()
	if err != nil {
		return err
	}
	evidence.Tree, err = summarizeTree(g.pinned, packages, g.statuses)
	if err != nil {
		return err
	}
	offer, err := g.Offer(g.pinned)
	if err != nil || offer == nil {
		return err
	}
	evidence.Remote, evidence.Offer = offer.Remote != nil, trust.Offer{Hazards: offer.Hazards()}
	for _, text := range offer.Texts() {
		evidence.Offer.Injection = cmp.Or(evidence.Offer.Injection, inspect.Injection(text))
	}
	if imitated := trust.ImitatedName(stack.MCPRegistryKind, offer.Name); imitated != "" {
		evidence.Tree.LookAlikes = append(evidence.Tree.LookAlikes, trust.LookAlike{Name: offer.Name, Resembles: imitated})
	}
	return nil
}
