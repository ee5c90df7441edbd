package npmregistry

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha1"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/Masterminds/semver/v3"
)

// publishedPackage holds a package's releases by version, and the tags that a test has set.
type publishedPackage struct {
	releases map[string]*release
	tags     map[string]string
}

type release struct {
	manifest   map[string]json.RawMessage
	dist       dist
	released   time.Time
	provenance []attestation
}

type dist struct {
	Integrity string `json:"integrity,omitempty"`
	Shasum    string `json:"shasum"`
	Tarball   string `json:"tarball"`

	Attestations *announcement `json:"attestations,omitempty"`
}

type packument struct {
	Name     string                                `json:"name"`
	Tags     map[string]string                     `json:"dist-tags"`
	Versions map[string]map[string]json.RawMessage `json:"versions"`
	Time     map[string]time.Time                  `json:"time"`
}

// Publish adds the version that files["package.json"] describes, or replaces
// it. Equal files make equal tarballs. A zero time is left out of the packument.
func (r *Registry) Publish(files map[string][]byte, released time.Time) error {
	tarball, err := pack(files)
	if err != nil {
		return err
	}
	return r.PublishTarball(files["package.json"], tarball, released)
}

// PublishTarball is like [Registry.Publish] but takes a finished archive. Tests use it for archives that are
// malformed or that differ from their package.json.
func (r *Registry) PublishTarball(packageJSON, tarball []byte, released time.Time) error {
	var id struct{ Name, Version string }
	added := &release{released: released}
	if err := errors.Join(json.Unmarshal(packageJSON, &id), json.Unmarshal(packageJSON, &added.manifest)); err != nil {
		return fmt.Errorf("reading package.json: %w", err)
	}
	if _, err := semver.StrictNewVersion(id.Version); err != nil || id.Name == "" {
		return fmt.Errorf("package.json needs a name and a version such as 1.0.0, not %q and %q", id.Name, id.Version)
	}
	sha1Sum, sha512Sum := sha1.Sum(tarball), sha512.Sum512(tarball)
	added.dist = dist{Shasum: hex.EncodeToString(sha1Sum[:]), Tarball: r.tarballPath(id.Name, id.Version)}
	if !r.options.SHA1Only {
		added.dist.Integrity = "sha512-" + base64.StdEncoding.EncodeToString(sha512Sum[:])
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.packages[id.Name] == nil {
		r.packages[id.Name] = &publishedPackage{releases: map[string]*release{}, tags: map[string]string{}}
	}
	r.packages[id.Name].releases[id.Version] = added
	r.tarballs[added.dist.Tarball] = tarball
	return nil
}

// Tag points a tag of a published package at a version. Unless it is set here,
// "latest" is the highest version that is not a prerelease.
func (r *Registry) Tag(name, tag, version string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.packages[name].tags[tag] = version
}

// Tamper makes the registry serve different bytes for a published version, while it still announces the old hash.
// The new bytes are a valid tarball.
func (r *Registry) Tamper(name, version string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// Only the timestamp in the gzip header is changed, which leaves the content intact.
	const gzipTimeOffset = 4
	location := r.tarballPath(name, version)
	r.tarballs[location] = slices.Clone(r.tarballs[location])
	r.tarballs[location][gzipTimeOffset]++
}

func (r *Registry) tarballPath(name, version string) string {
	if r.options.GitLab {
		return "/api/v4/projects/7/packages/npm/" + name + "/-/" + name + "-" + version + ".tgz"
	}
	if r.options.UnusualTarballPaths {
		return "/download/" + name + "/" + version
	}
	return "/" + name + "/-/" + path.Base(name) + "-" + version + ".tgz"
}

// packument returns the metadata of all of a package's versions. base is the registry's URL.
func (r *Registry) packument(name, base string) packument {
	p := packument{
		Name: name, Tags: map[string]string{}, Versions: map[string]map[string]json.RawMessage{},
		Time: map[string]time.Time{},
	}
	var latest *semver.Version
	for version, release := range r.packages[name].releases {
		dist := release.dist
		dist.Tarball, dist.Attestations = base+dist.Tarball, r.announce(name, version, base)
		p.Versions[version] = maps.Clone(release.manifest)
		p.Versions[version]["dist"], _ = json.Marshal(dist) // Strings always encode.
		if !release.released.IsZero() {
			p.Time[version] = release.released
		}
		if parsed := semver.MustParse(version); parsed.Prerelease() == "" && (latest == nil || parsed.GreaterThan(latest)) {
			latest, p.Tags["latest"] = parsed, version
		}
	}
	maps.Copy(p.Tags, r.packages[name].tags)
	return p
}

func pack(files map[string][]byte) ([]byte, error) {
	var tarball bytes.Buffer
	compressed := gzip.NewWriter(&tarball)
	archive := tar.NewWriter(compressed)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := archive.WriteHeader(&tar.Header{
			Name: "package/" + name, Mode: 0o644, Size: int64(len(files[name])),
		}); err != nil {
			return nil, err
		}
		if _, err := archive.Write(files[name]); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), compressed.Close())
	return tarball.Bytes(), err
}
