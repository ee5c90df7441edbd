// Package provenance finds out from Sigstore bundles who built a package.
//
// A bundle is checked offline, against Sigstore's trusted root; only keeping
// that root current takes the network. The builder is read from the signing
// certificate, never from what the signer wrote. A verified builder says where
// the bytes came from, not that they are safe.
package provenance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sigstore/sigstore-go/pkg/bundle"

	"mcpm/providers/source"
	"mcpm/spec/lock"
)

// Options says where the trusted root comes from.
type Options struct {
	// RootFile, if set, is the trusted root, and TUF is not used.
	RootFile string
	// CacheDir keeps the trusted root and TUF's metadata, in a folder "sigstore".
	CacheDir string
	// Offline forbids the network. The cached root then serves, however old.
	Offline bool
	// TUFURL is the repository that publishes the root; Sigstore's by default.
	TUFURL string
	// TUFRootFile is the root.json that anchors that repository; Sigstore's by default.
	TUFRootFile string
}

// Verifier checks bundles. It is safe for concurrent use.
type Verifier struct {
	roots roots
}

// New returns a verifier. It does no I/O.
func New(options Options) *Verifier {
	return &Verifier{roots: roots{options: options}}
}

// InvalidError reports a bundle that does not prove what it claims.
type InvalidError struct {
	// Reason is a sentence without its full stop, safe to print.
	Reason string
}

func (e *InvalidError) Error() string { return e.Reason }

func invalidf(format string, args ...any) error {
	return &InvalidError{Reason: fmt.Sprintf(format, args...)}
}

// Verify returns the one builder whose statements cover every subject, by
// digest and by name. The state is [lock.Absent] if a subject has no bundle
// that names a builder.
//
// A bundle that fails is an [*InvalidError]. Without a trusted root that can
// judge a bundle, the error wraps [source.ErrUnavailable].
func (v *Verifier) Verify(ctx context.Context, bundles [][]byte, subjects []source.Subject) (lock.Provenance, error) {
	found, _, err := v.VerifyWithTime(ctx, bundles, subjects)
	return found, err
}

// VerifyWithTime is [Verifier.Verify], and also returns a time by which the
// subjects provably existed; zero unless they are verified.
func (v *Verifier) VerifyWithTime(
	ctx context.Context, bundles [][]byte, subjects []source.Subject,
) (lock.Provenance, time.Time, error) {
	attestations, err := v.attestations(ctx, bundles)
	if err != nil {
		return lock.Provenance{}, time.Time{}, err
	}
	found, err := conclude(attestations, subjects)
	if found.State != lock.Verified {
		return found, time.Time{}, err
	}
	return found, slices.MaxFunc(attestations, func(a, b attestation) int {
		return a.signed.Compare(b.signed)
	}).signed, nil
}

// attestations proves each bundle, and returns those that name a builder.
func (v *Verifier) attestations(ctx context.Context, bundles [][]byte) ([]attestation, error) {
	parsed, err := parseAll(bundles)
	if err != nil {
		return nil, err
	}
	var attestations []attestation
	for _, b := range parsed {
		if !isCertifiedStatement(b) {
			continue
		}
		proven, err := v.prove(ctx, b)
		if err != nil {
			return nil, err
		}
		if proven.namesBuilder() {
			attestations = append(attestations, proven)
		}
	}
	return attestations, nil
}

// prove blames a bundle only if a stale root cannot be the cause.
func (v *Verifier) prove(ctx context.Context, b *bundle.Bundle) (attestation, error) {
	trusted, err := v.roots.current(ctx)
	if err != nil {
		return attestation{}, err
	}
	proven, failure := trusted.prove(b)
	if failure == nil {
		return proven, nil
	}
	newest, err := v.roots.newest(ctx)
	switch {
	case err == nil:
		return newest.prove(b)
	case errors.Is(err, source.ErrUnavailable) && trusted.knowsSigners(b):
		return attestation{}, failure
	}
	return attestation{}, fmt.Errorf("the cached Sigstore root does not know who vouches for this bundle: %w", err)
}

func conclude(attestations []attestation, subjects []source.Subject) (lock.Provenance, error) {
	if len(attestations) == 0 {
		return lock.Provenance{State: lock.Absent}, nil
	}
	result := lock.Provenance{State: lock.Verified, Builder: attestations[0].builder, Commit: attestations[0].commit}
	for _, a := range attestations {
		if !slices.ContainsFunc(subjects, a.covers) {
			return lock.Provenance{}, a.mismatch(subjects)
		}
		if a.builder != result.Builder {
			return lock.Provenance{}, invalidf("the release is signed by two builders, %s and %s", describe(result.Builder),
				describe(a.builder))
		}
		if a.commit != result.Commit {
			result.Commit = ""
		}
	}
	for _, subject := range subjects {
		if !slices.ContainsFunc(attestations, func(a attestation) bool { return a.covers(subject) }) {
			return lock.Provenance{State: lock.Absent}, nil
		}
	}
	return result, nil
}
