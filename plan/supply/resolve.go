package supply

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"mcpm/providers/provenance"
	"mcpm/providers/registry"
	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// Request asks for a pin.
type Request struct {
	Want stack.Package
	// Keep, if set, is an existing pin whose version must be kept.
	Keep *lock.Pin
	// Earlier and Before are as in [source.Request].
	Earlier []lock.Files
	Before  time.Time
}

// Resolve pins a server, and records its release times and its builder. An invalid signature results in a
// [*provenance.InvalidError].
func (s *Sources) Resolve(ctx context.Context, request Request) (lock.Pinned, error) {
	sourceRequest := source.Request{Want: request.Want, Earlier: request.Earlier, Before: request.Before}
	var registryEntry lock.RegistryEntry
	extras := lock.Files{}
	if request.Want.Source.Kind == stack.MCPRegistryKind {
		offer, err := s.chooseOffer(ctx, request)
		if err != nil {
			return lock.Pinned{}, err
		}
		registryEntry = lock.RegistryEntry{Name: offer.Name, Version: offer.Version}
		extras[registry.FileName] = offer.Bytes()
		if offer.Remote != nil {
			return remotePin(offer, request.Want, registryEntry, extras)
		}
		want := &sourceRequest.Want
		want.Source, want.Version, want.Via = offer.Package.Source, offer.Package.Version, ""
		if err := Checks[offer.Kind](sourceRequest.Want); err != nil {
			return lock.Pinned{}, fmt.Errorf("%s leads to %s: %w", request.Want.Source, offer.Target(), err)
		}
	}
	kind := s.kinds[sourceRequest.Want.Source.Kind]
	if keep := request.Keep; keep != nil && kind.Fits(withOverridesOf(sourceRequest.Want, *keep), *keep) {
		sourceRequest.Version = keep.Version
	}
	pin, files, err := kind.Resolve(ctx, sourceRequest)
	if err != nil {
		return lock.Pinned{}, err
	}
	listings, err := kind.Listings(ctx, pin, files)
	if err != nil {
		return lock.Pinned{}, err
	}
	extras[releasesFile], err = encodeReleases(listings)
	if err != nil {
		return lock.Pinned{}, err
	}
	pin.RegistryEntry = registryEntry
	return s.AddProvenance(ctx, withFiles(lock.Pinned{Pin: pin, Files: files}, extras))
}

// KeepsVersion reports whether pin satisfies want, apart from any change to the dependency overrides.
func (s *Sources) KeepsVersion(want stack.Package, pin lock.Pin) bool {
	return s.Fits(withOverridesOf(want, pin), pin)
}

func withOverridesOf(want stack.Package, pin lock.Pin) stack.Package {
	want.Overrides = pin.Overrides
	return want
}

func (s *Sources) chooseOffer(ctx context.Context, request Request) (registry.Offer, error) {
	want := request.Want
	if request.Keep != nil {
		want.Version = request.Keep.RegistryEntry.Version
	}
	entry, err := s.Registry.Choose(ctx, want, request.Before)
	if err != nil {
		return registry.Offer{}, err
	}
	return entry.Offer(want.Via)
}

func remotePin(
	offer registry.Offer, want stack.Package, registryEntry lock.RegistryEntry, files lock.Files,
) (lock.Pinned, error) {
	if len(want.Overrides) > 0 || want.Bin != "" {
		return lock.Pinned{}, remedy.With(fmt.Errorf("%s leads to a URL, which has no packages", want.Source),
			"Remove the server's overrides and bin")
	}
	pin := lock.Pin{
		Source: offer.Target(), Version: offer.Version, Digest: lock.FileDigest(files[registry.FileName]),
		RegistryEntry: registryEntry,
	}
	return withFiles(lock.Pinned{Pin: pin}, files), nil
}

// AddProvenance fetches and verifies the provenance of a pin's package, and returns the pin with the result.
func (s *Sources) AddProvenance(ctx context.Context, pinned lock.Pinned) (lock.Pinned, error) {
	kind, err := s.Kind(pinned.Pin)
	if err != nil {
		return lock.Pinned{}, err
	}
	bundles, err := kind.Bundles(ctx, pinned.Pin, pinned.Files)
	if err == nil {
		pinned.Pin.Provenance, _, err = s.verify(ctx, kind, pinned, bundles)
	}
	switch {
	case errors.Is(err, source.ErrUnavailable):
		pinned.Pin.Provenance = lock.Provenance{State: lock.Unavailable, Builder: pinned.Pin.Provenance.Builder}
		return pinned, nil
	case err != nil || pinned.Pin.Provenance.State != lock.Verified:
		return pinned, err
	}
	packed, err := provenance.Pack(bundles)
	return withFiles(pinned, lock.Files{provenance.FileName: packed}), err
}

func (s *Sources) verify(
	ctx context.Context, kind Kind, pinned lock.Pinned, bundles [][]byte,
) (lock.Provenance, time.Time, error) {
	if len(bundles) == 0 {
		return lock.Provenance{State: lock.Absent}, time.Time{}, nil
	}
	subjects, err := kind.Subjects(pinned.Pin, pinned.Files)
	if err != nil {
		return lock.Provenance{}, time.Time{}, err
	}
	return s.verifier.VerifyWithTime(ctx, bundles, subjects)
}

// InheritProvenance copies provenance from the previous pin if the registry no longer provides it, so that an
// outage or a mirror never erases a verified builder.
func InheritProvenance(next, previous lock.Pinned) lock.Pinned {
	newPin, oldPin := next.Pin, previous.Pin
	oldBundles, hasBundles := previous.Files[provenance.FileName]
	sameBytes := newPin.Source == oldPin.Source && newPin.Version == oldPin.Version && newPin.Digest == oldPin.Digest
	switch {
	case !newPin.SamePackage(oldPin), newPin.Provenance.State == lock.Verified:
	case sameBytes && oldPin.Provenance.State == lock.Verified && hasBundles:
		next.Pin.Provenance = oldPin.Provenance
		return withFiles(next, lock.Files{provenance.FileName: oldBundles})
	case sameBytes && oldPin.Provenance.State == lock.Absent:
		next.Pin.Provenance = oldPin.Provenance
	case newPin.Provenance.State == lock.Unavailable:
		next.Pin.Provenance.Builder = oldPin.Provenance.Builder
	}
	return next
}

// withFiles returns a copy of pinned with more files added.
func withFiles(pinned lock.Pinned, more lock.Files) lock.Pinned {
	files := lock.Files{}
	maps.Copy(files, pinned.Files)
	maps.Copy(files, more)
	pinned.Files, pinned.Pin.Files = files, files.Digests()
	return pinned
}
