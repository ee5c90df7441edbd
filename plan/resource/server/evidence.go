package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"

	"mcpm/plan/pinning"
	"mcpm/plan/policy"
	"mcpm/plan/resource"
	"mcpm/plan/supply"
	"mcpm/plan/workspace"
	"mcpm/providers/disk"
	"mcpm/spec/addr"
	"mcpm/spec/lock"
	"mcpm/spec/sorted"
)

// EvidenceRequests maps each server to its pending request to the registries and the advisory service.
type EvidenceRequests map[string]*evidenceRequest

type evidenceRequest struct {
	// pinned is nil for a server without a source.
	pinned *lock.Pinned
	// url is the address of a remote server.
	url       string
	freshness supply.Freshness
	// isNewPin is true if no server uses the pin yet, so that it must not be accepted unchecked.
	isNewPin bool
	// replaces holds the server's earlier pins, ending with the applied pin.
	replaces []lock.Pinned
}

// NewEvidenceRequests returns a request for each selected server. A pin in inUse may get a cached answer, and any
// other pin is looked up again. The sets in earlier hold the pins that the new pins replace and are compared with.
func NewEvidenceRequests(
	desired resource.Desired, selected resource.Selection, inUse pinning.Set, earlier ...pinning.Set,
) EvidenceRequests {
	// A server that was removed from the stack may only have been renamed.
	var removed []lock.Pinned
	for _, set := range earlier {
		for _, name := range sorted.Keys(set) {
			if _, inStack := desired.Rules.Servers[name]; !inStack {
				removed = append(removed, set[name])
			}
		}
	}
	requests := EvidenceRequests{}
	for name, server := range desired.Record.Servers {
		if !selected.Has(addr.Server(name)) {
			continue
		}
		request := &evidenceRequest{pinned: resource.Lookup(desired.Pins, name), freshness: supply.PreferCache}
		if server.Remote != nil {
			request.url = server.Remote.URL
		}
		if request.pinned != nil && !request.pinned.Pin.Equal(inUse[name].Pin) {
			request.freshness, request.isNewPin = supply.PreferLive, !hasPin(inUse, request.pinned.Pin)
			for _, old := range removed {
				if old.Pin.SamePackage(request.pinned.Pin) {
					request.addReplaced(&old)
				}
			}
		}
		for _, set := range earlier {
			request.addReplaced(resource.Lookup(set, name))
		}
		requests[name] = request
	}
	return requests
}

func hasPin(set pinning.Set, pin lock.Pin) bool {
	for _, pinned := range set {
		if pinned.Pin.Equal(pin) {
			return true
		}
	}
	return false
}

func (r *evidenceRequest) addReplaced(old *lock.Pinned) {
	if old != nil && r.pinned != nil && !old.Pin.Equal(r.pinned.Pin) {
		r.replaces = append(r.replaces, *old)
	}
}

// BypassCache makes every request accept only a fresh answer.
func (requests EvidenceRequests) BypassCache() {
	for _, request := range requests {
		request.freshness = supply.RequireLive
	}
}

// Gather makes the requests, and returns the evidence about each server.
func (requests EvidenceRequests) Gather(
	ctx context.Context, ws *workspace.Workspace,
) (map[string]policy.ServerEvidence, error) {
	return resource.Gather(sorted.Keys(requests), func(name string) (policy.ServerEvidence, error) {
		return requests[name].gather(ctx, ws, name)
	})
}

// gather returns the evidence about one server's pin, and about the pins that it replaces.
func (r *evidenceRequest) gather(
	ctx context.Context, ws *workspace.Workspace, name string,
) (policy.ServerEvidence, error) {
	if r.pinned == nil {
		return policy.ServerEvidence{URL: r.url}, nil
	}
	_, done := ws.Track("checking " + addr.Server(name).String())
	defer done()
	evidence, err := ws.Sources.Evidence(ctx, *r.pinned, r.freshness)
	if _, isFileError := errors.AsType[*fs.PathError](err); isFileError {
		return policy.ServerEvidence{}, disk.Advise(fmt.Errorf("cannot check %s: %w", addr.Server(name), err))
	}
	if err != nil {
		return policy.ServerEvidence{}, resource.DamagedLockError(name, err)
	}
	result := policy.ServerEvidence{
		URL: r.url, Evidence: &evidence, NewOrRechecked: r.freshness != supply.PreferCache, MustBeChecked: r.isNewPin,
	}
	for _, old := range r.replaces {
		result.Replaces = append(result.Replaces, old.Pin)
		result.Republished = append(result.Republished, ws.Sources.Republished(old, *r.pinned)...)
		// If an old pin's files are gone or damaged, the scores are just not compared.
		if maps.Equal(old.Files.Digests(), old.Pin.Files) && !supply.IsRemote(old.Pin) {
			if previous, err := ws.Sources.Evidence(ctx, old, supply.PreferCache); err == nil {
				result.Previous = &previous
			}
		}
	}
	return result, nil
}
