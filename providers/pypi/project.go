package pypi

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"mcpm/providers/pypi/pep440"
	"mcpm/providers/source"
	"mcpm/spec/remedy"
)

// project is the wheels that an index has under one name. Source distributions
// are left out, since building one runs its code, and so are files without a SHA-256.
type project struct {
	name   string
	status projectStatus
	// releases has the newest version first.
	releases []release
	// fromExtraIndex says that an index other than the default one has it.
	fromExtraIndex bool
	// servesProvenance says that a file without provenance truly has none.
	servesProvenance bool
}

// release is the wheels of one version, sorted by file name. It has at least one.
type release []file

// file is a wheel as its index describes it.
type file struct {
	wheel
	version        pep440.Version
	address        *url.URL
	requiresPython string
	// uploaded is zero if the index does not say.
	uploaded time.Time
	yanked   optional
	// hasMetadata says that the index serves the wheel's METADATA on its own.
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
	var files []file
	for _, entry := range listed.Files {
		p.servesProvenance = p.servesProvenance || entry.Provenance.mentioned
		if f, ok := entry.wheelOf(name, address); ok {
			files = append(files, f)
		}
	}
	slices.SortStableFunc(files, func(a, b file) int {
		if order := b.version.Compare(a.version); order != 0 {
			return order
		}
		return compareWheels(a.wheel, b.wheel)
	})
	for _, f := range slices.CompactFunc(files, func(a, b file) bool { return a.filename == b.filename }) {
		if last := len(p.releases) - 1; last >= 0 && p.releases[last].version().Equal(f.version) {
			p.releases[last] = append(p.releases[last], f)
		} else {
			p.releases = append(p.releases, release{f})
		}
	}
	return p, nil
}

func (entry pageFile) wheelOf(project string, page *url.URL) (file, bool) {
	version, isWheel := wheelVersion(project, entry.Filename)
	address, err := page.Parse(entry.URL)
	f := file{
		wheel:   wheel{filename: entry.Filename, sha256: strings.ToLower(entry.Hashes.SHA256)},
		version: version, address: address,
		requiresPython: entry.RequiresPython, yanked: entry.Yanked, hasMetadata: entry.CoreMetadata.set,
	}
	if uploaded, err := time.Parse(time.RFC3339, entry.UploadTime); err == nil {
		f.uploaded = uploaded.UTC().Truncate(time.Second)
	}
	if entry.Provenance.text != "" {
		f.provenance, _ = page.Parse(entry.Provenance.text)
	}
	return f, isWheel && err == nil && isSHA256(f.sha256)
}

// release returns nil if the project has no wheel of that version.
func (p *project) release(version pep440.Version) release {
	at := slices.IndexFunc(p.releases, func(r release) bool { return r.version().Equal(version) })
	if at < 0 {
		return nil
	}
	return p.releases[at]
}

func (r release) version() pep440.Version { return r[0].version }

func (r release) find(filename string) (file, bool) {
	at := slices.IndexFunc(r, func(f file) bool { return f.filename == filename })
	if at < 0 {
		return file{}, false
	}
	return r[at], true
}

// only returns the files that have the names of the given wheels.
func (r release) only(wheels []wheel) release {
	var kept release
	for _, w := range wheels {
		if f, ok := r.find(w.filename); ok {
			kept = append(kept, f)
		}
	}
	return kept
}

func (r release) wheels() []wheel {
	wheels := make([]wheel, len(r))
	for i, f := range r {
		wheels[i] = f.wheel
	}
	return wheels
}

// released is the time of the newest wheel, or zero if that of any is unknown.
func (r release) released() time.Time {
	if slices.ContainsFunc(r, func(f file) bool { return f.uploaded.IsZero() }) {
		return time.Time{}
	}
	return slices.MaxFunc(r, func(a, b file) int { return a.uploaded.Compare(b.uploaded) }).uploaded
}

// isOlder reports whether the release is known to be from before limit. With no limit, all are.
func (r release) isOlder(limit time.Time) bool {
	released := r.released()
	return limit.IsZero() || !released.IsZero() && released.Before(limit)
}

// yanked returns the reason of the first wheel that is.
func (r release) yanked() (reason string, yanked bool) {
	for _, f := range r {
		if f.yanked.set {
			return f.yanked.text, true
		}
	}
	return "", false
}

// mismatch is not nil if a locked wheel has other bytes now, or if all have
// given way to others. A wheel that was added or removed changes no locked bytes.
func (r release) mismatch(locked member) *source.DigestError {
	for _, w := range locked.wheels {
		if f, ok := r.find(w.filename); ok && f.wheel != w {
			return &source.DigestError{Package: w.filename, Locked: w.digest(), Got: f.digest()}
		}
	}
	if len(r) > 0 && len(r.only(locked.wheels)) == 0 {
		return &source.DigestError{
			Package: locked.String(), Locked: locked.digest(), Got: member{wheels: r.wheels()}.digest(),
		}
	}
	return nil
}
