package web

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"mcpm/spec/remedy"
)

// Network holds a machine's proxy and certificate settings. "mcpm apply" records them, because clients remove them from
// a server's environment.
type Network struct {
	// Proxy is used for https URLs, and for plain HTTP from a sandbox unless HTTPProxy is set. mcpm's own plain HTTP goes
	// only to loopback, and never uses a proxy.
	Proxy string `json:"proxy,omitempty"`
	// ProxyUser is the escaped "name:password" from the proxy's URL. It is a secret, so it is not serialised.
	ProxyUser string `json:"-"`
	// HTTPProxy and HTTPProxyUser are for plain HTTP from a sandbox. They are set only if they differ from the above.
	HTTPProxy     string `json:"http_proxy,omitempty"`
	HTTPProxyUser string `json:"-"`
	NoProxy       string `json:"no_proxy,omitempty"`
	// Authorities lists PEM files, and folders of PEM files, to trust in addition to the system's.
	Authorities []string `json:"authorities,omitempty"`
}

// NetworkFrom reads HTTPS_PROXY, NO_PROXY and the variables that name certificate authorities. Like other programs
// that read them, it ignores a path that does not exist.
func NetworkFrom(getenv func(string) string) (network Network, err error) {
	network.Proxy, network.ProxyUser, err = proxyFrom(getenv, "HTTPS_PROXY")
	if err != nil {
		return Network{}, err
	}
	if network.Proxy != "" {
		network.NoProxy = eitherCase(getenv, "NO_PROXY")
	}
	for _, path := range append(filepath.SplitList(getenv("SSL_CERT_DIR")), getenv("SSL_CERT_FILE"),
		getenv("NODE_EXTRA_CA_CERTS"), getenv("REQUESTS_CA_BUNDLE"), getenv("CURL_CA_BUNDLE")) {
		if _, err := os.Stat(path); err != nil {
			continue
		}
		path, err := filepath.Abs(path)
		if err != nil {
			return Network{}, err
		}
		if !slices.Contains(network.Authorities, path) {
			network.Authorities = append(network.Authorities, path)
		}
	}
	return network, nil
}

// SandboxNetworkFrom is like [NetworkFrom], but also reads HTTP_PROXY and ALL_PROXY, since a confined server may use
// any protocol.
func SandboxNetworkFrom(getenv func(string) string) (Network, error) {
	network, err := NetworkFrom(getenv)
	if err != nil {
		return Network{}, err
	}
	network.Proxy, network.ProxyUser, err = proxyFrom(getenv, "HTTPS_PROXY", "ALL_PROXY", "HTTP_PROXY")
	if err != nil || network.Proxy == "" {
		return network, err
	}
	network.NoProxy = eitherCase(getenv, "NO_PROXY")
	proxy, user, err := proxyFrom(getenv, "HTTP_PROXY", "ALL_PROXY")
	if proxy != network.Proxy || user != network.ProxyUser {
		network.HTTPProxy, network.HTTPProxyUser = proxy, user
	}
	return network, err
}

// eitherCase returns the value of a variable, or else that of its lower-case form.
func eitherCase(getenv func(string) string, name string) string {
	return cmp.Or(getenv(name), getenv(strings.ToLower(name)))
}

// proxyFrom returns the proxy in the first of the variables that is set, and its escaped "name:password".
func proxyFrom(getenv func(string) string, variables ...string) (proxy, user string, err error) {
	for _, variable := range variables {
		text := eitherCase(getenv, variable)
		if text == "" {
			continue
		}
		if !strings.Contains(text, "://") {
			text = "http://" + text
		}
		parsed, err := url.Parse(text)
		if err != nil || parsed.Host == "" {
			return "", "", remedy.With(fmt.Errorf("%s is not a URL", variable),
				"Set it to one such as http://proxy.example.com:3128, then run `mcpm apply`")
		}
		return origin(parsed), parsed.User.String(), nil
	}
	return "", "", nil
}

// proxyFunc returns a function that gives the proxy for a URL, or nil for a direct connection.
func (n Network) proxyFunc() func(*url.URL) (*url.URL, error) {
	config := httpproxy.Config{HTTPSProxy: withUser(n.Proxy, n.ProxyUser), NoProxy: n.NoProxy}
	config.HTTPProxy = cmp.Or(withUser(n.HTTPProxy, n.HTTPProxyUser), config.HTTPSProxy)
	return config.ProxyFunc()
}

// withUser puts an escaped "name:password" into a proxy's URL.
func withUser(proxy, user string) string {
	if user == "" {
		return proxy
	}
	return strings.Replace(proxy, "://", "://"+user+"@", 1)
}
