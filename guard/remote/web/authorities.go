package web

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"

	"mcpm/spec/remedy"
)

// Roots returns the trusted certificates, or nil if only the system's are trusted.
func (n Network) Roots() (*x509.CertPool, error) {
	extra, err := n.AuthoritiesPEM()
	if extra == nil || err != nil {
		return nil, err
	}
	pool, err := x509.SystemCertPool()
	if err == nil {
		pool.AppendCertsFromPEM(extra)
	}
	return pool, err
}

// AuthoritiesPEM returns each certificate in Authorities once. It leaves out everything else in those files, which
// may include private keys.
func (n Network) AuthoritiesPEM() (certificates []byte, err error) {
	included := map[string]bool{}
	for _, path := range n.Authorities {
		text, err := readFileOrFolder(path)
		if err != nil {
			return nil, remedy.With(fmt.Errorf("cannot read the certificate authorities: %w", err),
				"Correct SSL_CERT_FILE, SSL_CERT_DIR or NODE_EXTRA_CA_CERTS, then run `mcpm apply`")
		}
		for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
			if block.Type == "CERTIFICATE" && !included[string(block.Bytes)] {
				included[string(block.Bytes)] = true
				certificates = append(certificates, pem.EncodeToMemory(block)...)
			}
		}
	}
	return certificates, nil
}

// readFileOrFolder returns the text of a file, or of all the files in a folder.
func readFileOrFolder(path string) (text []byte, err error) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return os.ReadFile(path)
	}
	for _, entry := range entries {
		// Skip subfolders and broken symlinks, which are common in such a folder.
		if data, err := os.ReadFile(filepath.Join(path, entry.Name())); err == nil {
			text = append(append(text, data...), '\n')
		}
	}
	return text, nil
}
