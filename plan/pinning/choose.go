package pinning

import (
	"maps"
	"slices"

	"mcpm/plan/supply"
	"mcpm/spec/addr"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

// choose returns the existing pin to keep for a server, or else nil and the request for a new pin.
func (r Resolver) choose(server string, want stack.Package) (*lock.Pinned, supply.Request, error) {
	request := supply.Request{Want: want, Before: r.Cutoff(addr.Server(server), r.Sources.Now)}
	if r.Upgrade != nil && r.Upgrade(addr.Server(server)) {
		return nil, request, nil
	}
	if fitting := r.fitting(server, want); len(fitting) > 0 {
		// If both sides of a merge conflict fit, the later release is taken to be a deliberate upgrade.
		best := slices.MaxFunc(fitting, func(a, b candidate) int { return a.Pin.Released.Compare(b.Pin.Released) })
		kept, err := r.keep(server, best)
		request.Keep, request.Earlier = &best.Pin, best.fileVersions
		return kept, request, err
	}
	// A new server takes over the fitting pin of a removed one, since it has probably been renamed.
	for _, renamed := range r.Current.removed {
		if r.Current.candidates[server] == nil && renamed.damage == "" && r.Sources.Fits(want, renamed.Pin) {
			return &renamed.Pinned, request, nil
		}
	}
	// No pin fits. An earlier pin of the same package is a starting point, so that its dependencies move as little as
	// possible.
	for _, old := range r.Current.candidates[server] {
		if old.Pin.Source == want.Source.String() ||
			want.Source == (stack.Source{Kind: stack.MCPRegistryKind, Name: old.Pin.RegistryEntry.Name}) {
			request.Earlier = old.fileVersions
		}
		// A change to the overrides must not change the version of the server's own package.
		if r.Sources.KeepsVersion(want, old.Pin) {
			request.Keep = &old.Pin
		}
	}
	return nil, request, nil
}

// keep returns a fitting pin with its files, or nil if the files must be generated again.
func (r Resolver) keep(server string, existing candidate) (*lock.Pinned, error) {
	if !r.Repair && existing.damage != "" {
		return nil, damagedError(addr.Server(server), existing.damage)
	}
	if !r.Repair {
		return &existing.Pinned, nil
	}
	for _, files := range existing.fileVersions {
		if complete := (lock.Pinned{Pin: existing.Pin, Files: files}); maps.Equal(files.Digests(), existing.Pin.Files) {
			if _, err := r.Sources.Packages(complete); err == nil {
				return &complete, nil
			}
		}
	}
	return nil, nil
}

// fitting returns those of a server's pins in the lock that satisfy the stack.
func (r Resolver) fitting(server string, want stack.Package) []candidate {
	return slices.DeleteFunc(slices.Clone(r.Current.candidates[server]), func(existing candidate) bool {
		return !r.Sources.Fits(want, existing.Pin)
	})
}
