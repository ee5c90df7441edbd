package npmrc

import (
	"cmp"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"mcpm/providers/disk"
	"mcpm/providers/fetch"
	"mcpm/providers/variables"
	"mcpm/spec/sorted"
)

// Network returns the proxy, certificates and credentials for the registries at addresses.
func (s Settings) Network(addresses map[string]*url.URL) (options fetch.Options, err error) {
	options.Proxy = s.proxy()
	options.OnlyCAs = []byte(strings.ReplaceAll(strings.Join(s.list("ca"), "\n"), `\n`, "\n"))
	if name := s.path("cafile"); name != "" {
		options.OnlyCAs, err = disk.ReadSettings(name)
		if err != nil {
			return options, fmt.Errorf("reading npm's cafile: %w; correct it with \"npm config edit\"", err)
		}
	}
	options.ExtraCAs, err = readOptional(variables.First(s.env, "NODE_EXTRA_CA_CERTS"))
	if err != nil {
		return options, fmt.Errorf("reading NODE_EXTRA_CA_CERTS: %w", err)
	}
	options.Credentials, err = s.credentials(addresses)
	return options, err
}

func (s Settings) proxy() httpproxy.Config {
	httpsProxy := cmp.Or(s.text("https-proxy"), s.text("proxy"), variables.First(s.env, "https_proxy", "HTTPS_PROXY"))
	return httpproxy.Config{
		HTTPSProxy: httpsProxy,
		HTTPProxy:  cmp.Or(httpsProxy, variables.First(s.env, "http_proxy", "HTTP_PROXY")),
		NoProxy:    cmp.Or(s.text("noproxy"), variables.First(s.env, "no_proxy", "NO_PROXY")),
	}
}

// credentials reads the settings of the form //host/path/:key. These settings have no scheme, so a credential is
// sent over plain HTTP only to a registry that the user configured with http.
func (s Settings) credentials(addresses map[string]*url.URL) ([]fetch.Credential, error) {
	var credentials []fetch.Credential
	httpHosts := map[string]bool{}
	for _, address := range addresses {
		httpHosts[address.Host] = httpHosts[address.Host] || address.Scheme == "http"
	}
	for _, prefix := range s.credentialPrefixes() {
		certificate, err := s.certificate(prefix)
		if err != nil {
			return nil, err
		}
		authorization := s.authorization(prefix)
		address, err := url.Parse("https:" + prefix)
		if err != nil || (authorization == "" && certificate == nil) {
			continue // npm ignores such a setting too.
		}
		credentials = append(credentials, fetch.Credential{
			Prefix: address, Authorization: authorization, Certificate: certificate,
		})
		if httpHosts[address.Host] {
			plain := &url.URL{Scheme: "http", Host: address.Host, Path: address.Path}
			credentials = append(credentials, fetch.Credential{Prefix: plain, Authorization: authorization})
		}
	}
	for _, scope := range sorted.Keys(addresses) {
		if user := addresses[scope].User; user != nil {
			password, _ := user.Password()
			credentials = append(credentials, fetch.Credential{
				Prefix: addresses[scope], Authorization: basicAuthorization(user.Username(), password),
			})
		}
	}
	return credentials, nil
}

// credentialPrefixes returns the URL prefixes that have settings. Like npm, it puts //host/ before //host.
func (s Settings) credentialPrefixes() []string {
	var prefixes []string
	for key := range s.values {
		if colon := strings.LastIndexByte(key, ':'); colon > 0 && strings.HasPrefix(key, "//") {
			prefixes = append(prefixes, key[:colon])
		}
	}
	slices.Sort(prefixes)
	slices.Reverse(prefixes)
	return slices.Compact(prefixes)
}

// authorization returns the Authorization header for the URLs under prefix, or "" if the user has no login there.
func (s Settings) authorization(prefix string) string {
	if token := s.text(prefix + ":_authToken"); token != "" {
		return "Bearer " + token
	}
	if encoded := s.text(prefix + ":_auth"); encoded != "" {
		return "Basic " + encoded
	}
	username := s.text(prefix + ":username")
	password, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(s.text(prefix+":_password"), "="))
	if err != nil || username == "" || len(password) == 0 {
		return ""
	}
	return basicAuthorization(username, string(password))
}

func basicAuthorization(username, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(username+":"+password))
}

// certificate loads the client certificate for a prefix. Like npm, it ignores missing files, which may belong to a
// registry that is not in use.
func (s Settings) certificate(prefix string) (*tls.Certificate, error) {
	certificateFile, keyFile := s.path(prefix+":certfile"), s.path(prefix+":keyfile")
	if certificateFile == "" || keyFile == "" {
		return nil, nil
	}
	certificate, err := tls.LoadX509KeyPair(certificateFile, keyFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf(
			"loading the client certificate %s: %w; correct certfile and keyfile with \"npm config edit\"", certificateFile,
			err)
	}
	return &certificate, nil
}
