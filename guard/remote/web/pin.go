package web

import (
	"bytes"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"mcpm/spec/remedy"
)

// Pin is the SHA-256 digest of a certificate's SubjectPublicKeyInfo.
type Pin []byte

// ParsePin reads "sha256:BASE64", or "sha256//BASE64" as curl writes it.
func ParsePin(text string) (Pin, error) {
	for _, prefix := range []string{"sha256:", "sha256//"} {
		if encoded, ok := strings.CutPrefix(text, prefix); ok {
			if digest, err := base64.StdEncoding.DecodeString(encoded); err == nil && len(digest) == sha256.Size {
				return digest, nil
			}
		}
	}
	return nil, remedy.With(errors.New("tls_pin is not the digest of a key"),
		"Write sha256: and then the SHA-256 of the server's public key (SPKI) in base64")
}

// verify checks the server's key against the pin. It runs after the certificate chain has been verified.
func (p Pin) verify(state tls.ConnectionState) error {
	digest := sha256.Sum256(state.PeerCertificates[0].RawSubjectPublicKeyInfo)
	if bytes.Equal(digest[:], p) {
		return nil
	}
	return refusalError{
		remedy.With(fmt.Errorf("its key is sha256:%s, which is not the one in tls_pin",
			base64.StdEncoding.EncodeToString(digest[:])),
			"If its owner confirms the new key, change tls_pin"),
	}
}
