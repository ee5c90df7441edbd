package pypi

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

func (s settings) proxy(e environ) httpproxy.Config {
	return httpproxy.Config{
		HTTPProxy:  cmp.Or(s.HTTPProxy, variables.First(e, "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy")),
		HTTPSProxy: cmp.Or(s.HTTPSProxy, variables.First(e, "HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy")),
		NoProxy:    cmp.Or(strings.Join(s.NoProxy, ","), variables.First(e, "NO_PROXY", "no_proxy")),
	}
}

// authorities returns the certificates that uv trusts instead of the usual
// ones. Like uv, it passes over a path that does not exist.
func authorities(e environ) ([]byte, error) {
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

// credentials covers an index, its files beside it, and last the rest of its
// server, where some keep their files. An index that has no credential gets
// none of its neighbour's.
func credentials(e environ, name string, address *url.URL) ([]fetch.Credential, error) {
	var proof fetch.Credential
	user, err := login(e, name, address)
	if err != nil {
		return nil, err
	}
	if user != nil {
		password, _ := user.Password()
		proof.Authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password))
	}
	if file := variables.First(e, "SSL_CLIENT_CERT"); file != "" {
		certificate, err := tls.LoadX509KeyPair(file, file)
		if err != nil {
			return nil, remedy.With(fmt.Errorf("reading SSL_CLIENT_CERT: %w", err),
				"Name a PEM file that holds the certificate and its key")
		}
		proof.Certificate = &certificate
	}
	folder := path.Clean("/" + address.Path)
	var all []fetch.Credential
	for _, prefix := range []string{folder, path.Dir(folder), "/"} {
		proof.Prefix = &url.URL{Scheme: address.Scheme, Host: address.Host, Path: prefix}
		all = append(all, proof)
	}
	return all, nil
}

// login returns nil if the user has given none for the index.
func login(e environ, name string, address *url.URL) (*url.Userinfo, error) {
	prefix := "UV_INDEX_" + strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(name))
	user, password := variables.First(e, prefix+"_USERNAME"), variables.First(e, prefix+"_PASSWORD")
	if name != "" && user+password != "" {
		return url.UserPassword(user, password), nil
	}
	if _, complete := address.User.Password(); complete {
		return address.User, nil
	}
	netrc, err := readIfPresent(cmp.Or(variables.First(e, "NETRC"), e.below("HOME", ".netrc"),
		e.below("USERPROFILE", ".netrc")))
	if err != nil {
		return nil, fmt.Errorf("reading the logins for package indexes: %w", err)
	}
	stored := netrcLogin(string(netrc), address.Hostname())
	if address.User != nil && address.User.Username() != stored.Username() {
		return address.User, nil
	}
	return stored, nil
}

// netrcLogin returns the entry for host. A "default" entry is not taken, since
// it was not given for an index.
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
