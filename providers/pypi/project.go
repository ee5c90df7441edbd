package pypi

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"mcpm/providers/pypi/pep440"
	"mcpm/providers/pypi/pkglock"
	"mcpm/providers/pypi/pkgname"
	"mcpm/providers/source"
	"mcpm/spec/remedy"
)

// project holds the wheels that an index has under one name. It omits wheels without a SHA-256. It also omits
// source distributions, because building them runs their code.
type project struct {
	name   string
	status projectStatus
	// releases is sorted with the newest version first.
	releases []release
	// fromExtraIndex is true if the project came from an index other than the default index.
	fromExtraIndex bool
	// servesProvenance is true if the index supports provenance, so a file for which it announces no provenance
	// really has none.
	servesProvenance bool
}

// release holds the wheels of one version, sorted by file name. It is never empty.
type release []indexFile

// indexFile is a wheel as its index describes it.
type indexFile struct {
	pkglock.Wheel
	version        pep440.Version
	address        *url.URL
	requiresPython string
	// uploaded is zero if the index does not say.
	uploaded time.Time
	yanked   optionalField
	// hasMetadata is true if the index serves the wheel's METADATA as a separate file.
	hasMetadata bool
	// provenance is nil if the index announces none.
	provenance *url.URL
}

func parseProject(name string, address *url.URL, data []byte) (*project, error) {
	listed, err := parsePage(data)
	if err != nil {
		return nil, remedy.With(
			fmt.Errorf("%w: the page of %s on %s is malformed: %w", source.ErrUnavailable, name, address.Host, err),
			"Check that uv's settings name a simple index")
	}
	p := &project{name: name, status: listed.Status}
	var files []indexFile
	for _, entry := range listed.Files {
		p.servesProvenance = p.servesProvenance || entry.Provenance.present
		if f, ok := entry.wheelOf(name, address); ok {
			files = append(files, f)
		}
	}
	slices.SortStableFunc(files, func(a, b indexFile) int {
		if order := b.version.Compare(a.version); order != 0 {
			return order
		}
		return pkglock.CompareWheels(a.Wheel, b.Wheel)
	})
	for _, f := range slices.CompactFunc(files, func(a, b indexFile) bool { return a.Filename == b.Filename }) {
		if last := len(p.releases) - 1; last >= 0 && p.releases[last].version().Equal(f.version) {
			p.releases[last] = append(p.releases[last], f)
		} else {
			p.releases = append(p.releases, release{f})
		}
	}
	return p, nil
}

func (entry pageFile) wheelOf(project string, page *url.URL) (indexFile, bool) {
	version, isWheel := pkgname.WheelVersion(project, entry.Filename)
	address, err := page.Parse(entry.URL)
	f := indexFile{
		Wheel:   pkglock.Wheel{Filename: entry.Filename, SHA256: strings.ToLower(entry.Hashes.SHA256)},
		version: version, address: address,
		requiresPython: entry.RequiresPython, yanked: entry.Yanked, hasMetadata: entry.CoreMetadata.set,
	}
	if uploaded, err := time.Parse(time.RFC3339, entry.UploadTime); err == nil {
		f.uploaded = uploaded.UTC().Truncate(time.Second)
	}
	if entry.Provenance.text != "" {
		f.provenance, _ = page.Parse(entry.Provenance.text)
	}
	return f, isWheel && err == nil && pkgname.IsSHA256(f.SHA256)
}

// release returns the wheels of a version, or nil if there are none.
func (p *project) release(version pep440.Version) release {
	i := slices.IndexFunc(p.releases, func(r release) bool { return r.version().Equal(version) })
	if i < 0 {
		return nil
	}
	return p.releases[i]
}

func (r release) version() pep440.Version { return r[0].version }

func (r release) find(filename string) (indexFile, bool) {
	i := slices.IndexFunc(r, func(f indexFile) bool { return f.Filename == filename })
	if i < 0 {
		return indexFile{}, false
	}
	return r[i], true
}

// keepOnly returns the files whose names are among the given wheels.
func (r release) keepOnly(wheels []pkglock.Wheel) release {
	var matching release
	for _, w := range wheels {
		if f, ok := r.find(w.Filename); ok {
			matching = append(matching, f)
		}
	}
	return matching
}

func (r release) wheels() []pkglock.Wheel {
	wheels := make([]pkglock.Wheel, len(r))
	for i, f := range r {
		wheels[i] = f.Wheel
	}
	return wheels
}

// released returns the upload time of the newest wheel, or zero if any wheel's time is unknown.
func (r release) released() time.Time {
	if slices.ContainsFunc(r, func(f indexFile) bool { return f.uploaded.IsZero() }) {
		return time.Time{}
	}
	return slices.MaxFunc(r, func(a, b indexFile) int { return a.uploaded.Compare(b.uploaded) }).uploaded
}

// isOlder reports whether the release is known to predate limit. Every release is older than a zero limit.
func (r release) isOlder(limit time.Time) bool {
	released := r.released()
	return limit.IsZero() || !released.IsZero() && released.Before(limit)
}

// yanked reports whether any wheel is yanked, and returns the first reason.
func (r release) yanked() (reason string, yanked bool) {
	for _, f := range r {
		if f.yanked.set {
			return f.yanked.text, true
		}
	}
	return "", false
}

// mismatch returns an error if a locked wheel now has a different hash, or if all locked wheels were replaced by
// others. Adding or removing a single wheel is not a mismatch, because no locked bytes change.
func (r release) mismatch(locked pkglock.Member) *source.DigestError {
	for _, w := range locked.Wheels {
		if f, ok := r.find(w.Filename); ok && f.Wheel != w {
			return &source.DigestError{Package: w.Filename, Locked: w.Digest(), Got: f.Digest()}
		}
	}
	if len(r) > 0 && len(r.keepOnly(locked.Wheels)) == 0 {
		return &source.DigestError{
			Package: locked.String(), Locked: locked.Digest(), Got: pkglock.Member{Wheels: r.wheels()}.Digest(),
		}
	}
	return nil
}
