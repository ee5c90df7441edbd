package broker

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"net/netip"
	"strings"
	"sync"
	"time"

	"mcpm/spec/host"
)

const (
	// certificateLifetime outlasts any run, and is within what every TLS library accepts.
	certificateLifetime = 365 * 24 * time.Hour
	// maxIssued limits the certificates that are kept, since a wildcard lets a server invent names.
	maxIssued = 256
)

// authority is a certificate authority for one run of one server. Its key is never written anywhere, and its
// certificate is valid only for the secrets' hosts.
type authority struct {
	certificate *x509.Certificate
	// key signs the hosts' certificates, and hostKey is the key that all of those certificates share.
	key, hostKey *ecdsa.PrivateKey

	mutex  sync.Mutex
	issued map[string]tls.Certificate
}

func newAuthority(hosts []host.Pattern) (*authority, error) {
	key, keyErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	hostKey, hostKeyErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err := errors.Join(keyErr, hostKeyErr); err != nil {
		return nil, err
	}
	template := newTemplate("mcpm secret broker")
	template.IsCA, template.MaxPathLenZero, template.KeyUsage = true, true, x509.KeyUsageCertSign
	constrain(template, hosts)
	raw, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.ParseCertificate(raw)
	return &authority{certificate: certificate, key: key, hostKey: hostKey, issued: map[string]tls.Certificate{}}, err
}

// newTemplate puts no host into the common name, which has room for only 64 characters.
func newTemplate(name string) *x509.Certificate {
	return &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-24 * time.Hour), NotAfter: time.Now().Add(certificateLifetime),
	}
}

// constrain limits an authority to some hosts. A kind of name that no constraint mentions would be allowed in full.
func constrain(template *x509.Certificate, hosts []host.Pattern) {
	template.PermittedDNSDomainsCritical = true
	for _, listed := range hosts {
		if address, err := netip.ParseAddr(listed.Name); err == nil {
			only := &net.IPNet{IP: address.AsSlice(), Mask: net.CIDRMask(address.BitLen(), address.BitLen())}
			template.PermittedIPRanges = append(template.PermittedIPRanges, only)
		} else {
			template.PermittedDNSDomains = append(template.PermittedDNSDomains, strings.TrimPrefix(listed.Name, "*."))
		}
	}
	if template.PermittedDNSDomains == nil {
		template.PermittedDNSDomains = []string{"invalid"}
	}
	if template.PermittedIPRanges == nil {
		for _, size := range []int{net.IPv4len, net.IPv6len} {
			all := &net.IPNet{IP: make(net.IP, size), Mask: make(net.IPMask, size)}
			template.ExcludedIPRanges = append(template.ExcludedIPRanges, all)
		}
	}
}

func (a *authority) pem() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.certificate.Raw})
}

// issue returns a certificate for a host name or an IP address.
func (a *authority) issue(name string) (*tls.Certificate, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if certificate, known := a.issued[name]; known {
		return &certificate, nil
	}
	template := newTemplate("mcpm brokered host")
	template.KeyUsage = x509.KeyUsageDigitalSignature
	template.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	if address := net.ParseIP(name); address != nil {
		template.IPAddresses = []net.IP{address}
	} else {
		template.DNSNames = []string{name}
	}
	raw, err := x509.CreateCertificate(rand.Reader, template, a.certificate, a.hostKey.Public(), a.key)
	if err != nil {
		return nil, err
	}
	if len(a.issued) == maxIssued {
		clear(a.issued)
	}
	a.issued[name] = tls.Certificate{Certificate: [][]byte{raw}, PrivateKey: a.hostKey}
	return new(a.issued[name]), nil
}
