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

// Freshness says when services are asked.
type Freshness int

const (
	// Recent asks only where the cached answer is no longer current.
	Recent Freshness = iota
	// Anew always asks, and falls back on a current answer. It is for what is about to change.
	Anew
	// Strict always asks, and a question that goes unanswered is unchecked.
	Strict
)

// Evidence returns what is known about a pin. A service that cannot be asked is
// no error: its answer says that it is unchecked.
func (s *Sources) Evidence(ctx context.Context, pinned lock.Pinned, freshness Freshness) (trust.Evidence, error) {
	g := &gathering{Sources: s, pinned: pinned, freshness: freshness}
	g.evidence, g.cached = s.cache.load(pinned.Pin)
	if e := g.evidence; g.cached && !due(g, e.Advisories) && !due(g, e.Listings) && !due(g, e.Entry) && !due(g, e.Proof) {
		return e, nil
	}
	once, _ := s.gathering.LoadOrStore(fmt.Sprint(s.cache.path(pinned.Pin), freshness),
		sync.OnceValues(func() (trust.Evidence, error) {
			return g.gather(ctx)
		}))
	return once.(func() (trust.Evidence, error))()
}

// gathering brings the evidence about one pin up to date.
type gathering struct {
	*Sources
	pinned    lock.Pinned
	freshness Freshness
	evidence  trust.Evidence
	// cached says that evidence began as an earlier run's.
	cached bool
	// packages parses the tree when it is first needed.
	packages func() ([]source.Package, error)
	listings []source.Listing
	// diskFailure is a fault of this machine that kept OSV from being asked.
	diskFailure error
}

func (g *gathering) gather(ctx context.Context) (trust.Evidence, error) {
	g.packages = sync.OnceValues(func() ([]source.Package, error) { return g.Packages(g.pinned) })
	if !g.cached {
		if _, err := g.packages(); err != nil {
			return trust.Evidence{}, err
		}
	}
	e := &g.evidence
	var answered [4]bool
	var questions sync.WaitGroup
	questions.Go(func() { answered[0] = ask(ctx, g, &e.Advisories, g.askAdvisories) })
	questions.Go(func() { answered[1] = ask(ctx, g, &e.Listings, g.askListings) })
	questions.Go(func() { answered[2] = ask(ctx, g, &e.Entry, g.askEntry) })
	questions.Go(func() { answered[3] = ask(ctx, g, &e.Proof, g.askProof) })
	questions.Wait()
	// A new pin would be refused for it, with a remedy that is about OSV.
	if g.diskFailure != nil && g.freshness != Recent && e.Advisories.Unchecked != "" {
		return trust.Evidence{}, g.diskFailure
	}

	if !g.cached || g.listings != nil {
		if err := g.sumUpLock(); err != nil {
			return trust.Evidence{}, err
		}
	}
	if ctx.Err() == nil && (!g.cached || answered != [4]bool{}) {
		g.cache.save(*e)
	}
	return *e, ctx.Err()
}

var (
	// errInapplicable is the reply to a question that makes no sense for a pin.
	errInapplicable = errors.New("there is nothing to ask")
	// errSkipped is that to one whose going unanswered is reported with another.
	errSkipped = errors.New("it was not asked")
)

func current[T any](g *gathering, answer trust.Answer[T]) bool {
	age := g.Now.Sub(answer.At)
	return age < maxAge && age > -maxAge
}

func due[T any](g *gathering, answer trust.Answer[T]) bool {
	return !answer.Inapplicable && (g.freshness != Recent || !current(g, answer))
}

// ask puts a question if it is due, and reports whether there is a new answer.
func ask[T any](
	ctx context.Context, g *gathering, answer *trust.Answer[T], question func(context.Context) (T, error),
) bool {
	if !due(g, *answer) {
		return false
	}
	value, err := question(ctx)
	switch {
	case err == nil, errors.Is(err, errInapplicable):
		*answer = trust.Answer[T]{Value: value, At: g.Now, Inapplicable: err != nil}
		return true
	case errors.Is(err, errSkipped), g.freshness == Anew && current(g, *answer):
	case errors.Is(err, source.ErrOffline):
		answer.Unchecked = "mcpm is offline"
	default:
		answer.Unchecked = firstLine(err)
	}
	return false
}
