// Package npm locks and installs packages from npm registries without running
// any of their code.
//
// npm decides the shape of a dependency tree and nothing else. It talks only to
// a gateway inside this process, so it holds no credential and reaches no other
// host. The lock is written from the registry's own records, which makes it the
// same whichever npm ran, and mcpm itself fetches, checks and unpacks it.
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
	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

const (
	sourcePrefix = "npm:"
	// layoutVersion is part of every tree key. It goes up when the same lock
	// would be installed differently.
	layoutVersion = 1

	parallelResolves = 4
	parallelPackages = 16
)

// Options says where a [Source] works.
type Options struct {
	// CacheDir holds tarballs, packuments and npm's working folders, in a folder "npm".
	CacheDir string
	// Environ is where npm and the user's npm settings are found. The
	// environment of this process is not consulted.
	Environ []string
	// Offline forbids the network. All but Resolve then works from the cache.
	Offline bool
}

// Source is the [source.Source] for npm. It reads the user's settings and each
// package's list of versions once, so all that it resolves sees one registry.
type Source struct {
	cacheDir string
	environ  environ
	offline  bool

	resolving  *semaphore.Weighted
	installing *semaphore.Weighted
	downloads  memo.Mutexes
	registry   memo.Values[*registry]
	packuments memo.Values[*packument]
	digests    memo.Values[string]
}

var _ source.Source = (*Source)(nil)

// New returns a source. It does no I/O.
func New(options Options) *Source {
	return &Source{
		cacheDir:   filepath.Join(options.CacheDir, "npm"),
		environ:    options.Environ,
		offline:    options.Offline,
		resolving:  semaphore.NewWeighted(parallelResolves),
		installing: semaphore.NewWeighted(parallelPackages),
	}
}

// Fits reports whether pin has want's source and overrides, and either a
// version in its range or its tag.
func (s *Source) Fits(want stack.Package, pin lock.Pin) bool {
	if pin.Source != want.Source.String() || !maps.Equal(pin.Overrides, want.Overrides) {
		return false
	}
	if isTag(want.Version) {
		return pin.Tag == want.Version
	}
	return allows(want.Version, pin.Version)
}

// Packages lists a locked tree for all platforms. A bundled package has no
// digest of its own: that of the package that holds it covers it.
func (s *Source) Packages(pin lock.Pin, files lock.Files) ([]source.Package, error) {
	locked, err := pinnedTree(pin, files)
	if err != nil {
		return nil, err
	}
	distinct := make(map[source.Package]bool, len(locked))
	for key := range locked {
		if key != rootKey {
			distinct[locked.pkg(key)] = true
		}
	}
	return slices.SortedFunc(maps.Keys(distinct), func(a, b source.Package) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version), cmp.Compare(a.Digest, b.Digest),
			trueFirst(a.InstallScript, b.InstallScript))
	}), nil
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// TreeKey returns the package's name, for people who look at the store, and a
// hash of all that decides what is installed or whether it may be.
func (s *Source) TreeKey(pin lock.Pin) string {
	const maxLabel = 40
	label := strings.Map(func(r rune) rune {
		if isAlphanumeric(r) {
			return r
		}
		return '-'
	}, path.Base(strings.TrimPrefix(pin.Source, sourcePrefix)))
	identity := fmt.Appendf(nil, "%d %q %q %q %q %q %q",
		layoutVersion, thisPlatform(), pin.Source, pin.Version, pin.Digest, pin.Bins, pin.Files[lockFileName])
	hash := sha256.Sum256(identity)
	return fmt.Sprintf("npm-%s-%x", label[:min(len(label), maxLabel)], hash[:16])
}
