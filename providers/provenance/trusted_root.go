package provenance

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/verify"

	"mcpm/spec/printable"
)

var (
	errUnknownAuthority = invalidf(
		"the provenance comes from a log or certificate authority that the Sigstore root does not trust")
	errNotLogged = invalidf("the provenance has no entry in its authority's transparency log")
)

// trustedRoot lists the Sigstore instances that mcpm trusts. Each has its own verifier, so that a timestamp from one
// instance cannot replace the log entry that another requires.
type trustedRoot struct{ instances []instance }

// instance is the certificate authorities, logs and timestamp authorities of one deployment of Sigstore, with a
// verifier for them.
type instance struct {
	root     *root.TrustedRoot
	verifier *verify.Verifier
}

// parseTrustedRoot reads one trusted_root.json, or several in a row, as "gh attestation trusted-root" prints them.
func parseTrustedRoot(data []byte) (*trustedRoot, error) {
	trusted := new(trustedRoot)
	decoder := json.NewDecoder(bytes.NewReader(data))
	for {
		var document json.RawMessage
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) && len(trusted.instances) > 0 {
			return trusted, nil
		}
		if err != nil {
			return nil, err
		}
		parsed, err := parseInstance(document)
		if err != nil {
			return nil, err
		}
		trusted.instances = append(trusted.instances, parsed)
	}
}

func parseInstance(data []byte) (instance, error) {
	trusted, err := root.NewTrustedRootFromJSON(data)
	if err != nil {
		return instance{}, err
	}
	// The timestamp may come from a log or from a timestamp authority, because version 2 of the Rekor log provides no
	// timestamp. Log entries are required only if the instance has logs: GitHub's instance for private repositories has
	// none, since they would be public.
	options := []verify.VerifierOption{verify.WithObserverTimestamps(1)}
	if len(trusted.RekorLogs()) > 0 {
		options = append(options, verify.WithTransparencyLog(1))
	}
	if len(trusted.CTLogs()) > 0 {
		options = append(options, verify.WithSignedCertificateTimestamps(1))
	}
	verifier, err := verify.NewVerifier(trusted, options...)
	return instance{root: trusted, verifier: verifier}, err
}

// verifyBundle verifies a bundle with the instance that issued it.
func (t *trustedRoot) verifyBundle(b parsedBundle) (attestation, error) {
	failure := errUnknownAuthority
	for _, candidate := range t.instances {
		verified, err := candidate.verifyBundle(b)
		switch {
		case err == nil:
			return verified, nil
		case !candidate.knowsSigners(b): // Another instance may have issued the bundle.
		case len(candidate.root.RekorLogs()) > 0 && len(b.GetVerificationMaterial().GetTlogEntries()) == 0:
			failure = errNotLogged
		default:
			failure = invalidf("the provenance's signature is invalid (%.300s)", printable.Line(err.Error()))
		}
	}
	return attestation{}, failure
}

// verifyBundle checks a bundle's signature, certificate and log entry. It leaves the signer's identity to
// [builderOf] and the subjects to [attestation.covers], because the library's policy can neither discover an
// identity nor compare a subject's name.
func (i instance) verifyBundle(b parsedBundle) (attestation, error) {
	artifact := verify.WithoutArtifactUnsafe()
	if b.GetDsseEnvelope() == nil {
		artifact = verify.WithArtifact(bytes.NewReader(b.payload))
	}
	result, err := i.verifier.Verify(b.Bundle, verify.NewPolicy(artifact, verify.WithoutIdentitiesUnsafe()))
	if err != nil {
		return attestation{}, err
	}
	verified := attestation{statement: result.Statement, signedAt: result.VerifiedTimestamps[0].Timestamp}
	if b.GetDsseEnvelope() == nil {
		verified.statement = simpleSigningStatement(b.payload)
	}
	verified.builder, verified.commit = builderOf(result.Signature.Certificate.Extensions)
	return verified, nil
}

// knowsSigners reports whether the instance has every log and authority that a bundle names.
func (i instance) knowsSigners(b parsedBundle) bool {
	for _, entry := range b.GetVerificationMaterial().GetTlogEntries() {
		if i.root.RekorLogs()[hex.EncodeToString(entry.GetLogId().GetKeyId())] == nil {
			return false
		}
	}
	leaf := leafOf(b)
	return leaf == nil || i.knowsAuthority(leaf.AuthorityKeyId)
}

func (i instance) knowsAuthority(keyID []byte) bool {
	for _, authority := range i.root.FulcioCertificateAuthorities() {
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
