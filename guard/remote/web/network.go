package web

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"mcpm/spec/remedy"
)

// Network holds a machine's proxy and certificate settings. "mcpm apply" records them, because clients remove them from
// a server's environment.
type Network struct {
	// Proxy is used for https URLs. Plain HTTP goes only to loopback, and never uses a proxy.
	Proxy string `json:"proxy,omitempty"`
	// ProxyUser is the escaped "name:password" from the proxy's URL. It is a secret, so it is not serialised.
	ProxyUser string `json:"-"`
	NoProxy   string `json:"no_proxy,omitempty"`
	// Authorities lists PEM files, and folders of PEM files, to trust in addition to the system's.
	Authorities []string `json:"authorities,omitempty"`
}

var errProxy = remedy.With(errors.New("HTTPS_PROXY is not a URL"),
	"Set it to a URL such as http://proxy.example.com:3128, then run `mcpm apply`")

// NetworkFrom reads HTTPS_PROXY, NO_PROXY, SSL_CERT_FILE, SSL_CERT_DIR and NODE_EXTRA_CA_CERTS. Like other programs
// that read them, it ignores a path that does not exist.
func NetworkFrom(getenv func(string) string) (Network, error) {
	var network Network
	if text := cmp.Or(getenv("HTTPS_PROXY"), getenv("https_proxy")); text != "" {
		if !strings.Contains(text, "://") {
			text = "http://" + text
		}
		proxy, err := url.Parse(text)
		if err != nil || proxy.Host == "" {
			return Network{}, errProxy
		}
		network.Proxy, network.ProxyUser = origin(proxy), proxy.User.String()
		network.NoProxy = cmp.Or(getenv("NO_PROXY"), getenv("no_proxy"))
	}
	for _, path := range append(filepath.SplitList(getenv("SSL_CERT_DIR")), getenv("SSL_CERT_FILE"),
		getenv("NODE_EXTRA_CA_CERTS")) {
		if _, err := os.Stat(path); err != nil {
			continue
		}
		path, err := filepath.Abs(path)
		if err != nil {
			return Network{}, err
		}
		network.Authorities = append(network.Authorities, path)
	}
	return network, nil
}

// proxyFunc returns a function that gives the proxy for a URL, or nil for a direct connection.
func (n Network) proxyFunc() func(*url.URL) (*url.URL, error) {
	proxy := n.Proxy
	if n.ProxyUser != "" {
		proxy = strings.Replace(proxy, "://", "://"+n.ProxyUser+"@", 1)
	}
	return (&httpproxy.Config{HTTPSProxy: proxy, NoProxy: n.NoProxy}).ProxyFunc()
}

// roots returns the trusted certificates, or nil if only the system's are trusted.
func (n Network) roots() (*x509.CertPool, error) {
	if len(n.Authorities) == 0 {
		return nil, nil
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	for _, path := range n.Authorities {
		if err := addAuthorities(pool, path); err != nil {
			return nil, remedy.With(fmt.Errorf("cannot read the certificate authorities: %w", err),
				"Correct SSL_CERT_FILE, SSL_CERT_DIR or NODE_EXTRA_CA_CERTS, then run `mcpm apply`")
		}
	}
	return pool, nil
}

func addAuthorities(pool *x509.CertPool, path string) error {
	entries, err := os.ReadDir(path)
	if err != nil {
		pem, err := os.ReadFile(path)
		pool.AppendCertsFromPEM(pem)
		return err
	}
	for _, entry := range entries {
		// Skip subfolders and broken symlinks, which are common in such a folder.
		if pem, err := os.ReadFile(filepath.Join(path, entry.Name())); err == nil {
			pool.AppendCertsFromPEM(pem)
		}
	}
	return nil
}
