package supply

import (
	"context"
	"errors"
	"time"

	"mcpm/providers/provenance"
	"mcpm/providers/source"
	"mcpm/spec/lock"
)

// AddProvenance fetches and verifies the provenance of a pin's package, and returns the pin with the result. It also
// gives an image a release date, because no registry provides one. prefer says which builder to choose if several have
// signed.
func (s *Sources) AddProvenance(
	ctx context.Context, pinned lock.Pinned, prefer provenance.Preference,
) (lock.Pinned, error) {
	kind, err := s.evidenceSource(pinned.Pin)
	if err != nil {
		return lock.Pinned{}, err
	}
	var result provenance.Result
	bundles, err := kind.SigstoreBundles(ctx, pinned.Pin, pinned.Files)
	if err == nil {
		result, err = s.verify(ctx, kind, pinned, bundles, prefer)
	}
	if errors.Is(err, source.ErrUnavailable) {
		result.Provenance.State = lock.Unavailable
	} else if err != nil {
		return lock.Pinned{}, err
	}
	if result.Provenance.State == lock.Unavailable {
		result.Provenance.Builder = pinned.Pin.Provenance.Builder
	}
	pinned.Pin.Provenance = result.Provenance
	if pinned.Pin.HasNoRegistryDate() && pinned.Pin.Released.IsZero() {
		pinned.Pin.Released = s.dateImage(pinned.Pin, result.SignedAt).UTC().Truncate(time.Second)
	}
	if result.Provenance.State != lock.Verified {
		return pinned, nil
	}
	packed, err := provenance.EncodeBundles(result.Bundles)
	return withFiles(pinned, lock.Files{provenance.FileName: packed}), err
}

// dateImage returns the time of an image's signature, or else the time when this machine first saw its digest.
func (s *Sources) dateImage(pin lock.Pin, signedAt time.Time) time.Time {
	if !signedAt.IsZero() {
		return signedAt
	}
	return s.sightings.first(pin.Digest, s.Now)
}

func (s *Sources) verify(
	ctx context.Context, kind source.EvidenceSource, pinned lock.Pinned, bundles [][]byte, prefer provenance.Preference,
) (provenance.Result, error) {
	if len(bundles) == 0 {
		return provenance.Result{Provenance: lock.Provenance{State: lock.Absent}}, nil
	}
	subjects, err := kind.Subjects(pinned.Pin, pinned.Files)
	if err != nil {
		return provenance.Result{}, err
	}
	return s.verifier.Verify(ctx, bundles, subjects, prefer)
}

// Inherit copies from the previous pin what the registry no longer says, so that an outage or a mirror never erases
// a verified builder, and an image keeps its age.
func Inherit(next, previous lock.Pinned) lock.Pinned {
	newPin, oldPin := next.Pin, previous.Pin
	if newPin.HasNoRegistryDate() && newPin.Digest == oldPin.Digest && !oldPin.Released.IsZero() {
		next.Pin.Released = oldPin.Released
	}
	oldBundles, hasBundles := previous.Files[provenance.FileName]
	sameBytes := newPin.Source == oldPin.Source && newPin.Version == oldPin.Version && newPin.Digest == oldPin.Digest
	foundNoSignature := newPin.Provenance.Signer == ""
	switch {
	case !newPin.SamePackage(oldPin), newPin.Provenance.State == lock.Verified:
	case sameBytes && oldPin.Provenance.State == lock.Verified && hasBundles:
		next.Pin.Provenance = oldPin.Provenance
		return withFiles(next, lock.Files{provenance.FileName: oldBundles})
	case sameBytes && foundNoSignature && (oldPin.Provenance.State == lock.Absent || oldPin.Provenance.Signer != ""):
		next.Pin.Provenance = oldPin.Provenance
	case newPin.Provenance.State == lock.Unavailable:
		next.Pin.Provenance.Builder = oldPin.Provenance.Builder
	}
	return next
}
