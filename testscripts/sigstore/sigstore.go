// Package sigstore is a private Sigstore for tests: a certificate authority, a
// certificate log and a signature log, whose bundles pass a real verifier. It
// uses no network, and like net/http/httptest it panics if it cannot start.
package sigstore

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"time"

	"mcpm/spec/lock"
)

// These are the OIDC issuers of the CI systems that a [Statement] can come from.
const (
	GitHub = "https://token.actions.githubusercontent.com"
	GitLab = "https://gitlab.com"
)

const payloadType = "application/vnd.in-toto+json"

// Statement describes the artifact to sign and the identity that signs it.
type Statement struct {
	// Name, Algorithm and Digest identify the statement's only subject.
	Name, Algorithm string
	Digest          []byte
	// PredicateType is SLSA provenance v1 by default.
	PredicateType string
	// Builder is the signer, and its Issuer is [GitHub] by default. Without a Repository, the certificate identifies
	// a person by an e-mail address.
	Builder lock.Builder
	Commit  string
	// At is the time of the signature. The default is now.
	At time.Time
}

// Authority signs statements. It is safe for concurrent use.
type Authority struct {
	key            *ecdsa.PrivateKey
	certificate    *x509.Certificate
	certificateLog log
	signatureLog   log
	// timestamps, if set, takes the place of both logs.
	timestamps *timestampAuthority
}

// New returns an authority with new keys.
func New() *Authority {
	key := newKey()
	return &Authority{key: key, certificate: selfSigned(key), certificateLog: newLog(), signatureLog: newLog()}
}

// NewPrivate returns an authority like the one that GitHub runs for private repositories, which has a timestamp
// authority and no logs.
func NewPrivate() *Authority {
	a := New()
	a.timestamps = newTimestampAuthority(a.certificate, a.key)
	return a
}

// TrustedRoot returns a trusted_root.json of one line that trusts only this authority.
func (a *Authority) TrustedRoot() []byte {
	validFor := object{"start": a.certificate.NotBefore.Format(time.RFC3339)}
	authority := func(chain ...object) []object {
		return []object{{
			"uri":       "https://authority.test",
			"subject":   object{"commonName": a.certificate.Subject.CommonName},
			"certChain": object{"certificates": append(chain, object{"rawBytes": a.certificate.Raw})},
			"validFor":  validFor,
		}}
	}
	root := object{
		"mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1", "certificateAuthorities": authority(),
	}
	if a.timestamps != nil {
		root["timestampAuthorities"] = authority(object{"rawBytes": a.timestamps.certificate.Raw})
	} else {
		root["tlogs"] = []object{a.signatureLog.describe(validFor)}
		root["ctlogs"] = []object{a.certificateLog.describe(validFor)}
	}
	return append(encode(root), '\n')
}

// Sign returns a bundle of format 0.3.
func (a *Authority) Sign(statement Statement) ([]byte, error) {
	key, now := newKey(), cmp.Or(statement.At, time.Now())
	certificate, err := a.issue(statement, &key.PublicKey, now)
	if err != nil {
		return nil, fmt.Errorf("issuing a certificate for %q: %w", statement.Builder.Repository, err)
	}
	payload := encode(object{
		"_type": "https://in-toto.io/Statement/v1",
		"subject": []object{
			{"name": statement.Name, "digest": object{statement.Algorithm: hex.EncodeToString(statement.Digest)}},
		},
		"predicateType": cmp.Or(statement.PredicateType, "https://slsa.dev/provenance/v1"),
		"predicate":     object{},
	})
	signature := sign(key, fmt.Appendf(nil, "DSSEv1 %d %s %d %s", len(payloadType), payloadType, len(payload), payload))
	envelope := object{"payloadType": payloadType, "payload": payload, "signatures": []object{{"sig": signature}}}
	material := object{"certificate": object{"rawBytes": certificate}}
	if a.timestamps != nil {
		stamps := []object{{"signedTimestamp": a.timestamps.stamp(signature, now)}}
		material["timestampVerificationData"] = object{"rfc3161Timestamps": stamps}
	} else {
		body := entryBody(encode(envelope), payload, signature, certificatePEM(certificate))
		material["tlogEntries"] = []object{a.signatureLog.include(body, now)}
	}
	return encode(object{
		"mediaType": "application/vnd.dev.sigstore.bundle.v0.3+json", "dsseEnvelope": envelope,
		"verificationMaterial": material,
	}), nil
}

// SignLegacy signs an image as cosign 2 does, and returns the content and the annotations of the signature's layer.
func (a *Authority) SignLegacy(statement Statement) (payload []byte, annotations map[string]string) {
	key, now := newKey(), cmp.Or(statement.At, time.Now())
	certificate := certificatePEM(must(a.issue(statement, &key.PublicKey, now)))
	payload = encode(object{"optional": nil, "critical": object{
		"type":     "cosign container image signature",
		"identity": object{"docker-reference": statement.Name},
		"image":    object{"docker-manifest-digest": fmt.Sprintf("%s:%x", statement.Algorithm, statement.Digest)},
	}})
	signature := sign(key, payload)
	entry := a.signatureLog.entry(encode(object{"apiVersion": "0.0.1", "kind": "hashedrekord", "spec": object{
		"data":      object{"hash": object{"algorithm": "sha256", "value": hex.EncodeToString(hash(payload))}},
		"signature": object{"content": signature, "publicKey": object{"content": certificate}},
	}}), now)
	promise := object{"SignedEntryTimestamp": sign(a.signatureLog.key, encode(entry)), "Payload": entry}
	return payload, map[string]string{
		"dev.cosignproject.cosign/signature": base64.StdEncoding.EncodeToString(signature),
		"dev.sigstore.cosign/certificate":    string(certificate),
		"dev.sigstore.cosign/chain":          string(certificatePEM(a.certificate.Raw)),
		"dev.sigstore.cosign/bundle":         string(encode(promise)),
	}
}
