// Package supply is where a server's bytes come from, and what can be learnt about them.
//
// It puts the kinds of source, the MCP registry, Sigstore and OSV behind one
// value. An entry of the MCP registry is followed to the package that it names,
// so the rest of mcpm sees an ordinary pin that also carries a claim.
package supply

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcpm/providers/advisories"
	"mcpm/providers/npm"
	"mcpm/providers/oci"
	"mcpm/providers/provenance"
	"mcpm/providers/pypi"
	"mcpm/providers/registry"
	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// Checks has the pure check of each kind of source that a stack can name.
var Checks = map[string]func(stack.Package) error{
	"npm":        npm.CheckPackage,
	"pypi":       pypi.CheckPackage,
	"oci":        oci.CheckPackage,
	stack.Listed: registry.CheckPackage,
}

// Kind is one kind of package.
type Kind interface {
	source.Source
	source.EvidenceSource
	source.Archiver
}

// Sources serves one run of mcpm, and is safe for concurrent use.
type Sources struct {
	Registry *registry.Client
	// Now is the one moment that the whole run judges by.
	Now time.Time

	kinds      map[string]Kind
	verifier   *provenance.Verifier
	advisories *advisories.Client
	offline    bool
	cache      cache
	// gathering holds a func() (trust.Evidence, error) for each pin, so that equal pins are asked about once.
	gathering sync.Map
	// osvFailure spares the other servers a question that has just gone unanswered.
	osvFailure atomic.Pointer[error]
}

// New takes the services' addresses from the environment. It does no I/O.
func New(cacheDir string, offline bool) *Sources {
	environ := os.Environ()
	registryURL, osvURL := os.Getenv(registry.URLVariable), os.Getenv("MCPM_OSV_URL")
	sigstore := provenance.Options{
		RootFile:    os.Getenv("MCPM_TRUSTED_ROOT"),
		TUFURL:      os.Getenv("MCPM_TUF_URL"),
		TUFRootFile: os.Getenv("MCPM_TUF_ROOT"),
		CacheDir:    cacheDir,
		Offline:     offline,
	}
	return &Sources{
		Registry: registry.New(registry.Options{URL: registryURL, CacheDir: cacheDir, Offline: offline}),
		Now:      time.Now(),
		kinds: map[string]Kind{
			"npm":  npm.New(npm.Options{CacheDir: cacheDir, Environ: environ, Offline: offline}),
			"pypi": pypi.New(pypi.Options{CacheDir: cacheDir, Environ: environ, Offline: offline}),
			"oci":  oci.New(oci.Options{CacheDir: cacheDir, Environ: environ, Offline: offline}),
		},
		verifier:   provenance.New(sigstore),
		advisories: advisories.New(advisories.Options{URL: osvURL, CacheDir: cacheDir, Offline: offline}),
		offline:    offline,
		cache: cache{
			dir:      filepath.Join(cacheDir, "evidence"),
			services: []string{registryURL, osvURL, sigstore.RootFile, sigstore.TUFURL},
		},
	}
}

func sourceOf(pin lock.Pin) stack.Source {
	kind, name, _ := strings.Cut(pin.Source, ":")
	return stack.Source{Kind: kind, Name: name}
}

// IsRemote reports whether a pin is of a registry entry that leads to a URL.
func IsRemote(pin lock.Pin) bool { return sourceOf(pin).Kind == registry.KindRemote }

// Kind returns the kind of package that a pin is of.
func (s *Sources) Kind(pin lock.Pin) (Kind, error) {
	if kind, known := s.kinds[sourceOf(pin).Kind]; known {
		return kind, nil
	}
	return nil, remedy.With(fmt.Errorf("this mcpm does not know sources like %q", pin.Source), "Upgrade mcpm")
}

// Fits reports whether pin is still an answer to want.
func (s *Sources) Fits(want stack.Package, pin lock.Pin) bool {
	if want.Source.Kind != stack.Listed {
		return pin.Claim == lock.RegistryEntry{} && s.kinds[want.Source.Kind].Fits(want, pin)
	}
	return registry.Fits(want, pin.Claim) && maps.Equal(want.Overrides, pin.Overrides) &&
		(want.Via == "" || want.Via == sourceOf(pin).Kind)
}

// Packages lists a pin's tree. It fails unless the pin and its files bear each other out.
func (s *Sources) Packages(pinned lock.Pinned) ([]source.Package, error) {
	if _, err := s.Offer(pinned); err != nil || IsRemote(pinned.Pin) {
		return nil, err
	}
	kind, err := s.Kind(pinned.Pin)
	if err != nil {
		return nil, err
	}
	return kind.Packages(pinned.Pin, pinned.Files)
}

// Offer returns the locked entry of the MCP registry, or nil for a pin that makes no claim.
func (s *Sources) Offer(pinned lock.Pinned) (*registry.Offer, error) {
	pin := pinned.Pin
	if pin.Claim == (lock.RegistryEntry{}) && !IsRemote(pin) {
		return nil, nil
	}
	offer, err := registry.ParseOffer(pinned.Files[registry.FileName])
	if err != nil {
		return nil, err
	}
	offered := offer.Package
	offered.Overrides = pin.Overrides
	if pin.Claim != (lock.RegistryEntry{Name: offer.Name, Version: offer.Version}) || pin.Source != offer.Target() ||
		offer.Remote == nil && !s.kinds[offer.Kind].Fits(offered, pin) {
		return nil, errors.New(registry.FileName + " is not the entry that the pin claims")
	}
	return &offer, nil
}

// Program says how to start a pin's package, and names its tree in the store.
func (s *Sources) Program(want stack.Package, pin lock.Pin) (program source.Program, tree string, err error) {
	kind, err := s.Kind(pin)
	if err != nil {
		return source.Program{}, "", err
	}
	want.Source = sourceOf(pin)
	program, err = kind.Program(want, pin)
	return program, kind.TreeKey(pin), err
}
