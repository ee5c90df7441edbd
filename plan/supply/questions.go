package supply

import (
	"bytes"
	"cmp"
	"context"
	"errors"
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

// kind is [Supply.Kind] for a question, which does not apply to a pin without bytes.
func (g *gathering) kind() (Kind, error) {
	if IsRemote(g.pinned.Pin) {
		return nil, errInapplicable
	}
	return g.Kind(g.pinned.Pin)
}

func (g *gathering) askAdvisories(ctx context.Context) ([]advisories.Advisory, error) {
	kind, err := g.kind()
	switch failure := g.osvFailure.Load(); {
	case err != nil:
		return nil, err
	case kind.Ecosystem() == "":
		return nil, errInapplicable
	case failure != nil:
		return nil, *failure
	}
	packages, err := g.packages()
	if err != nil {
		return nil, err
	}
	found, err := g.advisories.Query(ctx, kind.Ecosystem(), packages)
	if errors.Is(err, source.ErrUnavailable) {
		g.osvFailure.Store(&err)
	}
	return found, err
}

func (g *gathering) askListings(ctx context.Context) (report trust.Listings, err error) {
	kind, err := g.kind()
	if err != nil {
		return report, err
	}
	if g.offline {
		return report, source.ErrOffline
	}
	if g.listings, err = kind.Listings(ctx, g.pinned.Pin, g.pinned.Files); err != nil {
		return report, err
	}
	for _, listing := range g.listings {
		how := listing.Withdrawn
		if listing.Gone {
			how = deleted
		}
		if how != "" {
			report.Withdrawn = append(report.Withdrawn, trust.Withdrawal{Package: label(listing.Name, listing.Version), How: how, Notice: listing.Notice})
		}
		if listing.Mismatch != nil {
			report.Mismatches = append(report.Mismatches, *listing.Mismatch)
		}
		report.Injection = cmp.Or(report.Injection, inspect.Injection(listing.Description), inspect.Injection(listing.Notice))
	}
	return report, nil
}

func (g *gathering) askEntry(ctx context.Context) (report trust.Entry, err error) {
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
		name := stack.Source{Kind: stack.Listed, Name: locked.Name}.String()
		report.Withdrawn = []trust.Withdrawal{{Package: label(name, locked.Version), How: string(entry.Status), Notice: entry.StatusMessage}}
	}
	if !gone {
		report.Moved, report.Edited = compareOffers(*locked, entry)
	}
	return report, nil
}

func compareOffers(locked registry.Offer, entry registry.Entry) (moved string, edited bool) {
	now, err := entry.Offer(locked.Kind)
	if err != nil {
		if now, err = entry.Offer(""); err != nil {
			return "nothing that mcpm can run", false
		}
	}
	if now.Target() != locked.Target() || now.Package.Version != locked.Package.Version {
		return strings.TrimSpace(label(now.Target(), now.Package.Version)), false
	}
	return "", !bytes.Equal(now.Bytes(), locked.Bytes())
}

// askProof verifies the lock's own bundles, since anyone can write a builder into a lock.
func (g *gathering) askProof(ctx context.Context) (problem string, err error) {
	claimed := g.pinned.Pin.Provenance
	kind, err := g.kind()
	if err != nil {
		return "", err
	}
	if claimed.State != lock.Verified {
		return "", errInapplicable
	}
	var proved lock.Provenance
	bundles, err := provenance.Unpack(g.pinned.Files[provenance.FileName])
	if err == nil {
		proved, err = g.verify(ctx, kind, g.pinned, bundles)
	}
	switch {
	case errors.Is(err, source.ErrUnavailable), ctx.Err() != nil:
		return "", cmp.Or(err, ctx.Err())
	case err != nil:
		problem, _, _ = strings.Cut(err.Error(), "\n")
	case proved != claimed:
		problem = "its bundles do not name the builder that " + lock.FileName + " does"
	}
	return problem, nil
}

// sumUpLock fills in the evidence that needs no service.
func (g *gathering) sumUpLock() error {
	e := &g.evidence
	packages, err := g.packages()
	if err != nil {
		return err
	}
	if e.Tree, err = sumUp(g.pinned, packages, g.listings); err != nil {
		return err
	}
	offer, err := g.Offer(g.pinned)
	if err != nil || offer == nil {
		return err
	}
	e.Remote, e.Offer = offer.Remote != nil, trust.Offer{Hazards: offer.Hazards()}
	for _, text := range offer.Texts() {
		e.Offer.Injection = cmp.Or(e.Offer.Injection, inspect.Injection(text))
	}
	if like := trust.Imitates(stack.Listed, offer.Name); like != "" {
		e.Tree.LookAlikes = append(e.Tree.LookAlikes, trust.LookAlike{Name: offer.Name, Like: like})
	}
	return nil
}
