package pinning

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"mcpm/plan/supply"
	"mcpm/providers/provenance"
	"mcpm/providers/source"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

// maxParallel limits how many servers are resolved at once.
const maxParallel = 4

// Tracker announces a slow task. It returns functions that report the task's progress and its end.
type Tracker func(label string) (report source.Progress, done func())

// Resolver pins the servers of a stack.
type Resolver struct {
	Current Current
	Sources *supply.Sources
	Track   Tracker
	// Cutoff returns the latest acceptable release time for a resource, or the zero time if there is no limit.
	Cutoff func(address addr.Address, now time.Time) time.Time
	// Upgrade reports whether to resolve a server again although its pin fits.
	Upgrade func(addr.Address) bool
	// Repair allows replacing damaged files, which are otherwise an error. It also fetches unverified provenance
	// again.
	Repair bool
}

// IsLocked reports whether the lock has a pin that fits the server, or the server needs no pin.
func (r Resolver) IsLocked(server stack.Server) bool {
	return server.Package == nil || len(r.fitting(server.Name, *server.Package)) > 0
}

// Resolve returns a pin for each server that has a source, or else the reason why it has none.
func (r Resolver) Resolve(ctx context.Context, servers []stack.Server) (Set, Failures) {
	results, failures := make([]lock.Pinned, len(servers)), make([]error, len(servers))
	resolutions := map[string]func() (lock.Pinned, error){}
	var group errgroup.Group
	group.SetLimit(maxParallel)
	for i, server := range servers {
		if server.Package == nil {
			continue
		}
		kept, request, err := r.choose(server.Name, *server.Package)
		request.Prefer = provenance.Preference{Repository: server.Repository, Builders: r.lockedBuilders(server.Name)}
		switch {
		case err != nil:
			failures[i] = err
			continue
		case kept != nil && (!r.Repair || hasFinalProvenance(kept.Pin, server) || supply.IsRemote(kept.Pin)):
			results[i] = *kept
			continue
		}
		// Servers with the same request and no earlier pin share one resolution.
		key := server.Name
		if kept == nil && request.Earlier == nil {
			key = fmt.Sprint(request.Want, request.Before, request.Prefer)
		}
		if resolutions[key] == nil {
			resolutions[key] = sync.OnceValues(func() (lock.Pinned, error) { return r.fetch(ctx, kept, request) })
		}
		resolve := resolutions[key]
		group.Go(func() error {
			results[i], failures[i] = resolveAndInherit(addr.Server(server.Name), r.Current.candidates[server.Name], resolve)
			return nil
		})
	}
	_ = group.Wait() // Errors are collected in failures.

	set, failed := Set{}, Failures{}
	for i, server := range servers {
		if failures[i] != nil {
			failed[server.Name] = failures[i]
		} else if server.Package != nil {
			set[server.Name] = results[i]
		}
	}
	return set, failed
}

// hasFinalProvenance reports whether asking the registry again could not improve a pin. If the stack expects an image
// from another builder than the locked one, asking again may find that builder's signature.
func hasFinalProvenance(pin lock.Pin, server stack.Server) bool {
	return pin.Provenance.State == lock.Verified &&
		(!pin.IsImage() || server.Repository == "" || pin.Provenance.Builder.IsIn(server.Repository))
}

// lockedBuilders returns the builders in a server's pins. For a server without a pin, it returns the builders of the
// removed servers, because one of them may have been renamed.
func (r Resolver) lockedBuilders(server string) (builders []lock.Builder) {
	earlier := r.Current.candidates[server]
	if earlier == nil {
		earlier = r.Current.removed
	}
	for _, old := range earlier {
		builders = append(builders, old.Pin.Provenance.Builder)
	}
	return builders
}

// fetch resolves a new pin or, if kept is set, only asks again for the provenance of that pin.
func (r Resolver) fetch(ctx context.Context, kept *lock.Pinned, request supply.Request) (lock.Pinned, error) {
	_, done := r.Track("resolving " + request.Want.Source.String())
	defer done()
	if kept != nil {
		return r.Sources.AddProvenance(ctx, *kept, request.Prefer)
	}
	return r.Sources.Resolve(ctx, request)
}

// resolveAndInherit waits for a new pin, carries over provenance from the pins that it replaces, and turns a failed
// integrity check into a refusal.
func resolveAndInherit(
	address addr.Address, replaced []candidate, resolve func() (lock.Pinned, error),
) (lock.Pinned, error) {
	pinned, err := resolve()
	for _, old := range replaced {
		pinned = supply.Inherit(pinned, old.Pinned)
	}
	if mismatch, ok := errors.AsType[*source.DigestError](err); ok {
		return pinned, finding.Refusal(finding.DigestMismatch, address,
			fmt.Sprintf("%s cannot be locked: %v", address, mismatch),
			"A published version must never change. Ask its publisher why it changed, check any mirror that serves it, "+
				"or pin another version.")
	}
	if invalid, ok := errors.AsType[*provenance.InvalidError](err); ok {
		return pinned, finding.Refusal(finding.ProvenanceInvalid, address,
			fmt.Sprintf("%s has provenance that does not hold: %s", address, invalid.Reason),
			"Pin another version, and tell the publisher.")
	}
	if err != nil {
		return pinned, fmt.Errorf("cannot lock %s: %w", address, err)
	}
	return pinned, nil
}
