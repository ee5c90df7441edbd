// Package mcpb is the source of MCP bundles: zip files that hold a server, its dependencies and a manifest that says
// how to start it. A bundle is pinned by its SHA-256 alone. Its signature is not checked.
package mcpb

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"path/filepath"
	"strings"
	"sync"

	"mcpm/providers/fetch"
	"mcpm/providers/source"
	"mcpm/spec/credential"
	"mcpm/spec/lazy"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

const (
	digestPrefix     = "sha256:"
	useAnotherSource = "Check the address. If it is right, tell its publisher, or use another source for the server"
)

var digestPattern = lazy.Regexp(`^sha256:[0-9a-f]{64}$`)

// Source implements [source.Source], [source.EvidenceSource] and [source.Archiver].
type Source struct {
	archiveDir string
	client     func() (*fetch.Client, error)
	// served maps each address that was requested in this run to the digest of its file.
	served sync.Map
}

// New returns a source that keeps its downloads below cacheDir. It does no I/O.
func New(cacheDir string, offline bool) *Source {
	options := fetch.FromEnvironment()
	options.CacheDir, options.Offline = filepath.Join(cacheDir, "mcpb", "responses"), offline
	return &Source{
		archiveDir: filepath.Join(cacheDir, "mcpb", "bundles"),
		client:     sync.OnceValues(func() (*fetch.Client, error) { return fetch.New(options) }),
	}
}

// CheckPackage validates a bundle's attributes without I/O.
func CheckPackage(want stack.Package) error {
	switch {
	case !isSafeURL(want.Source.Name):
		return source.Diagnosticf(`Write the bundle's https address with no credential in it, as in %q.`,
			"mcpb:https://example.com/mail.mcpb")
	case want.Bin != "" || len(want.Overrides) > 0:
		return source.Diagnosticf("A bundle has one program and brings its own dependencies. Remove bin and overrides.")
	case strings.HasPrefix(want.Version, digestPrefix) && !digestPattern().MatchString(want.Version):
		return source.Diagnosticf(`Write the version as "sha256:" and 64 lowercase hexadecimal digits.`)
	}
	return nil
}

// isSafeURL reports whether an address has no credential in it, and uses https or else stays on this machine.
func isSafeURL(text string) bool {
	address, err := url.Parse(text)
	if err != nil || address.User != nil || address.Hostname() == "" || credential.In("", text) != "" {
		return false
	}
	ip, _ := netip.ParseAddr(address.Hostname())
	return address.Scheme == "https" || address.Scheme == "http" && (ip.IsLoopback() || address.Hostname() == "localhost")
}

// addressOf returns the URL of a pin's bundle.
func addressOf(pin lock.Pin) string { return strings.TrimPrefix(pin.Source, stack.BundleKind+":") }

func digestOf(data []byte) string { return fmt.Sprintf("%s%x", digestPrefix, sha256.Sum256(data)) }

// Fits reports whether pin is for the wanted address, and has any version or digest that the stack names.
func (*Source) Fits(want stack.Package, pin lock.Pin) bool {
	return want.Source.String() == pin.Source &&
		(want.Version == "" || want.Version == pin.Version || want.Version == pin.Digest)
}

// Resolve pins the bundle that the address serves now.
func (s *Source) Resolve(ctx context.Context, request source.Request) (lock.Pin, lock.Files, error) {
	want := request.Want
	data, err := s.download(ctx, want.Source.Name)
	if err != nil {
		return lock.Pin{}, nil, err
	}
	pin := lock.Pin{Source: want.Source.String(), Digest: digestOf(data)}
	if strings.HasPrefix(want.Version, digestPrefix) && want.Version != pin.Digest {
		return lock.Pin{}, nil, remedy.With(
			&source.DigestError{Package: want.Source.Name, Locked: want.Version, Got: pin.Digest},
			"Ask its publisher why the file has changed")
	}
	text, manifest, err := usableManifest(data)
	if err != nil {
		return lock.Pin{}, nil, fmt.Errorf("cannot use the bundle %s: %w", want.Source.Name, err)
	}
	files := lock.Files{manifestName: text}
	pin.Version, pin.Files = manifest.Version, files.Digests()
	if !s.Fits(want, pin) || request.Version != "" && request.Version != pin.Version {
		return lock.Pin{}, nil, remedy.With(fmt.Errorf("%s now holds version %s", want.Source.Name, pin.Version),
			`Name the address of the version that you want, or accept this one with "mcpm lock --upgrade"`)
	}
	return pin, files, nil
}

// usableManifest returns a bundle's manifest, as text and parsed. It fails unless mcpm can unpack and start the bundle.
func usableManifest(bundle []byte) (text []byte, manifest *Manifest, err error) {
	text, err = readManifest(bundle)
	if err == nil {
		manifest, err = parseManifest(text)
	}
	if err != nil {
		return nil, nil, remedy.With(err, useAnotherSource)
	}
	_, err = manifest.program("")
	return text, manifest, err
}

// Locked returns the manifest in a bundle's lock. It fails if the manifest does not match the pin.
func Locked(pinned lock.Pinned) (*Manifest, error) {
	manifest, err := parseManifest(pinned.Files[manifestName])
	if pin := pinned.Pin; err == nil &&
		(manifest.Version != pin.Version || !digestPattern().MatchString(pin.Digest) || !isSafeURL(addressOf(pin))) {
		return nil, errors.New(manifestName + " is not that of the bundle which the pin claims")
	}
	return manifest, err
}

// Packages returns the bundle as one package, since nothing describes the dependencies inside it.
func (*Source) Packages(pin lock.Pin, files lock.Files) ([]source.Package, error) {
	manifest, err := Locked(lock.Pinned{Pin: pin, Files: files})
	if err != nil {
		return nil, err
	}
	return []source.Package{{Name: manifest.Name, Version: pin.Version, Digest: pin.Digest}}, nil
}

// TreeKey returns the name of the pin's folder in the store. The name depends on the locked manifest too, so editing
// the manifest forces a new install, which detects the edit.
func (*Source) TreeKey(pin lock.Pin) string {
	return fmt.Sprintf("mcpb-%.16x", sha256.Sum256([]byte(pin.Digest+pin.Files[manifestName])))
}

// Program returns nothing, because only [Manifest.Bind] knows how a bundle starts.
func (*Source) Program(stack.Package, lock.Pin) (source.Program, error) { return source.Program{}, nil }
