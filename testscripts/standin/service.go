package standin

import (
	"crypto/tls"
	"encoding/pem"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
)

// Service is one HTTPS service that needs no proxy. It speaks both versions of HTTP, and has a certificate for
// whichever host a client asks for.
type Service struct {
	*httptest.Server
	// Host is localhost with the service's port.
	Host string
	// AuthorityPEM is the certificate that a client must trust.
	AuthorityPEM string
}

// StartService returns a running service.
func StartService(handler http.Handler) Service {
	authority, server := newAuthority(), httptest.NewUnstartedServer(handler)
	config := &tls.Config{GetCertificate: authority.issue, NextProtos: []string{"h2", "http/1.1"}}
	server.TLS = &tls.Config{
		NextProtos:         config.NextProtos,
		GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return config, nil },
	}
	server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	server.StartTLS()
	return Service{
		Server: server, Host: strings.Replace(server.Listener.Addr().String(), "127.0.0.1", "localhost", 1),
		AuthorityPEM: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: authority.certificate.Raw})),
	}
}
