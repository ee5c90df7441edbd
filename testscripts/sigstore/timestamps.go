package sigstore

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"time"

	"github.com/digitorus/timestamp"
)

var (
	oidExtendedKeyUsage = asn1.ObjectIdentifier{2, 5, 29, 37}
	oidTimeStamping     = asn1.ObjectIdentifier{1, 3, 6, 1, 5, 5, 7, 3, 8}
	oidTimestampPolicy  = asn1.ObjectIdentifier{1, 3, 6, 1, 4, 1, 57264, 2}
)

// timestampAuthority signs timestamps as RFC 3161 describes.
type timestampAuthority struct {
	key         *ecdsa.PrivateKey
	certificate *x509.Certificate
}

func newTimestampAuthority(issuer *x509.Certificate, issuerKey *ecdsa.PrivateKey) *timestampAuthority {
	key := newKey()
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "test timestamps"},
		NotBefore: issuer.NotBefore,
		NotAfter:  issuer.NotAfter,
		KeyUsage:  x509.KeyUsageDigitalSignature,
		// The RFC requires this extension to be critical, which the field ExtKeyUsage cannot express.
		ExtraExtensions: []pkix.Extension{
			{Id: oidExtendedKeyUsage, Critical: true, Value: must(asn1.Marshal([]asn1.ObjectIdentifier{oidTimeStamping}))},
		},
	}
	der := must(x509.CreateCertificate(rand.Reader, template, issuer, &key.PublicKey, issuerKey))
	return &timestampAuthority{key: key, certificate: must(x509.ParseCertificate(der))}
}

func (t *timestampAuthority) stamp(signature []byte, now time.Time) []byte {
	stamp := timestamp.Timestamp{
		HashAlgorithm: crypto.SHA256, HashedMessage: hash(signature), Time: now, Policy: oidTimestampPolicy,
	}
	return must(stamp.CreateResponseWithOpts(t.certificate, t.key, crypto.SHA256))
}
