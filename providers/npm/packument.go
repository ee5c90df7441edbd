package npm

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/Masterminds/semver/v3"

	"mcpm/providers/npm/lenient"
	"mcpm/providers/npm/pkgspec"
	"mcpm/spec/printable"
)

const defaultTag = "latest"

// packument is npm's term for a registry's record of all versions of a package.
type packument struct {
	Tags     map[string]string    `json:"dist-tags"`
	Versions map[string]*manifest `json:"versions"`
	Times    map[string]string    `json:"time"`
	// tooNew holds the versions to pick only if no other version fits. See [packument.preferOlderThan].
	tooNew map[string]bool
}

// packument fetches a package's record, and drops invalid versions and the tags that point to no version.
func (s *Source) packument(ctx context.Context, name string) (*packument, error) {
	return s.packuments.Get(name, func() (*packument, error) {
		r, err := s.connect(ctx)
		if err != nil {
			return nil, err
		}
		data, err := r.packument(ctx, name)
		if err != nil {
			return nil, err
		}
		var p packument
		if err := lenient.Decode(data, &p); err != nil {
			return nil, fmt.Errorf(
				"the registry's answer about %s is not JSON (%w); check the registry and proxy in your npm settings", name, err)
		}
		maps.DeleteFunc(p.Versions, func(version string, m *manifest) bool {
			return m == nil || !pkgspec.IsVersion(version)
		})
		maps.DeleteFunc(p.Tags, func(_, version string) bool { return p.Versions[version] == nil })
		return &p, nil
	})
}

// manifest returns the registry's record of one version.
func (s *Source) manifest(ctx context.Context, name, version string) (*manifest, error) {
	p, err := s.packument(ctx, name)
	if err != nil {
		return nil, err
	}
	if p.Versions[version] == nil {
		return nil, p.noMatchError(name, version)
	}
	return p.Versions[version], nil
}

// pick returns the version that npm would choose for a tag or range: the version tagged "latest" if it fits, and
// otherwise the highest version that fits. A deprecated or too new version is the last resort.
func (p *packument) pick(wanted string) (string, bool) {
	wanted = cmp.Or(wanted, defaultTag)
	wantedRange, isRange := pkgspec.ParseRange(wanted)
	if !isRange {
		version, ok := p.Tags[wanted]
		return version, ok
	}
	var fitting []*semver.Version
	for text := range p.Versions {
		if version, _ := pkgspec.ParseVersion(text); wantedRange.Contains(version) {
			fitting = append(fitting, version)
		}
	}
	if len(fitting) == 0 {
		return "", false
	}
	return slices.MaxFunc(fitting, func(a, b *semver.Version) int {
		first, second := a.Original(), b.Original()
		return cmp.Or(compareTrueFirst(p.tooNew[first], p.tooNew[second]),
			cmp.Compare(p.preference(first), p.preference(second)), a.Compare(b), cmp.Compare(first, second))
	}).Original(), true
}

// preference ranks a version for [packument.pick]: "latest" is above the others, and a deprecated version below them.
func (p *packument) preference(version string) int {
	switch {
	case p.Versions[version].isDeprecated():
		return -1
	case version == p.Tags[defaultTag]:
		return 1
	}
	return 0
}

// released returns when a version was published, or zero if the registry does not say. The time is truncated to
// seconds, because mirrors keep different fractions.
func (p *packument) released(version string) time.Time {
	released, err := time.Parse(time.RFC3339, p.Times[version])
	if err != nil {
		return time.Time{}
	}
	return released.UTC().Truncate(time.Second)
}

func (p *packument) noMatchError(name, wanted string) error {
	var latest string
	if version, ok := p.Tags[defaultTag]; ok {
		latest = " (the latest is " + version + ")"
	}
	return fmt.Errorf(
		"the registry has no version of %s that matches \"%s\"%s; choose one from \"npm view %[1]s versions\"",
		name, printable.Line(cmp.Or(wanted, defaultTag)), latest)
}
