package supply

import (
	"context"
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
	// Earlier holds the files of earlier pins, and Before is the latest preferred release time, as in [source.Request].
	Earlier []lock.Files
	Before  time.Time
	// Prefer chooses among the builders of an image that several have signed.
	Prefer provenance.Preference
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
	statuses, err := kind.PackageStatuses(ctx, pin, files)
	if err != nil {
		return lock.Pinned{}, err
	}
	extras[releasesFile], err = encodeReleases(statuses)
	if err != nil {
		return lock.Pinned{}, err
	}
	pin.RegistryEntry = registryEntry
	return s.AddProvenance(ctx, withFiles(lock.Pinned{Pin: pin, Files: files}, extras), request.Prefer)
}

// KeepsVersion reports whether pin satisfies want, apart from any change to the dependency overrides.
func (s *Sources) KeepsVersion(want stack.Package, pin lock.Pin) bool {
	return s.Fits(withOverridesOf(want, pin), pin)
}

func withOverridesOf(want stack.Package, pin lock.Pin) stack.Package {
	want.Overrides = pin.Overrides
	return want
}

// chooseOffer picks a version of an entry in the MCP registry, and one of the ways that it offers to run the server.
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

// remotePin returns the pin for a registry entry that leads to a URL. Its digest is that of the entry itself.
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

// withFiles returns a copy of pinned with more files added.
func withFiles(pinned lock.Pinned, more lock.Files) lock.Pinned {
	files := lock.Files{}
	maps.Copy(files, pinned.Files)
	maps.Copy(files, more)
	pinned.Files, pinned.Pin.Files = files, files.Digests()
	return pinned
}
