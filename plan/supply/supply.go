// Package supply resolves and installs the packages of servers, and gathers evidence about them.
//
// [Sources] gives access to every kind of source, the MCP registry, Sigstore and OSV. An entry of the MCP registry
// is resolved to the package that it names, so the rest of mcpm sees an ordinary pin that also records the entry.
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
	"mcpm/providers/git"
	"mcpm/providers/mcpb"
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

// Checks maps each kind of source to a function that validates a package of that kind without I/O.
var Checks = map[string]func(stack.Package) error{
	"npm":                 npm.CheckPackage,
	"pypi":                pypi.CheckPackage,
	"oci":                 oci.CheckPackage,
	stack.BundleKind:      mcpb.CheckPackage,
	stack.MCPRegistryKind: registry.CheckPackage,
}

// Kind is one kind of source, such as npm.
type Kind interface {
	source.Source
	source.EvidenceSource
	source.Archiver
}

// Sources holds the clients for all registries and services during one run of mcpm. It is safe for concurrent use.
type Sources struct {
	Registry *registry.Client
	// Now is the time used for every age check in the run.
	Now time.Time

	kinds      map[string]Kind
	git        *git.Client
	verifier   *provenance.Verifier
	advisories *advisories.Client
	offline    bool
	cache      cache
	// sightings records when this machine first saw each image.
	sightings sightings
	// gathered holds a func() (trust.Evidence, error) for each pin, so that equal pins are looked up only once.
	gathered sync.Map
	// osvFailure remembers that OSV was unreachable, so that the remaining servers do not wait for it too.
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

			stack.BundleKind: mcpb.New(cacheDir, offline),
		},
		git:        git.New(git.Options{CacheDir: cacheDir, Environ: environ, Offline: offline}),
		verifier:   provenance.New(sigstore),
		advisories: advisories.New(advisories.Options{URL: osvURL, CacheDir: cacheDir, Offline: offline}),
		offline:    offline,
		sightings:  sightings(filepath.Join(cacheDir, "images-seen")),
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

// IsRemote reports whether a pin is for a registry entry that resolves to a URL.
func IsRemote(pin lock.Pin) bool { return sourceOf(pin).Kind == registry.KindRemote }

// Kind returns the kind of source that a pin comes from.
func (s *Sources) Kind(pin lock.Pin) (Kind, error) {
	if kind, known := s.kinds[sourceOf(pin).Kind]; known {
		return kind, nil
	}
	return nil, remedy.With(fmt.Errorf("this mcpm does not know sources like %q", pin.Source), "Upgrade mcpm")
}

// Fits reports whether pin still satisfies want.
func (s *Sources) Fits(want stack.Package, pin lock.Pin) bool {
	if want.Source.Kind != stack.MCPRegistryKind {
		return pin.RegistryEntry == lock.RegistryEntry{} && s.kinds[want.Source.Kind].Fits(want, pin)
	}
	return registry.Fits(want, pin.RegistryEntry) && maps.Equal(want.Overrides, pin.Overrides) &&
		(want.Via == "" || want.Via == sourceOf(pin).Kind)
}

// Packages lists the packages in a pin's dependency tree. It fails if the pin and its files are inconsistent.
func (s *Sources) Packages(pinned lock.Pinned) ([]source.Package, error) {
	if pin := pinned.Pin; pin.IsSkill() {
		return []source.Package{{Name: sourceOf(pin).Name, Version: pin.Version, Digest: pin.Digest}}, nil
	}
	if _, err := s.Offer(pinned); err != nil || IsRemote(pinned.Pin) {
		return nil, err
	}
	kind, err := s.Kind(pinned.Pin)
	if err != nil {
		return nil, err
	}
	return kind.Packages(pinned.Pin, pinned.Files)
}

// Offer returns the locked entry of the MCP registry, or nil if the pin did not come from that registry.
func (s *Sources) Offer(pinned lock.Pinned) (*registry.Offer, error) {
	pin := pinned.Pin
	if pin.RegistryEntry == (lock.RegistryEntry{}) && !IsRemote(pin) {
		return nil, nil
	}
	offer, err := registry.ParseOffer(pinned.Files[registry.FileName])
	if err != nil {
		return nil, err
	}
	offered := offer.Package
	offered.Overrides = pin.Overrides
	if pin.RegistryEntry != (lock.RegistryEntry{Name: offer.Name, Version: offer.Version}) ||
		pin.Source != offer.Target() ||
		offer.Remote == nil && !s.kinds[offer.Kind].Fits(offered, pin) {
		return nil, errors.New(registry.FileName + " is not the entry that the pin claims")
	}
	return &offer, nil
}

// Program returns how to start a pin's package, and the key of its tree in the store.
func (s *Sources) Program(want stack.Package, pin lock.Pin) (program source.Program, tree string, err error) {
	kind, err := s.Kind(pin)
	if err != nil {
		return source.Program{}, "", err
	}
	want.Source = sourceOf(pin)
	program, err = kind.Program(want, pin)
	return program, kind.TreeKey(pin), err
}
