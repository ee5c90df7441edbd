package provenance

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"mcpm/providers/source"
	"mcpm/spec/lock"
)

// Preference says which builder to choose if several have signed an image.
type Preference struct {
	// Repository is the URL of the repository that the stack expects, if it expects one.
	Repository string
	// Builders holds the builders that were locked earlier.
	Builders []lock.Builder
}

// rank returns a lower number for a builder that is more preferred.
func (p Preference) rank(builder lock.Builder) (rank int) {
	if !builder.IsIn(p.Repository) {
		rank += 2
	}
	if !slices.ContainsFunc(p.Builders, builder.Same) {
		rank++
	}
	return rank
}

// signedImage is a verified signature that names a builder, with the data that it was read from.
type signedImage struct {
	attestation
	data []byte
}

// verifyImage verifies each signature of an image separately, as cosign and GitHub's verifier do. Anyone who can push
// to the repository can add a signature, so an invalid signature does not cancel a valid one.
//
// Among equally preferred builders it takes the one that signed first, so that a later signature cannot change the
// result.
func (v *Verifier) verifyImage(
	ctx context.Context, signatures [][]byte, image source.Subject, preference Preference,
) (Result, error) {
	var verified []signedImage
	var signers []lock.Signer
	var invalid, unavailable error
	for _, data := range signatures {
		found, signer, err := v.verifyImageSignature(ctx, data, image)
		switch _, isInvalid := errors.AsType[*InvalidError](err); {
		case isInvalid:
			invalid = cmp.Or(invalid, err)
		case err != nil:
			unavailable = cmp.Or(unavailable, err)
		case found.namesBuilder():
			verified = append(verified, signedImage{found, data})
		case signer != "":
			signers = append(signers, signer)
		}
	}
	switch {
	case ctx.Err() != nil:
		return Result{}, ctx.Err()
	case len(verified) > 0:
		best := slices.MinFunc(verified, func(a, b signedImage) int {
			return cmp.Or(cmp.Compare(preference.rank(a.builder), preference.rank(b.builder)),
				a.signedAt.Compare(b.signedAt), bytes.Compare(a.data, b.data))
		})
		return Result{
			Provenance: lock.Provenance{State: lock.Verified, Builder: best.builder, Commit: best.commit},
			SignedAt:   best.signedAt, Bundles: [][]byte{best.data},
		}, nil
	case unavailable != nil:
		return Result{}, unavailable
	case slices.Contains(signers, lock.UnknownAuthority):
		return Result{Provenance: lock.Provenance{State: lock.Unavailable, Signer: lock.UnknownAuthority}}, nil
	case len(signers) > 0:
		return Result{Provenance: lock.Provenance{State: lock.Absent, Signer: slices.Min(signers)}}, nil
	case invalid != nil:
		return Result{}, invalid
	}
	return Result{Provenance: lock.Provenance{State: lock.Absent}}, nil
}

// verifyImageSignature returns a statement that names a builder, or else the kind of signer. It returns neither for a
// statement of another kind, such as a bill of materials. The kind of signer is meaningless if the statement does name
// a builder.
func (v *Verifier) verifyImageSignature(
	ctx context.Context, data []byte, image source.Subject,
) (attestation, lock.Signer, error) {
	layer, isLayer := parseLayer(data)
	if isLayer && layer.Annotations[certificateAnnotation] == "" {
		return attestation{}, lock.KeySigner, nil
	}
	parsed, err := parseBundle(data)
	switch {
	case err != nil && isLayer:
		// A signature in cosign's older format that cannot be converted does not count as invalid, because cosign reads
		// more kinds of log entry than mcpm's verifier does.
		return attestation{}, lock.OtherSigner, nil
	case err != nil:
		return attestation{}, "", err
	case parsed.GetVerificationMaterial().GetPublicKey() != nil:
		return attestation{}, lock.KeySigner, nil
	case parsed.GetDsseEnvelope() == nil && !isLayer:
		return attestation{}, lock.OtherSigner, nil
	}
	found, err := v.verifyBundle(ctx, parsed)
	switch {
	case errors.Is(err, errUnknownAuthority):
		return attestation{}, lock.UnknownAuthority, nil
	case errors.Is(err, errNotLogged):
		return attestation{}, lock.OtherSigner, nil
	case err != nil:
		return attestation{}, "", err
	case !slices.Contains(builderPredicates, found.statement.GetPredicateType()):
		return attestation{}, "", nil
	case !found.covers(image):
		return attestation{}, "", found.mismatchError([]source.Subject{image})
	}
	return found, lock.OtherSigner, nil
}
