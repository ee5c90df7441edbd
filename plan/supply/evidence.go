package supply

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"mcpm/plan/trust"
	"mcpm/providers/source"
	"mcpm/spec/lock"
)

// maxAge is how long a service's answer counts as current.
const maxAge = time.Hour

// Freshness decides when a cached answer is used instead of asking a service.
type Freshness int

const (
	// PreferCache asks only if the cached answer has expired.
	PreferCache Freshness = iota
	// PreferLive always asks, and falls back on an unexpired cached answer. Use it for pins that are about to change.
	PreferLive
	// RequireLive always asks, and marks the answer as unchecked if the service does not reply.
	RequireLive
)

// Evidence returns the evidence about a pin. An unreachable service is not an error: its answer is marked as
// unchecked.
func (s *Sources) Evidence(ctx context.Context, pinned lock.Pinned, freshness Freshness) (trust.Evidence, error) {
	g := &gatherer{Sources: s, pinned: pinned, freshness: freshness}
	g.evidence, g.cached = s.cache.load(pinned.Pin)
	cached := g.evidence
	if g.cached && !needsRefresh(g, cached.Advisories) && !needsRefresh(g, cached.PackageStatus) &&
		!needsRefresh(g, cached.Entry) && !needsRefresh(g, cached.Proof) {
		return cached, nil
	}
	// Servers that share a pin share one lookup.
	once, _ := s.gathered.LoadOrStore(fmt.Sprint(s.cache.path(pinned.Pin), freshness),
		sync.OnceValues(func() (trust.Evidence, error) {
			return g.gather(ctx)
		}))
	return once.(func() (trust.Evidence, error))()
}

// gatherer brings the evidence about one pin up to date.
type gatherer struct {
	*Sources
	pinned    lock.Pinned
	freshness Freshness
	evidence  trust.Evidence
	// cached is true if evidence was loaded from the cache.
	cached bool
	// packages parses the dependency tree on first use.
	packages func() ([]source.Package, error)
	// statuses is the registry's answer about each package, if it was asked in this run.
	statuses []source.PackageStatus
	// diskFailure is a local file error that prevented the query to OSV.
	diskFailure error
}

// gather asks, in parallel, every question whose cached answer cannot be used, and caches the result.
func (g *gatherer) gather(ctx context.Context) (trust.Evidence, error) {
	g.packages = sync.OnceValues(func() ([]source.Package, error) { return g.Packages(g.pinned) })
	if !g.cached {
		if _, err := g.packages(); err != nil {
			return trust.Evidence{}, err
		}
	}
	evidence := &g.evidence
	var answered [4]bool
	var questions sync.WaitGroup
	questions.Go(func() { answered[0] = refresh(ctx, g, &evidence.Advisories, g.askAdvisories) })
	questions.Go(func() { answered[1] = refresh(ctx, g, &evidence.PackageStatus, g.askPackageStatus) })
	questions.Go(func() { answered[2] = refresh(ctx, g, &evidence.Entry, g.askEntry) })
	questions.Go(func() { answered[3] = refresh(ctx, g, &evidence.Proof, g.askProof) })
	questions.Wait()
	// Return the disk error itself. Otherwise a new pin would be refused as unchecked, with misleading advice about
	// reaching OSV.
	if g.diskFailure != nil && g.freshness != PreferCache && evidence.Advisories.Unchecked != "" {
		return trust.Evidence{}, g.diskFailure
	}

	if !g.cached || g.statuses != nil {
		if err := g.summarizeLock(); err != nil {
			return trust.Evidence{}, err
		}
	}
	if ctx.Err() == nil && (!g.cached || answered != [4]bool{}) {
		g.cache.save(*evidence)
	}
	return *evidence, ctx.Err()
}

var (
	// errInapplicable means that a question does not apply to the pin.
	errInapplicable = errors.New("there is nothing to ask")
	// errSkipped means that a question was not asked, and that another answer already reports the cause.
	errSkipped = errors.New("it was not asked")
)

// isCurrent reports whether an answer is recent enough. One from far in the future means that the clock has changed.
func isCurrent[T any](g *gatherer, answer trust.Answer[T]) bool {
	age := g.Now.Sub(answer.At)
	return age < maxAge && age > -maxAge
}

func needsRefresh[T any](g *gatherer, answer trust.Answer[T]) bool {
	return !answer.Inapplicable && (g.freshness != PreferCache || !isCurrent(g, answer))
}

// refresh asks a question again if its cached answer cannot be used, and reports whether there is a new answer.
func refresh[T any](
	ctx context.Context, g *gatherer, answer *trust.Answer[T], question func(context.Context) (T, error),
) bool {
	if !needsRefresh(g, *answer) {
		return false
	}
	value, err := question(ctx)
	switch {
	case err == nil, errors.Is(err, errInapplicable):
		*answer = trust.Answer[T]{Value: value, At: g.Now, Inapplicable: err != nil}
		return true
	case errors.Is(err, errSkipped), g.freshness == PreferLive && isCurrent(g, *answer):
	case errors.Is(err, source.ErrOffline):
		answer.Unchecked = "mcpm is offline"
	default:
		answer.Unchecked = firstLine(err)
	}
	return false
}
