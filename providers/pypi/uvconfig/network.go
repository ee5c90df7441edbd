package uvconfig

import (
	"cmp"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"mcpm/providers/disk"
	"mcpm/providers/fetch"
	"mcpm/providers/variables"
	"mcpm/spec/remedy"
)

// Proxy returns the proxies that uv would use.
func (s Settings) Proxy(e Environ) httpproxy.Config {
	return httpproxy.Config{
		HTTPProxy:  cmp.Or(s.HTTPProxy, variables.First(e, "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy")),
		HTTPSProxy: cmp.Or(s.HTTPSProxy, variables.First(e, "HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy")),
		NoProxy:    cmp.Or(strings.Join(s.NoProxy, ","), variables.First(e, "NO_PROXY", "no_proxy")),
	}
}

// CertificateAuthorities returns the certificates that uv would trust in place of the system's. Like uv, it ignores
// a path that does not exist.
func CertificateAuthorities(e Environ) ([]byte, error) {
	paths := []string{variables.First(e, "SSL_CERT_FILE")}
	for _, dir := range filepath.SplitList(variables.First(e, "SSL_CERT_DIR")) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if !entry.IsDir() {
				paths = append(paths, filepath.Join(dir, entry.Name()))
			}
		}
	}
	var certificates []byte
	for _, path := range paths {
		data, err := readIfPresent(path)
		if err != nil {
			return nil, remedy.With(fmt.Errorf("reading certificate authorities: %w", err),
				"Check SSL_CERT_FILE and SSL_CERT_DIR")
		}
		if len(data) > 0 {
			certificates = append(append(certificates, data...), '\n')
		}
	}
	return certificates, nil
}

func readIfPresent(path string) ([]byte, error) {
	data, err := disk.ReadSettings(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// Credentials returns an index's login for three URL prefixes: the index, its parent folder and the whole server, since
// an index may keep its files under any of them. An index without a login gets empty entries, so that it never receives
// the login of another index on the same server. name is the index's name in uv's settings, or "".
func Credentials(e Environ, name string, address *url.URL) ([]fetch.Credential, error) {
	var credential fetch.Credential
	user, err := Login(e, name, address)
	if err != nil {
		return nil, err
	}
	if user != nil {
		password, _ := user.Password()
		credential.Authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password))
	}
	if file := variables.First(e, "SSL_CLIENT_CERT"); file != "" {
		certificate, err := tls.LoadX509KeyPair(file, file)
		if err != nil {
			return nil, remedy.With(fmt.Errorf("reading SSL_CLIENT_CERT: %w", err),
				"Name a PEM file that holds the certificate and its key")
		}
		credential.Certificate = &certificate
	}
	folder := path.Clean("/" + address.Path)
	var credentials []fetch.Credential
	for _, prefix := range []string{folder, path.Dir(folder), "/"} {
		credential.Prefix = &url.URL{Scheme: address.Scheme, Host: address.Host, Path: prefix}
		credentials = append(credentials, credential)
	}
	return credentials, nil
}

// Login returns the user name and password for an index, or nil if the user has given none. As with uv, it looks in the
// index's UV_INDEX_ variables, then in its URL, and then in .netrc.
func Login(e Environ, name string, address *url.URL) (*url.Userinfo, error) {
	prefix := "UV_INDEX_" + strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(name))
	user, password := variables.First(e, prefix+"_USERNAME"), variables.First(e, prefix+"_PASSWORD")
	if name != "" && user+password != "" {
		return url.UserPassword(user, password), nil
	}
	if _, hasPassword := address.User.Password(); hasPassword {
		return address.User, nil
	}
	netrc, err := readIfPresent(cmp.Or(variables.First(e, "NETRC"), e.pathUnder("HOME", ".netrc"),
		e.pathUnder("USERPROFILE", ".netrc")))
	if err != nil {
		return nil, fmt.Errorf("reading the logins for package indexes: %w", err)
	}
	stored := netrcLogin(string(netrc), address.Hostname())
	if address.User != nil && address.User.Username() != stored.Username() {
		return address.User, nil
	}
	return stored, nil
}

// netrcLogin returns the .netrc entry for host, or nil. It ignores a "default" entry, because the user did not
// intend that login for a package index.
func netrcLogin(text, host string) *url.Userinfo {
	var words []string
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(strings.TrimSpace(line), "#") {
			words = append(words, strings.Fields(line)...)
		}
	}
	var machine string
	entry := map[string]string{}
	for i := 0; i+1 < len(words) && words[i] != "default"; i++ {
		switch key, value := words[i], strings.Trim(words[i+1], `"`); key {
		case "machine":
			machine = value
			i++
		case "login", "password", "account":
			if strings.EqualFold(machine, host) {
				entry[key] = cmp.Or(entry[key], value)
			}
			i++
		}
	}
	if len(entry) == 0 {
		return nil
	}
	return url.UserPassword(entry["login"], entry["password"])
}
