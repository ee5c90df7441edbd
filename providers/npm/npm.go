// Package npm locks and installs packages from npm registries without running any of their code.
//
// The npm program only decides the shape of a dependency tree. It talks to a stand-in registry inside this process, so
// it holds no credential and reaches no other host. mcpm writes the tree's package-lock.json from the registry's own
// records, which makes that file the same for every version of npm, and then fetches, checks and unpacks the packages
// itself.
package npm

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/semaphore"

	"mcpm/providers/memo"
	"mcpm/providers/npm/npmrc"
	"mcpm/providers/npm/pkglock"
	"mcpm/providers/npm/pkgspec"
	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

const (
	sourcePrefix = "npm:"
	// layoutVersion is part of every [Source.TreeKey]. Increase it when the same pin would be installed differently.
	layoutVersion = 1

	// parallelResolves limits how many npm processes resolve trees at once.
	parallelResolves = 4
	// parallelPackages limits both concurrent installs and concurrent requests for metadata.
	parallelPackages = 16
)

// Options configures a [Source].
type Options struct {
	// CacheDir is the folder under which tarballs, package metadata and npm's scratch folders are kept.
	CacheDir string
	// Environ is the environment used to find npm and the user's npm settings. The source ignores the environment of
	// this process.
	Environ []string
	// Offline forbids network access. Resolve then fails, and every other method works from the cache.
	Offline bool
}

// Source is the [source.Source] for npm. It reads the user's settings and each package's list of versions only
// once, so all its results reflect one state of the registry.
type Source struct {
	cacheDir string
	environ  npmrc.Environ
	offline  bool

	resolveLimit  *semaphore.Weighted
	installLimit  *semaphore.Weighted
	downloadLocks memo.Mutexes
	registry      memo.Values[*registry]
	// packuments caches each package's metadata, which lists its versions.
	packuments memo.Values[*packument]
	// digests caches, by NAME@VERSION, the SHA-512 of each tarball for which the registry has only a SHA-1.
	digests memo.Values[string]
}

var _ source.Source = (*Source)(nil)

// New returns a source. It does no I/O.
func New(options Options) *Source {
	return &Source{
		cacheDir:     filepath.Join(options.CacheDir, "npm"),
		environ:      options.Environ,
		offline:      options.Offline,
		resolveLimit: semaphore.NewWeighted(parallelResolves),
		installLimit: semaphore.NewWeighted(parallelPackages),
	}
}

// Fits reports whether pin still satisfies the requested package: the source and overrides are equal, and the version
// or tag matches.
func (s *Source) Fits(requested stack.Package, pin lock.Pin) bool {
	if pin.Source != requested.Source.String() || !maps.Equal(pin.Overrides, requested.Overrides) {
		return false
	}
	if pkgspec.IsTag(requested.Version) {
		return pin.Tag == requested.Version
	}
	return pkgspec.Allows(requested.Version, pin.Version)
}

// Packages lists the packages of a locked tree, for all platforms. A package in bundleDependencies has no digest,
// because the digest of the package that contains it covers it.
func (s *Source) Packages(pin lock.Pin, files lock.Files) ([]source.Package, error) {
	locked, err := pinnedTree(pin, files)
	if err != nil {
		return nil, err
	}
	distinct := make(map[source.Package]bool, len(locked))
	for key := range locked {
		if key != pkglock.RootKey {
			distinct[locked.PackageAt(key)] = true
		}
	}
	return slices.SortedFunc(maps.Keys(distinct), func(a, b source.Package) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version), cmp.Compare(a.Digest, b.Digest),
			compareTrueFirst(a.InstallScript, b.InstallScript))
	}), nil
}

func compareTrueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// TreeKey returns the name of the pin's folder in the store: the package's name, for readability, and a hash of
// everything that affects the install.
func (s *Source) TreeKey(pin lock.Pin) string {
	const maxLabel = 40
	label := strings.Map(func(r rune) rune {
		if pkgspec.IsAlphanumeric(r) {
			return r
		}
		return '-'
	}, path.Base(strings.TrimPrefix(pin.Source, sourcePrefix)))
	identity := fmt.Appendf(nil, "%d %q %q %q %q %q %q",
		layoutVersion, pkglock.ThisPlatform(), pin.Source, pin.Version, pin.Digest, pin.Bins, pin.Files[pkglock.FileName])
	hash := sha256.Sum256(identity)
	return fmt.Sprintf("npm-%s-%x", label[:min(len(label), maxLabel)], hash[:16])
}
