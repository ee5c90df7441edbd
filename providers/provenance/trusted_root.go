package provenance

import (
	"bytes"
	"encoding/hex"
	"slices"

	"github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/verify"

	"mcpm/spec/printable"
)

// trustedRoot is a Sigstore trusted root, with a verifier for it.
type trustedRoot struct {
	root     *root.TrustedRoot
	verifier *verify.Verifier
}

func parseTrustedRoot(data []byte) (*trustedRoot, error) {
	trusted, err := root.NewTrustedRootFromJSON(data)
	if err != nil {
		return nil, err
	}
	// The timestamp may come from a log or from a timestamp authority, because version 2 of the Rekor log provides no
	// timestamp.
	verifier, err := verify.NewVerifier(trusted,
		verify.WithSignedCertificateTimestamps(1), verify.WithTransparencyLog(1), verify.WithObserverTimestamps(1))
	if err != nil {
		return nil, err
	}
	return &trustedRoot{root: trusted, verifier: verifier}, nil
}

// verifyBundle checks a bundle's signature, certificate and log entry. It leaves the signer's identity to
// [builderOf] and the subjects to [attestation.covers], because the library's policy can neither discover an
// identity nor compare a subject's name.
func (t *trustedRoot) verifyBundle(b *bundle.Bundle) (attestation, error) {
	result, err := t.verifier.Verify(b,
		verify.NewPolicy(verify.WithoutArtifactUnsafe(), verify.WithoutIdentitiesUnsafe()))
	switch {
	case err != nil && !t.knowsSigners(b):
		return attestation{}, invalidf(
			"the provenance comes from a log or certificate authority that the Sigstore root does not trust")
	case err != nil:
		return attestation{}, invalidf("the provenance's signature is invalid (%.300s)", printable.Line(err.Error()))
	}
	builder, commit := builderOf(result.Signature.Certificate.Extensions)
	return attestation{
		statement: result.Statement, builder: builder, commit: commit, signedAt: result.VerifiedTimestamps[0].Timestamp,
	}, nil
}

// knowsSigners reports whether the root has every log and authority that a bundle names.
func (t *trustedRoot) knowsSigners(b *bundle.Bundle) bool {
	for _, entry := range b.GetVerificationMaterial().GetTlogEntries() {
		if t.root.RekorLogs()[hex.EncodeToString(entry.GetLogId().GetKeyId())] == nil {
			return false
		}
	}
	leaf := leafOf(b)
	return leaf == nil || t.knowsAuthority(leaf.AuthorityKeyId)
}

func (t *trustedRoot) knowsAuthority(keyID []byte) bool {
	for _, authority := range t.root.FulcioCertificateAuthorities() {
		fulcio, ok := authority.(*root.FulcioCertificateAuthority)
		if !ok {
			continue
		}
		for _, issuer := range append(slices.Clip(fulcio.Intermediates), fulcio.Root) {
			if bytes.Equal(issuer.SubjectKeyId, keyID) {
				return true
			}
		}
	}
	return false
}
