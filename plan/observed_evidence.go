package plan

import (
	"context"
	"maps"
	"sync"

	"golang.org/x/sync/errgroup"

	"mcpm/plan/policy"
	"mcpm/plan/supply"
	"mcpm/spec/addr"
	"mcpm/spec/lock"
)

// inquirers bounds how many servers' evidence is gathered at once.
const inquirers = 8

// inquiry asks for one server's dossier.
type inquiry struct {
	// pinned is nil for a server without a source.
	pinned    *lock.Pinned
	freshness supply.Freshness
	// replaces holds the other pins that the server has had, the one that runs here last.
	replaces []lock.Pinned
}

// inquiries covers the selected servers. A pin that is about to run here for
// the first time is asked about anew; for the others a recent answer will do.
func (w *Workspace) inquiries(desired Desired, selected Selection, seen Observed) map[string]inquiry {
	locked := seen.Lock.Set()
	all := map[string]inquiry{}
	for name := range desired.Record.Servers {
		if !selected.Has(addr.Server(name)) {
			continue
		}
		one := inquiry{pinned: lookup(desired.Pins, name), freshness: supply.Anew}
		if one.pinned != nil {
			one.replace(lookup(locked, name))
			if applied := seen.Applied.Servers[name].Package; applied != nil && applied.Pin.Equal(one.pinned.Pin) {
				one.freshness = supply.Recent
			} else if applied != nil {
				one.replace(new(w.installed(applied)))
			}
		}
		all[name] = one
	}
	return all
}

func (i *inquiry) replace(old *lock.Pinned) {
	if old != nil && !old.Pin.Equal(i.pinned.Pin) {
		i.replaces = append(i.replaces, *old)
	}
}

func (w *Workspace) dossiers(ctx context.Context, inquiries map[string]inquiry) (map[string]policy.Dossier, error) {
	var mutex sync.Mutex
	dossiers := make(map[string]policy.Dossier, len(inquiries))
	var group errgroup.Group
	group.SetLimit(inquirers)
	for name, one := range inquiries {
		group.Go(func() error {
			dossier, err := w.dossier(ctx, name, one)
			mutex.Lock()
			defer mutex.Unlock()
			dossiers[name] = dossier
			return err
		})
	}
	return dossiers, group.Wait()
}

func (w *Workspace) dossier(ctx context.Context, name string, one inquiry) (policy.Dossier, error) {
	if one.pinned == nil {
		return policy.Dossier{}, nil
	}
	_, done := w.Track("checking " + addr.Server(name).String())
	defer done()
	evidence, err := w.Supply.Evidence(ctx, *one.pinned, one.freshness)
	if err != nil {
		return policy.Dossier{}, damagedLock(name, err)
	}
	dossier := policy.Dossier{Evidence: &evidence}
	for _, old := range one.replaces {
		dossier.Replaces = append(dossier.Replaces, old.Pin)
		// An old pin whose files are gone or damaged only costs the comparison of scores.
		if maps.Equal(old.Files.Digests(), old.Pin.Files) && !supply.IsRemote(old.Pin) {
			if previous, err := w.Supply.Evidence(ctx, old, supply.Recent); err == nil {
				dossier.Previous = &previous
			}
		}
	}
	return dossier, nil
}
