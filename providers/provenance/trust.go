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

// trust is one trusted root, ready to judge bundles.
type trust struct {
	root     *root.TrustedRoot
	verifier *verify.Verifier
}

func parseTrust(data []byte) (*trust, error) {
	trusted, err := root.NewTrustedRootFromJSON(data)
	if err != nil {
		return nil, err
	}
	// An observer's timestamp is a log's or a timestamp authority's: Rekor v2 gives none itself.
	verifier, err := verify.NewVerifier(trusted,
		verify.WithSignedCertificateTimestamps(1), verify.WithTransparencyLog(1), verify.WithObserverTimestamps(1))
	if err != nil {
		return nil, err
	}
	return &trust{root: trusted, verifier: verifier}, nil
}

// prove checks a bundle's signature, certificate and log entry. Whose it is and
// what it covers are left to [builderOf] and [attestation.covers], since the
// library's policy can neither learn an identity nor compare a subject's name.
func (t *trust) prove(b *bundle.Bundle) (attestation, error) {
	result, err := t.verifier.Verify(b,
		verify.NewPolicy(verify.WithoutArtifactUnsafe(), verify.WithoutIdentitiesUnsafe()))
	switch {
	case err != nil && !t.knowsSigners(b):
		return attestation{}, invalidf(
			"the provenance comes from a log or certificate authority that the Sigstore root does not trust")
	case err != nil:
		return attestation{}, invalidf("the provenance's signature does not hold (%.300s)", printable.Line(err.Error()))
	}
	builder, commit := builderOf(result.Signature.Certificate.Extensions)
	return attestation{
		statement: result.Statement, builder: builder, commit: commit, signed: result.VerifiedTimestamps[0].Timestamp,
	}, nil
}

// knowsSigners reports whether the root has every log and authority that a bundle names.
func (t *trust) knowsSigners(b *bundle.Bundle) bool {
	for _, entry := range b.GetVerificationMaterial().GetTlogEntries() {
		if t.root.RekorLogs()[hex.EncodeToString(entry.GetLogId().GetKeyId())] == nil {
			return false
		}
	}
	leaf := leafOf(b)
	return leaf == nil || t.knowsAuthority(leaf.AuthorityKeyId)
}

func (t *trust) knowsAuthority(keyID []byte) bool {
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
