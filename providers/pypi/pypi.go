// Package pypi locks and installs wheels from Python package indexes without running any of their code.
//
// uv chooses the versions in a tree and creates the virtual environment. It talks only to a gateway, a stand-in index
// inside this process, so it holds no credential, gets no source distribution and unpacks only wheels that mcpm has
// checked. mcpm writes the lock from the index's own records.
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
	"mcpm/providers/pypi/pkglock"
	"mcpm/providers/pypi/pkgname"
	"mcpm/providers/pypi/uvconfig"
	"mcpm/providers/source"
	"mcpm/providers/variables"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

const (
	// layoutVersion is part of every [Source.TreeKey]. Increase it when the same lock would be installed differently.
	layoutVersion = 1

	// parallelTrees limits how many trees are resolved or installed at once.
	parallelTrees    = 4
	parallelRequests = 16
)

// Options configures a [Source].
type Options struct {
	// CacheDir is the folder under which wheels, index pages and uv's scratch folders are kept.
	CacheDir string
	// Environ is the environment used to find uv, Python and the user's uv settings. The source ignores the
	// environment of this process.
	Environ []string
	// Offline forbids network access. Install and PackageStatuses then work from the cache.
	Offline bool
}

// Source is the [source.Source] and [source.EvidenceSource] for Python packages. It reads the user's settings and
// each project's page only once, so all its results reflect one state of the index.
type Source struct {
	cacheDir string
	environ  uvconfig.Environ
	offline  bool
	// pythonStamp returns a text that changes when the Python on the PATH is replaced.
	pythonStamp func() string

	scratchLimit  *semaphore.Weighted
	downloadLocks memo.Mutexes
	python        memo.Values[interpreter]
	indexes       memo.Values[*indexes]
	// hashed caches, by file name, the wheels that were downloaded to learn their SHA-256.
	hashed   memo.Values[pkglock.Wheel]
	projects memo.Values[*project]
}

var (
	_ source.Source         = (*Source)(nil)
	_ source.EvidenceSource = (*Source)(nil)
)

// New returns a source. It does no I/O.
func New(options Options) *Source {
	return &Source{
		cacheDir: filepath.Join(options.CacheDir, "pypi"),
		environ:  options.Environ,
		offline:  options.Offline,
		pythonStamp: sync.OnceValue(func() string {
			program, _ := variables.Program(options.Environ, pythonName())
			return pythonStamp(program)
		}),
		scratchLimit: semaphore.NewWeighted(parallelTrees),
	}
}

// Fits reports whether pin has the requested source and overrides, and a version that the request allows.
func (s *Source) Fits(requested stack.Package, pin lock.Pin) bool {
	if pin.Source != requested.Source.String() || !maps.Equal(pin.Overrides, requested.Overrides) {
		return false
	}
	specifier, isSpecifier := pep440.ParseSpecifier(requested.Version)
	version, isVersion := pep440.Parse(pin.Version)
	return isSpecifier && isVersion && specifier.Allows(version)
}

// Packages lists the packages of a locked tree, for all platforms, under normalised names. A package's digest
// covers all of its wheels.
func (s *Source) Packages(pin lock.Pin, files lock.Files) ([]source.Package, error) {
	locked, _, err := pinnedTree(pin, files)
	if err != nil {
		return nil, err
	}
	packages := make([]source.Package, len(locked.Members))
	for i, m := range locked.Members {
		packages[i] = source.Package{Name: m.Name, Version: m.Version.String(), Digest: m.Digest()}
	}
	return packages, nil
}

// TreeKey returns the name of the pin's folder in the store: the package's name, for readability, and a hash of
// everything that affects the install, including the interpreter on the PATH. [Source.FindPython] gives the key for
// another interpreter.
func (s *Source) TreeKey(pin lock.Pin) string { return treeKeyFor(pin, s.pythonStamp()) }

func treeKeyFor(pin lock.Pin, pythonStamp string) string {
	const maxLabel = 40
	serverPackage, _ := pkgname.ParseSource(pin.Source)
	identity := fmt.Appendf(nil, "%d %s/%s %q %q %q %q %q %q %q", layoutVersion, runtime.GOOS, runtime.GOARCH,
		pythonStamp, pin.Source, pin.Version, pin.Digest, pin.Bins, pin.Overrides, pin.Files[pkglock.FileName])
	hash := sha256.Sum256(identity)
	return fmt.Sprintf("pypi-%s-%x", serverPackage.Name[:min(len(serverPackage.Name), maxLabel)], hash[:16])
}
