package plan

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"sync"

	"golang.org/x/sync/errgroup"

	"mcpm/plan/pinning"
	"mcpm/plan/policy"
	"mcpm/plan/supply"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
)

// inquirers bounds how many servers' evidence is gathered at once.
const inquirers = 8

// inquiry asks for one server's dossier.
type inquiry struct {
	// pinned is nil for a server without a source.
	pinned *lock.Pinned
	// url is where a remote server is, with all its inputs filled in.
	url       string
	freshness supply.Freshness
	// arrives says that no server has the pin yet.
	arrives bool
	// replaces holds the other pins that the server has had, the one that runs here last.
	replaces []lock.Pinned
}

// inquiries covers the selected servers. A pin that is not in use yet, by the
// measure of inUse, is asked about anew; for the others a recent answer will do.
func inquiries(desired Desired, selected Selection, inUse pinning.Set, earlier ...pinning.Set) map[string]inquiry {
	// A server that has left the stack may have come back under another name.
	var departed []lock.Pinned
	for _, pins := range earlier {
		for _, name := range keysOf(pins) {
			if _, stays := desired.Rules.Servers[name]; !stays {
				departed = append(departed, pins[name])
			}
		}
	}
	all := map[string]inquiry{}
	for name, server := range desired.Record.Servers {
		if !selected.Has(addr.Server(name)) {
			continue
		}
		one := inquiry{pinned: lookup(desired.Pins, name), freshness: supply.Recent}
		if server.Remote != nil {
			one.url = server.Remote.URL
		}
		if one.pinned != nil && !one.pinned.Pin.Equal(inUse[name].Pin) {
			one.freshness, one.arrives = supply.Anew, !holds(inUse, one.pinned.Pin)
			for _, old := range departed {
				if old.Pin.SamePackage(one.pinned.Pin) {
					one.replace(&old)
				}
			}
		}
		for _, pins := range earlier {
			one.replace(lookup(pins, name))
		}
		all[name] = one
	}
	return all
}

func holds(pins pinning.Set, pin lock.Pin) bool {
	for _, pinned := range pins {
		if pinned.Pin.Equal(pin) {
			return true
		}
	}
	return false
}

// appliedPins returns the pins that run here, with their files where they may be compared with others.
func (w *Workspace) appliedPins(applied state.Record, desired pinning.Set) pinning.Set {
	pins := pinning.Set{}
	for name, server := range applied.Servers {
		switch pkg := server.Package; {
		case pkg == nil:
		case pkg.Pin.Equal(desired[name].Pin):
			pins[name] = desired[name]
		default:
			pins[name] = w.installed(pkg)
		}
	}
	return pins
}

func (i *inquiry) replace(old *lock.Pinned) {
	if old != nil && i.pinned != nil && !old.Pin.Equal(i.pinned.Pin) {
		i.replaces = append(i.replaces, *old)
	}
}

func (w *Workspace) dossiers(
	ctx context.Context, inquiries map[string]inquiry,
) (map[string]policy.ServerEvidence, error) {
	var mutex sync.Mutex
	dossiers := make(map[string]policy.ServerEvidence, len(inquiries))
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

func (w *Workspace) dossier(ctx context.Context, name string, one inquiry) (policy.ServerEvidence, error) {
	if one.pinned == nil {
		return policy.ServerEvidence{URL: one.url}, nil
	}
	_, done := w.Track("checking " + addr.Server(name).String())
	defer done()
	evidence, err := w.Supply.Evidence(ctx, *one.pinned, one.freshness)
	if _, local := errors.AsType[*fs.PathError](err); local {
		return policy.ServerEvidence{}, remedy.With(fmt.Errorf("cannot check %s: %w", addr.Server(name), err),
			"Check that folder's permissions and the free space, then try again")
	}
	if err != nil {
		return policy.ServerEvidence{}, damagedLock(name, err)
	}
	dossier := policy.ServerEvidence{
		URL: one.url, Evidence: &evidence, New: one.freshness != supply.Recent, Arrives: one.arrives,
	}
	for _, old := range one.replaces {
		dossier.Replaces = append(dossier.Replaces, old.Pin)
		dossier.Republished = append(dossier.Republished, w.Supply.Republished(old, *one.pinned)...)
		// An old pin whose files are gone or damaged only costs the comparison of scores.
		if maps.Equal(old.Files.Digests(), old.Pin.Files) && !supply.IsRemote(old.Pin) {
			if previous, err := w.Supply.Evidence(ctx, old, supply.Recent); err == nil {
				dossier.Previous = &previous
			}
		}
	}
	return dossier, nil
}
