// Package pypi locks and installs wheels from Python package indexes without
// running any of their code.
//
// uv decides which versions make up a tree, and lays out its virtual
// environment. It talks only to a gateway inside this process, so it holds no
// credential, sees no source distribution and unpacks nothing that mcpm has not
// checked. The lock is written from the index's own records.
package pypi

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"sync"

	"golang.org/x/sync/semaphore"

	"mcpm/providers/memo"
	"mcpm/providers/pypi/pep440"
	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

const (
	sourcePrefix = "pypi:"
	// layoutVersion is part of every tree key. It goes up when the same lock
	// would be installed differently.
	layoutVersion = 1

	parallelTrees    = 4
	parallelRequests = 16
)

// Options says where a [Source] works.
type Options struct {
	// CacheDir holds wheels, index pages and uv's working folders, in a folder "pypi".
	CacheDir string
	// Environ is where uv, Python and the user's uv settings are found. The
	// environment of this process is not consulted.
	Environ []string
	// Offline forbids the network. Install and Listings then work from the cache.
	Offline bool
}

// Source is the [source.Source] and [source.Witness] for Python packages. It
// reads the user's settings and each project's page once, so all that it does
// sees one state of the index.
type Source struct {
	cacheDir string
	environ  environ
	offline  bool
	// pythonStamp changes when another interpreter takes the place on the PATH.
	pythonStamp func() string

	working   *semaphore.Weighted
	downloads memo.Mutexes
	python    memo.Values[interpreter]
	indexes   memo.Values[*indexes]
	projects  memo.Values[*project]
}

var (
	_ source.Source         = (*Source)(nil)
	_ source.EvidenceSource = (*Source)(nil)
)

// New returns a source. It does no I/O.
func New(options Options) *Source {
	return &Source{
		cacheDir:    filepath.Join(options.CacheDir, "pypi"),
		environ:     options.Environ,
		offline:     options.Offline,
		pythonStamp: sync.OnceValue(environ(options.Environ).pythonStamp),
		working:     semaphore.NewWeighted(parallelTrees),
	}
}

// Fits reports whether pin has want's source and overrides, and a version that want allows.
func (s *Source) Fits(want stack.Package, pin lock.Pin) bool {
	if pin.Source != want.Source.String() || !maps.Equal(pin.Overrides, want.Overrides) {
		return false
	}
	specifier, isSpecifier := pep440.ParseSpecifier(want.Version)
	version, isVersion := pep440.Parse(pin.Version)
	return isSpecifier && isVersion && specifier.Allows(version)
}

// Packages lists a locked tree for all platforms, under normalised names. A
// digest covers all the wheels of its package.
func (s *Source) Packages(pin lock.Pin, files lock.Files) ([]source.Package, error) {
	locked, _, err := pinnedTree(pin, files)
	if err != nil {
		return nil, err
	}
	packages := make([]source.Package, len(locked.members))
	for i, m := range locked.members {
		packages[i] = source.Package{Name: m.name, Version: m.version.String(), Digest: m.digest()}
	}
	return packages, nil
}

// TreeKey returns the package's name, for people who look at the store, and a
// hash of all that decides what is installed, the interpreter included.
func (s *Source) TreeKey(pin lock.Pin) string {
	const maxLabel = 40
	top, _ := parseSource(pin.Source)
	identity := fmt.Appendf(nil, "%d %s/%s %q %q %q %q %q %q %q", layoutVersion, runtime.GOOS, runtime.GOARCH,
		s.pythonStamp(),
		pin.Source, pin.Version, pin.Digest, pin.Bins, pin.Overrides, pin.Files[lockFileName])
	hash := sha256.Sum256(identity)
	return fmt.Sprintf("pypi-%s-%x", top.name[:min(len(top.name), maxLabel)], hash[:16])
}
