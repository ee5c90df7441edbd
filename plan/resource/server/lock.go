package server

import (
	"context"
	"fmt"
	"slices"

	"mcpm/guard/pins"
	"mcpm/plan/change"
	"mcpm/plan/config"
	"mcpm/plan/pinning"
	"mcpm/plan/resource"
	"mcpm/plan/workspace"
	"mcpm/spec/addr"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// CheckLock lists the servers that have no pin that fits, and the pins that no server uses.
func (*Kind) CheckLock(cfg config.Config, resolver pinning.Resolver) []resource.LockMismatch {
	var mismatches []resource.LockMismatch
	unused := resolver.Current.Set()
	for _, server := range cfg.Servers {
		if !resolver.IsLocked(server) {
			mismatches = append(mismatches, resource.LockMismatch{Address: addr.Server(server.Name)})
		}
		if server.Package != nil {
			delete(unused, server.Name)
		}
	}
	for _, name := range sorted.Keys(unused) {
		mismatches = append(mismatches, resource.LockMismatch{Address: addr.Server(name), Unused: true})
	}
	return mismatches
}

// Pin resolves the selected servers.
func (*Kind) Pin(ctx context.Context, p *resource.Pinning) {
	selected := slices.DeleteFunc(slices.Clone(p.Config.Servers), func(server stack.Server) bool {
		return !p.Selected.Has(addr.Server(server.Name))
	})
	p.Resolver.Current.TrackRemoved(p.Config.Servers)
	p.Desired.Pins, p.Failures = p.Resolver.Resolve(ctx, selected)
}

// DiffLock compares each server's pin and capture with those in the lock.
func (*Kind) DiffLock(ctx context.Context, l *resource.LockComparison) (err error) {
	if l.Evidence == nil {
		l.Uncaptured, err = serversToCapture(l.Desired, l.Options, l.Selected)
		if err != nil {
			return err
		}
		inUse, replaced := l.Old.Pins, l.Old.Pins
		requests := NewEvidenceRequests(l.Desired, l.Selected, inUse, replaced)
		l.Evidence, err = requests.Gather(ctx, l.Workspace)
		if err != nil {
			return err
		}
	}
	for _, name := range sorted.Union(sorted.Keys(l.Old.Pins, l.Desired.Pins),
		sorted.Keys(l.Old.Captures, l.Desired.Captures)) {
		before := lockEntry{resource.Lookup(l.Old.Pins, name), l.Old.Captures[name]}
		after := lockEntry{resource.Lookup(l.Desired.Pins, name), l.Desired.Captures[name]}
		if !l.Selected.Has(addr.Server(name)) || before.samePin(after) && before.Capture == after.Capture {
			continue
		}
		serverChange, err := diffLockEntry(l.Workspace, name, before, after)
		if err != nil {
			return err
		}
		if !before.samePin(after) {
			serverChange.Trust = diffTrust(l.Evidence[name], l.Workspace.Sources.Now)
		}
		l.Changes = append(l.Changes, serverChange)
	}
	return nil
}

// serversToCapture lists the selected servers that have no capture or one that is worth retrying, the servers named by
// --target whose capture is incomplete, the remote servers that are being upgraded, and the servers that the user names
// with --probe.
func serversToCapture(
	desired resource.Desired, options resource.LockOptions, selected resource.Selection,
) ([]string, error) {
	var names []string
	var capturable []addr.Address
	for name, spec := range desired.CaptureSpecs {
		capturable = append(capturable, addr.Server(name))
		captured, isCaptured := desired.Captures[name]
		// A capture from --probe is never repeated here, because placeholder secrets might show fewer tools.
		incomplete := captured.Reason != "" && captured.State != lock.Probed
		if !isCaptured || captured.WorthRetrying() || incomplete && slices.Contains(options.Targets, addr.Server(name)) ||
			spec.Server.Remote != nil && options.Upgrades(addr.Server(name)) {
			names = append(names, name)
		}
	}
	for _, probe := range options.Probe {
		if selected.Except[probe] {
			continue
		}
		if _, recorded := desired.Record.Servers[probe.Name()]; recorded && !slices.Contains(capturable, probe) {
			return nil, remedy.With(fmt.Errorf("%s cannot be probed", probe),
				`Name a server that has no launch = "direct"`)
		}
		if err := resource.CheckKnown(probe, capturable); err != nil {
			return nil, err
		}
		names = append(names, probe.Name())
	}
	return slices.DeleteFunc(sorted.Union(names), func(name string) bool { return !selected.Has(addr.Server(name)) }), nil
}

// lockEntry is everything that a lock says about one server.
type lockEntry struct {
	pinned *lock.Pinned
	lock.Captured
}

func (e lockEntry) samePin(other lockEntry) bool {
	return e.pinned == other.pinned || e.pinned != nil && other.pinned != nil && e.pinned.Pin.Equal(other.pinned.Pin)
}

// object returns the entry as a plan shows it, or nil if the lock has nothing for the server.
func (e lockEntry) object() change.Object {
	object := &Object{}
	if e.pinned != nil {
		object = pinObject(e.pinned.Pin)
	} else if e.State == "" {
		return nil
	}
	object.Tools = e.Capture
	return object
}

// diffLockEntry returns the change to one server's entry in the lock, with its changed tools and packages.
func diffLockEntry(ws *workspace.Workspace, name string, before, after lockEntry) (change.Change, error) {
	serverChange := change.Change{Address: addr.Server(name), Before: before.object(), After: after.object()}
	if after.Tools != nil {
		old, _ := pins.ParseCatalog(before.Tools) // If the old file is damaged, every tool is shown as new.
		next, err := pins.ParseCatalog(after.Tools)
		if err != nil {
			return change.Change{}, err
		}
		serverChange.Tools = diffTools(old, next)
	}
	if after.pinned == nil || before.samePin(after) {
		return serverChange.InferAction(), nil
	}
	var lists packageLists
	var err error
	if before.pinned != nil {
		lists.before, err = ws.Sources.Packages(*before.pinned)
		if err != nil {
			serverChange.Reasons = []change.Reason{change.LockRebuilt}
		}
	}
	lists.after, err = ws.Sources.Packages(*after.pinned)
	serverChange.Packages = lists.diff()
	return serverChange.InferAction(), err
}
