// Package oci locks container images by digest, and unpacks them or has an engine (Docker or Podman) pull them. It also
// stores modules and packs in OCI registries.
//
// mcpm reads an image's manifests and configuration itself, and also reads the layers for its own sandbox. An
// engine is always given a digest, so moving a tag never changes what runs.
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
	// layoutVersion is part of every [Source.TreeKey]. Increase it when the same lock would be installed differently.
	layoutVersion = 1
)

// Options configures a [Source].
type Options struct {
	// CacheDir, if set, is the folder under which manifests, configurations and layers are cached.
	CacheDir string
	// Environ is the environment used to find the engine and the user's credentials, and to run the engine.
	Environ []string
	// Offline forbids network access. Install and Unpack then work from the cache, and Install also accepts an image
	// that the engine already has.
	Offline bool
}

// Source is the [source.Source] and the [source.EvidenceSource] for images.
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

// Fits reports whether pin still satisfies the requested package: the source is equal, and the digest, tag or version
// range matches.
func (s *Source) Fits(requested stack.Package, pin lock.Pin) bool {
	pinned, err := parsePin(pin)
	switch {
	case err != nil || pin.Source != requested.Source.String():
		return false
	case isDigest(requested.Version):
		return pinned.digest == requested.Version
	case requested.Version == "":
		return pinned.tag == defaultTag
	case isTag(requested.Version):
		return pinned.tag == requested.Version
	}
	return inRange(requested.Version, pinned.tag)
}

// Packages lists only the image itself, because mcpm does not inspect the software inside it.
func (s *Source) Packages(pin lock.Pin, files lock.Files) ([]source.Package, error) {
	pinned, err := parseLocked(pin, files)
	if err != nil {
		return nil, err
	}
	return []source.Package{{Name: pinned.repository, Version: pin.Version, Digest: pin.Digest}}, nil
}

// TreeKey returns the name of the pin's folder in the store: the image's name, for readability, and a hash of the
// image, the platform and the engine.
func (s *Source) TreeKey(pin lock.Pin) string { return treeKey(pin, s.engine().name) }

// UnpackedKey is like [Source.TreeKey], for the tree that [Source.Unpack] makes. It does no I/O.
func (s *Source) UnpackedKey(pin lock.Pin) string { return treeKey(pin, container.RootDir) }

// treeKey returns the name of a folder in the store. destination says where the image goes: an engine's name, or
// [container.RootDir] if mcpm unpacks it.
func treeKey(pin lock.Pin, destination string) string {
	const maxLabel = 40
	label := "image"
	if pinned, err := parsePin(pin); err == nil {
		label = path.Base(pinned.repository)
	}
	hash := sha256.Sum256(fmt.Appendf(nil, "%d %q %q %q %q %q %q",
		layoutVersion, destination, runtime.GOOS, runtime.GOARCH, pin.Source, pin.Digest, pin.Files[imageFileName]))
	return fmt.Sprintf("oci-%s-%x", label[:min(len(label), maxLabel)], hash[:16])
}

// Program returns how to start the image with the engine on the PATH. It assumes Docker if there is none, so that
// planning works without an engine.
func (s *Source) Program(_ stack.Package, pin lock.Pin) (source.Program, error) {
	pinned, err := parsePin(pin)
	if err != nil {
		return source.Program{}, err
	}
	return source.Program{
		Runtime: s.engine().name, Image: pinned.reference(), Direct: container.DirectCommand(pinned.reference(), nil),
	}, nil
}
