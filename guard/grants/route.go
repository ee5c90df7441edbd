package grants

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"mcpm/guard/confine"
	"mcpm/guard/local"
	"mcpm/providers/disk"
	"mcpm/providers/state"
)

// systemBundles are the places where systems keep their certificate authorities.
var systemBundles = []string{
	"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem",
	"/etc/ssl/cert.pem",
}

// bundleVariables name a file that replaces the system's authorities, for OpenSSL, Go, Python, curl, git and AWS.
var bundleVariables = []string{
	"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "AWS_CA_BUNDLE",
}

// nodeVariable names a file that adds to the authorities that Node has built in.
const nodeVariable = "NODE_EXTRA_CA_CERTS"

// AddRoute gives a sandbox its route to the network, which is the machine's proxy and the certificate authorities that
// were recorded for its block. It returns the variables that make programs trust those authorities.
func (s Site) AddRoute(ctx context.Context, sandbox *confine.Sandbox, block state.Confine) (env []string, err error) {
	checkout := state.Checkout{Home: s.Home, Root: s.Record.Root}
	network, err := local.ProxyLogins{Checkout: checkout, Stack: s.Record.Stack}.Load(ctx, block.Route)
	if err != nil {
		return nil, fmt.Errorf("it %w", err)
	}
	sandbox.Upstream, sandbox.Roots = network, sync.OnceValues(network.Roots)
	extra, err := network.AuthoritiesPEM()
	if extra == nil || err != nil {
		return nil, err
	}
	return trust(sandbox, extra, s.storeBundle)
}

// trust returns the variables with which programs trust extra authorities as well as the system's. The variables name
// files, which it makes readable in the sandbox. store saves the content of such a file, and returns its path.
func trust(sandbox *confine.Sandbox, extra []byte, store func([]byte) (string, error)) (env []string, err error) {
	var system []byte
	for _, path := range systemBundles {
		if system == nil {
			system, _ = os.ReadFile(path) // Each system has only some of these files.
		}
	}
	extraPath, err := store(extra)
	if err != nil {
		return nil, err
	}
	bundlePath, err := store(append(extra, system...))
	sandbox.ProgramFiles = append(sandbox.ProgramFiles, extraPath, bundlePath)
	env = []string{nodeVariable + "=" + extraPath}
	for _, name := range bundleVariables {
		env = append(env, name+"="+bundlePath)
	}
	return env, err
}

func bundleName(certificates []byte) string {
	return fmt.Sprintf("%.16x.pem", sha256.Sum256(certificates))
}

// storeBundle saves certificates in mcpm's home under their digest, and returns the path with symlinks resolved.
func (s Site) storeBundle(certificates []byte) (string, error) {
	path := filepath.Join(s.Home.AuthoritiesDir(), bundleName(certificates))
	if !disk.Exists(path) {
		if err := disk.Write(path, certificates, disk.Private); err != nil {
			return "", err
		}
	}
	return disk.Resolve(path)
}

// browserAuthorities are the files, relative to a home folder, in which Chromium keeps the certificates that its user
// has added. Their private keys are in another file.
var browserAuthorities = []string{".pki/nssdb/cert9.db", ".local/share/pki/nssdb/cert9.db"}

// CopyBrowserAuthorities gives a browser in a server's private home the certificate authorities that the user's own
// browser trusts, since Chromium reads no variable for them. It does nothing unless the block has a proxy or
// authorities.
func (s Site) CopyBrowserAuthorities(block state.Confine, privateHome string) error {
	if block.Route.Proxy == "" && len(block.Route.Authorities) == 0 {
		return nil
	}
	// The server controls this folder, so no symlink in it may be followed to the outside.
	home, err := os.OpenRoot(privateHome)
	if err != nil {
		return err
	}
	defer home.Close()
	for _, name := range browserAuthorities {
		source := filepath.Join(s.Machine.Home, name)
		original, err := os.Stat(source)
		copied, copyErr := home.Lstat(name)
		if err != nil || copyErr == nil && copied.ModTime().After(original.ModTime()) {
			continue
		}
		data, err := os.ReadFile(source)
		if err == nil {
			_ = home.Remove(name) // The server may have put a pipe there, which would block the write.
			err = errors.Join(home.MkdirAll(filepath.Dir(name), disk.Private.Dir),
				home.WriteFile(name, data, disk.Private.File))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
