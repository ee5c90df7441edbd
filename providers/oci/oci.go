// Package oci locks container images by digest, and unpacks them or has Docker or Podman pull them.
//
// mcpm reads an image's manifests and configuration itself, and for its own
// sandbox the layers too. An engine is only ever given a digest, so either way
// a tag that moves changes nothing that runs.
package oci

import (
	"crypto/sha256"
	"fmt"
	"path"
	"runtime"
	"sync"

	"mcpm/providers/container"
	"mcpm/providers/fetch"
	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

const (
	sourcePrefix = "oci:"
	// layoutVersion is part of every tree key. It goes up when the same lock
	// would be installed differently.
	layoutVersion = 1
)

// Options says where a [Source] works.
type Options struct {
	// CacheDir, if set, holds manifests, configurations and layers in a folder "oci".
	CacheDir string
	// Environ is where the engine and the user's credentials are found, and what the engine runs with.
	Environ []string
	// Offline forbids the network. Install and Unpack then work from the cache, or Install from what the engine has.
	Offline bool
}

// Source is the [source.Source] and the [source.Witness] for images.
type Source struct {
	cache   cache
	environ environ
	offline bool

	engine  func() engine
	network func() (*fetch.Client, error)
	// sessions maps the name of a repository to its *session.
	sessions sync.Map
}

var (
	_ source.Source         = (*Source)(nil)
	_ source.EvidenceSource = (*Source)(nil)
)

// New returns a source. It does no I/O.
func New(options Options) *Source {
	env := environ(options.Environ)
	return &Source{
		cache:   cache(options.CacheDir),
		environ: env,
		offline: options.Offline,
		engine:  sync.OnceValue(env.findEngine),
		network: sync.OnceValues(func() (*fetch.Client, error) { return fetch.New(fetch.FromEnvironment()) }),
	}
}

// Fits reports whether pin has want's source and its digest, its tag or a version in its range.
func (s *Source) Fits(want stack.Package, pin lock.Pin) bool {
	pinned, err := parsePin(pin)
	switch {
	case err != nil || pin.Source != want.Source.String():
		return false
	case isDigest(want.Version):
		return pinned.digest == want.Version
	case want.Version == "":
		return pinned.tag == defaultTag
	case isTag(want.Version):
		return pinned.tag == want.Version
	}
	return inRange(want.Version, pinned.tag)
}

// Packages lists the image itself: mcpm does not look inside it.
func (s *Source) Packages(pin lock.Pin, files lock.Files) ([]source.Package, error) {
	pinned, err := parseLocked(pin, files)
	if err != nil {
		return nil, err
	}
	return []source.Package{{Name: pinned.repository, Version: pin.Version, Digest: pin.Digest}}, nil
}

// TreeKey returns the image's name, for people who look at the store, and a
// hash of all that decides what is pulled and where to.
func (s *Source) TreeKey(pin lock.Pin) string { return treeKey(pin, s.engine().name) }

// UnpackedKey is [Source.TreeKey] for the tree that [Source.Unpack] makes. It does no I/O.
func (s *Source) UnpackedKey(pin lock.Pin) string { return treeKey(pin, container.RootDir) }

func treeKey(pin lock.Pin, holder string) string {
	const maxLabel = 40
	label := "image"
	if pinned, err := parsePin(pin); err == nil {
		label = path.Base(pinned.repository)
	}
	hash := sha256.Sum256(fmt.Appendf(nil, "%d %q %q %q %q %q %q",
		layoutVersion, holder, runtime.GOOS, runtime.GOARCH, pin.Source, pin.Digest, pin.Files[fileName]))
	return fmt.Sprintf("oci-%s-%x", label[:min(len(label), maxLabel)], hash[:16])
}

// Program names the engine on the PATH, or Docker if there is none: a plan needs no engine.
func (s *Source) Program(_ stack.Package, pin lock.Pin) (source.Program, error) {
	pinned, err := parsePin(pin)
	if err != nil {
		return source.Program{}, err
	}
	return source.Program{
		Runtime: s.engine().name, Image: pinned.reference(), Direct: container.DirectCommand(pinned.reference(), nil),
	}, nil
}
