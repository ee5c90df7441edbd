package sigstore

import (
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"net/url"
	"strings"
	"time"
)

// Each constant is the last number in the object identifier of a Fulcio certificate extension.
const (
	arcIssuer       = 8
	arcRepository   = 12
	arcCommit       = 13
	arcRepositoryID = 15
	arcOwner        = 16
	arcOwnerID      = 17
	arcBuildConfig  = 18
)

var oidCertificateTimestamps = asn1.ObjectIdentifier{1, 3, 6, 1, 4, 1, 11129, 2, 4, 2}

func selfSigned(key *ecdsa.PrivateKey) *x509.Certificate {
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "test authority", Organization: []string{"Test"}},
		NotBefore:             time.Now().AddDate(-1, 0, 0),
		NotAfter:              time.Now().AddDate(1, 0, 0),
		KeyUsage:              x509.KeyUsageCertSign,
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	return must(x509.ParseCertificate(must(x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key))))
}

// issue creates a signing certificate. It builds the certificate twice, because the log signs a draft that lacks
// the log's own timestamp.
func (a *Authority) issue(statement Statement, key crypto.PublicKey, now time.Time) ([]byte, error) {
	template, err := leafTemplate(statement, now)
	if err != nil {
		return nil, err
	}
	der, err := x509.CreateCertificate(rand.Reader, template, a.certificate, key, a.key)
	if err != nil || a.timestamps != nil {
		return der, err
	}
	draft, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	timestamps := a.certificateLog.timestamp(draft, a.certificate, now)
	template.SerialNumber = draft.SerialNumber
	template.ExtraExtensions = append(template.ExtraExtensions, pkix.Extension{
		Id: oidCertificateTimestamps, Value: must(asn1.Marshal(timestamps)),
	})
	return x509.CreateCertificate(rand.Reader, template, a.certificate, key, a.key)
}

// leafTemplate returns a short-lived certificate that identifies the statement's builder, as Fulcio would.
func leafTemplate(statement Statement, now time.Time) (*x509.Certificate, error) {
	builder := statement.Builder
	template := &x509.Certificate{
		NotBefore:   now.Add(-time.Minute),
		NotAfter:    now.Add(10 * time.Minute),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageCodeSigning},
	}
	extend(template, arcIssuer, cmp.Or(builder.Issuer, GitHub))
	if builder.Repository == "" {
		template.EmailAddresses = []string{"person@example.test"}
		return template, nil
	}
	signer, err := url.Parse(builder.Repository + "/" + builder.Workflow + "@refs/heads/main")
	if err != nil {
		return nil, err
	}
	template.URIs = []*url.URL{signer}
	extend(template, arcRepository, builder.Repository)
	extend(template, arcCommit, statement.Commit)
	extend(template, arcRepositoryID, builder.RepositoryID)
	extend(template, arcOwner, builder.Repository[:strings.LastIndex(builder.Repository, "/")])
	extend(template, arcOwnerID, builder.OwnerID)
	extend(template, arcBuildConfig, signer.String())
	return template, nil
}

// extend adds the Fulcio extension whose identifier ends in arc, unless value is empty.
func extend(template *x509.Certificate, arc int, value string) {
	if value != "" {
		template.ExtraExtensions = append(template.ExtraExtensions, pkix.Extension{
			Id:    asn1.ObjectIdentifier{1, 3, 6, 1, 4, 1, 57264, 1, arc},
			Value: must(asn1.MarshalWithParams(value, "utf8")),
		})
	}
}
