package npm

import (
	"maps"
	"time"
)

// favouring returns a view of p in which a release from before the cut-off is
// preferred to any other, and a tag that is on a fresh release steps back to an
// old one. It returns p itself if there is no cut-off, or nothing old to prefer.
func (p *packument) favouring(before time.Time) *packument {
	if before.IsZero() {
		return p
	}
	view := &packument{Versions: p.Versions, Times: p.Times, fresh: map[string]bool{}}
	for version := range p.Versions {
		if released := p.released(version); released.IsZero() || !released.Before(before) {
			view.fresh[version] = true
		}
	}
	if len(view.fresh) == len(p.Versions) {
		return p
	}
	// The view has no tags yet, so that "latest" does not draw the others to itself.
	tags := maps.Clone(p.Tags)
	for tag, version := range tags {
		if !view.fresh[version] {
			continue
		}
		if earlier, ok := view.pick("<=" + version); ok && !view.fresh[earlier] {
			tags[tag] = earlier
		}
	}
	view.Tags = tags
	return view
}
