package otlp

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"path/filepath"

	"mcpm/providers/disk"
	"mcpm/spec/remedy"
)

// TLSFiles holds the absolute paths of PEM files; each may be empty.
type TLSFiles struct {
	Authority   string `json:"authority,omitempty"`
	Certificate string `json:"certificate,omitempty"`
	Key         string `json:"key,omitempty"`
}

func (r envReader) tlsFiles() (files TLSFiles, err error) {
	for suffix, path := range map[string]*string{
		"CERTIFICATE": &files.Authority, "CLIENT_CERTIFICATE": &files.Certificate, "CLIENT_KEY": &files.Key,
	} {
		if _, value := r.option(suffix); value != "" {
			*path, err = filepath.Abs(value)
			if err != nil {
				return TLSFiles{}, err
			}
		}
	}
	_, err = files.config()
	return files, err
}

func (f TLSFiles) config() (*tls.Config, error) {
	config := &tls.Config{}
	if f.Authority != "" {
		authority, _ := disk.ReadSettings(f.Authority) // An unreadable file is reported below.
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(authority) {
			return nil, remedy.With(fmt.Errorf("cannot read a PEM certificate from %s", f.Authority),
				"Correct %sCERTIFICATE", generalPrefix)
		}
	}
	if f.Certificate != "" || f.Key != "" {
		pair, err := tls.LoadX509KeyPair(f.Certificate, f.Key)
		if err != nil {
			return nil, remedy.With(fmt.Errorf("cannot read the client's certificate and key: %w", err),
				"Set both %sCLIENT_CERTIFICATE and %sCLIENT_KEY to PEM files", generalPrefix, generalPrefix)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
