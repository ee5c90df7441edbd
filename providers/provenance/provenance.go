// Package provenance learns who built a package by verifying Sigstore bundles, which are signed statements with their
// certificates.
//
// A bundle is verified offline, against the trusted root: the list of Sigstore's authorities and logs. Only updating
// that root, through TUF (The Update Framework), needs the network. The builder is read from the signing certificate,
// never from the signer's own statement. A verified builder says where the bytes came from, not that they are safe.
package provenance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"mcpm/providers/source"
	"mcpm/spec/lock"
)

// Options says where the trusted root comes from.
type Options struct {
	// RootFile, if set, holds one or more trusted roots, and TUF is not used.
	RootFile string
	// CacheDir is the folder under which the trusted root and TUF's metadata are cached.
	CacheDir string
	// Offline forbids network access. The cached root is then used, however old it is.
	Offline bool
	// TUFURL is the repository that publishes the root. The default is Sigstore's.
	TUFURL string
	// TUFRootFile is the root.json with the keys that sign that repository. The default is Sigstore's.
	TUFRootFile string
}

// Verifier checks bundles. It is safe for concurrent use.
type Verifier struct {
	roots rootProvider
}

// New returns a verifier. It does no I/O.
func New(options Options) *Verifier {
	return &Verifier{roots: rootProvider{options: options}}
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

// Result is what a release's signatures prove.
type Result struct {
	Provenance lock.Provenance
	// SignedAt is a time at which the subjects provably existed, and Bundles holds the signatures that a lock needs to
	// prove the builder again. Both are zero unless the builder is verified.
	SignedAt time.Time
	Bundles  [][]byte
}

// Verify returns the single builder whose statements cover every subject (a file of the release), by digest and by
// name. The state is [lock.Absent] if some subject has no bundle that names a builder. An image is matched by its
// digest alone, and may have several builders, among which preference chooses.
//
// An invalid bundle causes an [*InvalidError], except for an image that also has another signature. If no trusted root
// is available to verify a bundle, the error wraps [source.ErrUnavailable].
func (v *Verifier) Verify(
	ctx context.Context, bundles [][]byte, subjects []source.Subject, preference Preference,
) (Result, error) {
	if len(subjects) == 1 && subjects[0].IsImage {
		return v.verifyImage(ctx, bundles, subjects[0], preference)
	}
	attestations, err := v.attestations(ctx, bundles)
	if err != nil {
		return Result{}, err
	}
	found, err := provenanceFrom(attestations, subjects)
	if found.State != lock.Verified {
		return Result{Provenance: found}, err
	}
	last := slices.MaxFunc(attestations, func(a, b attestation) int { return a.signedAt.Compare(b.signedAt) })
	return Result{Provenance: found, SignedAt: last.signedAt, Bundles: bundles}, nil
}

// attestations verifies each bundle, and returns the statements that name a builder.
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
		verified, err := v.verifyBundle(ctx, b)
		if err != nil {
			return nil, err
		}
		if verified.namesBuilder() {
			attestations = append(attestations, verified)
		}
	}
	return attestations, nil
}

// verifyBundle verifies one bundle. If that fails, it retries with the newest root, so that an outdated root never
// makes a bundle look invalid.
func (v *Verifier) verifyBundle(ctx context.Context, b parsedBundle) (attestation, error) {
	trusted, err := v.roots.current(ctx)
	if err != nil {
		return attestation{}, err
	}
	verified, verifyErr := trusted.verifyBundle(b)
	if verifyErr == nil {
		return verified, nil
	}
	newest, err := v.roots.newest(ctx)
	switch {
	case err == nil:
		return newest.verifyBundle(b)
	case errors.Is(err, source.ErrUnavailable) && !errors.Is(verifyErr, errUnknownAuthority):
		// The root in use knows the bundle's authority, so its verdict stands although no newer root is available.
		return attestation{}, verifyErr
	}
	return attestation{}, fmt.Errorf("the cached Sigstore root does not know who vouches for this bundle: %w", err)
}

// provenanceFrom combines the verified statements about one release. It fails if a statement is about other files, or
// if two name different builders. The commit is left empty if the statements disagree on it.
func provenanceFrom(attestations []attestation, subjects []source.Subject) (lock.Provenance, error) {
	if len(attestations) == 0 {
		return lock.Provenance{State: lock.Absent}, nil
	}
	result := lock.Provenance{State: lock.Verified, Builder: attestations[0].builder, Commit: attestations[0].commit}
	for _, a := range attestations {
		if !slices.ContainsFunc(subjects, a.covers) {
			return lock.Provenance{}, a.mismatchError(subjects)
		}
		if a.builder != result.Builder {
			return lock.Provenance{}, invalidf("the release is signed by two builders, %s and %s",
				describeBuilder(result.Builder), describeBuilder(a.builder))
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
