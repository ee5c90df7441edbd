// Package sigstore is a private Sigstore for tests: a certificate authority, a
// certificate log and a signature log, whose bundles pass a real verifier. It
// uses no network, and like net/http/httptest it panics if it cannot start.
package sigstore

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/x509"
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
}

// Authority signs statements. It is safe for concurrent use.
type Authority struct {
	key            *ecdsa.PrivateKey
	certificate    *x509.Certificate
	certificateLog log
	signatureLog   log
}

// New returns an authority with new keys.
func New() *Authority {
	key := newKey()
	return &Authority{key: key, certificate: selfSigned(key), certificateLog: newLog(), signatureLog: newLog()}
}

// TrustedRoot returns a trusted_root.json that trusts only this authority.
func (a *Authority) TrustedRoot() []byte {
	validFor := object{"start": a.certificate.NotBefore.Format(time.RFC3339)}
	return encode(object{
		"mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1",
		"tlogs":     []object{a.signatureLog.describe(validFor)},
		"ctlogs":    []object{a.certificateLog.describe(validFor)},
		"certificateAuthorities": []object{{
			"uri":       "https://authority.test",
			"subject":   object{"commonName": a.certificate.Subject.CommonName},
			"certChain": object{"certificates": []object{{"rawBytes": a.certificate.Raw}}},
			"validFor":  validFor,
		}},
	})
}

// Sign returns a bundle of format 0.3.
func (a *Authority) Sign(statement Statement) ([]byte, error) {
	key, now := newKey(), time.Now()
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
	return encode(object{
		"mediaType":    "application/vnd.dev.sigstore.bundle.v0.3+json",
		"dsseEnvelope": envelope,
		"verificationMaterial": object{
			"certificate": object{"rawBytes": certificate},
			"tlogEntries": []object{
				a.signatureLog.include(entryBody(encode(envelope), payload, signature, certificate), now),
			},
		},
	}), nil
}
