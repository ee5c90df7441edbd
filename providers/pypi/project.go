package pypi

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"mcpm/providers/pypi/pep440"
	"mcpm/providers/pypi/pkglock"
	"mcpm/providers/pypi/pkgname"
	"mcpm/providers/pypi/simple"
	"mcpm/providers/source"
	"mcpm/spec/remedy"
)

// project holds the wheels that an index has under one name. mcpm uses no source distribution, because building one
// runs its code.
type project struct {
	name   string
	status simple.Status
	// releases is sorted with the newest version first.
	releases []release
	// sourceOnly holds a source distribution of each version that has no wheel, so that uv's error can name the cause.
	sourceOnly []indexFile
	// fromExtraIndex is true if the project came from an index other than the default index.
	fromExtraIndex bool
	// servesProvenance is true if the index supports provenance, so a file for which it announces no provenance
	// really has none.
	servesProvenance bool
}

// release holds the wheels of one version, sorted by file name. It is never empty.
type release []indexFile

// indexFile is a wheel as its index describes it. Its SHA256 is empty if the index announces none.
type indexFile struct {
	pkglock.Wheel
	md5            string
	version        pep440.Version
	address        *url.URL
	requiresPython string
	// uploaded is zero if the index does not say.
	uploaded time.Time
	yanked   simple.Optional
	// hasMetadata is true if the index serves the wheel's METADATA as a separate file.
	hasMetadata bool
	// provenance is nil if the index announces none.
	provenance *url.URL
}

// parseProject reads a project's page, which was fetched from pageURL, and groups its wheels into releases.
func parseProject(name, pageURL string, data []byte) (*project, error) {
	address, err := url.Parse(pageURL)
	if err != nil {
		return nil, err
	}
	listed, err := simple.Parse(data)
	if err != nil {
		return nil, remedy.With(
			fmt.Errorf("%w: the page of %s on %s is malformed: %w", source.ErrUnavailable, name, address.Host, err),
			"Check that uv's settings name a simple index")
	}
	p := &project{name: name, status: listed.Status}
	if listed.Status.IsQuarantined() {
		// The files of a quarantined project are ignored. An index must list none, but a mirror may still have them.
		return p, nil
	}
	if base, err := address.Parse(listed.Base); err == nil {
		address = base
	}
	var files []indexFile
	for _, entry := range listed.Files {
		p.servesProvenance = p.servesProvenance || entry.Provenance.Present
		if f, ok := wheelOf(entry, name, address); ok {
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
	for _, entry := range listed.Files {
		if version, ok := pkgname.SourceVersion(name, entry.Filename); ok && p.release(version) == nil {
			p.sourceOnly = append(p.sourceOnly, indexFile{Wheel: pkglock.Wheel{Filename: entry.Filename}})
		}
	}
	return p, nil
}

// checkQuarantine returns an error if the index has quarantined the project.
func (p *project) checkQuarantine() error {
	if !p.status.IsQuarantined() {
		return nil
	}
	return remedy.With(fmt.Errorf("the index has quarantined %s, as it does with suspected malware", p.name),
		"Do not use it while the quarantine lasts. If it has run on this machine, change every secret that it could read")
}

// wheelOf converts a file on a project's page. It reports false unless the file is a wheel of the project, with a valid
// URL and either a valid SHA-256 or none.
func wheelOf(entry simple.File, project string, page *url.URL) (indexFile, bool) {
	version, isWheel := pkgname.WheelVersion(project, entry.Filename)
	address, err := page.Parse(entry.URL)
	f := indexFile{
		Wheel: pkglock.Wheel{Filename: entry.Filename, SHA256: strings.ToLower(entry.Hashes.SHA256)},
		md5:   strings.ToLower(entry.Hashes.MD5), version: version, address: address,
		requiresPython: entry.RequiresPython, yanked: entry.Yanked, hasMetadata: entry.CoreMetadata.Set,
	}
	if uploaded, err := time.Parse(time.RFC3339, entry.UploadTime); err == nil {
		f.uploaded = uploaded.UTC().Truncate(time.Second)
	}
	if entry.Provenance.Text != "" {
		f.provenance, _ = page.Parse(entry.Provenance.Text)
	}
	return f, isWheel && err == nil && (f.SHA256 == "" || pkgname.IsSHA256(f.SHA256))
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

// keepOnly returns the files whose names are among the given wheels. A file whose SHA-256 the index does not announce
// gets the SHA-256 of the given wheel, which is checked when the file is downloaded.
func (r release) keepOnly(wheels []pkglock.Wheel) release {
	var matching release
	for _, w := range wheels {
		if f, ok := r.find(w.Filename); ok {
			f.SHA256 = cmp.Or(f.SHA256, w.SHA256)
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

// yanked reports whether the publisher has yanked (withdrawn) any of the wheels, and returns the first reason.
func (r release) yanked() (reason string, yanked bool) {
	for _, f := range r {
		if f.yanked.Set {
			return f.yanked.Text, true
		}
	}
	return "", false
}

// mismatch returns an error if a locked wheel now has a different hash, or if all locked wheels were replaced by
// others. Adding or removing a single wheel is not a mismatch, because no locked bytes change.
func (r release) mismatch(locked pkglock.Member) *source.DigestError {
	for _, w := range locked.Wheels {
		if f, ok := r.find(w.Filename); ok && f.SHA256 != "" && f.Wheel != w {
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
