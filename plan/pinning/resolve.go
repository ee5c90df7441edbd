package pinning

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"mcpm/providers/source"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

// resolvers bounds how many of an ecosystem's resolvers run at once.
const resolvers = 4

// Tracker announces a piece of slow work, and returns how to report on it.
type Tracker func(label string) (report source.Progress, done func())

// Resolver pins the servers of a stack.
type Resolver struct {
	Current Current
	Sources map[string]source.Source
	Track   Tracker
	// Upgrade names the servers whose pins are to move although they fit.
	Upgrade func(server string) bool
	// Repair allows replacing damaged files, which is otherwise refused.
	Repair bool
}

// Locked reports whether the lock has a pin that fits the server, or it needs none.
func (r Resolver) Locked(server stack.Server) bool {
	return server.Package == nil || len(r.fitting(server.Name, *server.Package)) > 0
}

// Resolve returns a pin for each of the servers that comes from a package.
func (r Resolver) Resolve(ctx context.Context, servers []stack.Server) (Set, error) {
	set := Set{}
	requests := map[string]source.Request{}
	for _, server := range servers {
		if server.Package == nil {
			continue
		}
		kept, request, err := r.choose(server.Name, *server.Package)
		switch {
		case err != nil:
			return nil, err
		case kept != nil:
			set[server.Name] = *kept
		default:
			requests[server.Name] = request
		}
	}
	return set, r.resolveAll(ctx, requests, set)
}

// choose returns the pin to keep, or else what to ask the source for.
func (r Resolver) choose(server string, want stack.Package) (*Pinned, source.Request, error) {
	request := source.Request{Want: want}
	if r.Upgrade != nil && r.Upgrade(server) {
		return nil, request, nil
	}
	kind := r.Sources[want.Source.Kind]
	if fitting := r.fitting(server, want); len(fitting) > 0 {
		// Where both sides of a merge fit, the later release is someone's deliberate upgrade.
		best := slices.MaxFunc(fitting, func(a, b candidate) int { return a.Pin.Released.Compare(b.Pin.Released) })
		if !r.Repair {
			if best.damage != "" {
				return nil, request, finding.Refusal(finding.DigestMismatch, addr.Server(server), best.damage,
					`Restore it from git, or run "mcpm lock" to make it again and review the difference.`)
			}
			return &best.Pinned, request, nil
		}
		if whole := best.whole(); whole != nil {
			if _, err := kind.Packages(whole.Pin, whole.Files); err == nil {
				return whole, request, nil
			}
		}
		request.Version, request.Earlier = best.Pin.Version, best.earlier
		return nil, request, nil
	}
	for _, old := range r.Current.candidates[server] {
		if old.Pin.Source != want.Source.String() {
			continue
		}
		request.Earlier = old.earlier
		// New overrides are no reason to move the server's own version.
		withOldOverrides := want
		withOldOverrides.Overrides = old.Pin.Overrides
		if kind.Fits(withOldOverrides, old.Pin) {
			request.Version = old.Pin.Version
		}
	}
	return nil, request, nil
}

func (r Resolver) fitting(server string, want stack.Package) []candidate {
	return slices.DeleteFunc(slices.Clone(r.Current.candidates[server]), func(have candidate) bool {
		return !r.Sources[want.Source.Kind].Fits(want, have.Pin)
	})
}

// whole returns the pin with its files, if either side of a merge has them.
func (c candidate) whole() *Pinned {
	for _, files := range c.earlier {
		if maps.Equal(files.Digests(), c.Pin.Files) {
			return &Pinned{Pin: c.Pin, Files: files}
		}
	}
	return nil
}

// resolveAll puts the answer to each request into set. Equal requests are made once.
func (r Resolver) resolveAll(ctx context.Context, requests map[string]source.Request, set Set) error {
	names := slices.Sorted(maps.Keys(requests))
	answers, failures := make([]Pinned, len(names)), make([]error, len(names))
	asked := map[string]func() (Pinned, error){}
	var group errgroup.Group
	group.SetLimit(resolvers)
	for i, name := range names {
		request := requests[name]
		key := name
		if request.Earlier == nil {
			key = fmt.Sprint(request)
		}
		if asked[key] == nil {
			asked[key] = sync.OnceValues(func() (Pinned, error) { return r.ask(ctx, request) })
		}
		answer := asked[key]
		group.Go(func() error {
			if answers[i], failures[i] = answer(); failures[i] != nil {
				failures[i] = fmt.Errorf("cannot lock %s: %w", addr.Server(name), failures[i])
			} else {
				failures[i] = r.checkRepublished(name, answers[i].Pin)
			}
			return nil
		})
	}
	_ = group.Wait() // Every failure is reported, not the first alone.
	for i, name := range names {
		set[name] = answers[i]
	}
	return errors.Join(failures...)
}

func (r Resolver) ask(ctx context.Context, request source.Request) (Pinned, error) {
	_, done := r.Track("resolving " + request.Want.Source.String())
	defer done()
	pin, files, err := r.Sources[request.Want.Source.Kind].Resolve(ctx, request)
	return Pinned{Pin: pin, Files: files}, err
}

// checkRepublished refuses other bytes under a version that is already locked.
func (r Resolver) checkRepublished(server string, pin lock.Pin) error {
	for _, old := range r.Current.candidates[server] {
		if old.Pin.Source == pin.Source && old.Pin.Version == pin.Version && old.Pin.Digest != pin.Digest {
			mismatch := &source.DigestError{Package: pin.Source + " " + pin.Version, Locked: old.Pin.Digest, Got: pin.Digest}
			return finding.Refusal(finding.DigestMismatch, addr.Server(server), mismatch.Error(),
				"Find out why. To trust the new bytes, delete the server's block from "+lock.FileName+" and lock again.")
		}
	}
	return nil
}
