package npm

import (
	"maps"
	"time"
)

// preferOlderThan returns a copy of p, the registry's list of a package's versions, in which [packument.pick] prefers
// releases published before cutoff. A tag that points at a newer release is moved back to an older release. The method
// returns p itself if cutoff is zero or no release is old enough.
func (p *packument) preferOlderThan(cutoff time.Time) *packument {
	if cutoff.IsZero() {
		return p
	}
	view := &packument{Versions: p.Versions, Times: p.Times, tooNew: map[string]bool{}}
	for version := range p.Versions {
		if released := p.released(version); released.IsZero() || !released.Before(cutoff) {
			view.tooNew[version] = true
		}
	}
	if len(view.tooNew) == len(p.Versions) {
		return p
	}
	// The view gets its tags last, because pick would otherwise prefer the version tagged "latest".
	tags := maps.Clone(p.Tags)
	for tag, version := range tags {
		if !view.tooNew[version] {
			continue
		}
		if earlier, ok := view.pick("<=" + version); ok && !view.tooNew[earlier] {
			tags[tag] = earlier
		}
	}
	view.Tags = tags
	return view
}
