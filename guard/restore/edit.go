package restore

import (
	"slices"

	"mcpm/guard/behaviour/tools"
	"mcpm/guard/frame"
)

// An edit replaces an old text by a new one. The server sees to it that the old text is in the file, so
// a value may go into the new text where it has the surroundings that it has in the old.
type edit struct {
	*restoring
	key string
	old frame.Value
	// taken has the markers of the old text that the new one has not used yet, by their text.
	taken map[string][]taken
	leads map[string]bool
	// restored has the markers whose values have gone into the new text.
	restored map[string]bool
}

// editIn returns the edit that an object is, or nil. A second old text, or one that the tool
// does not declare, could be a decoy that the server never looks for.
func (r *restoring) editIn(object frame.Value, depth int) *edit {
	var keys []string
	for key, member := range object.Members() {
		if name := key.Text(); member.Kind() == frame.String && isOld(tools.Split(name)) {
			keys = append(keys, name)
		}
	}
	if !r.stores || len(keys) != 1 || depth == 0 && r.parameters != nil && !slices.Contains(r.parameters, keys[0]) {
		return nil
	}
	return &edit{
		restoring: r, key: keys[0], old: object.Get(keys[0]),
		taken: map[string][]taken{}, leads: map[string]bool{}, restored: map[string]bool{},
	}
}

// replaceBy judges the new text, which is the member key.
func (e *edit) replaceBy(key string, next frame.Value) {
	clear(e.restored)
	e.text(key, next, e.inNew)
	switch {
	case len(e.restored) == 0:
	case len(e.old)+len(next) > maxShown:
		e.refuse(tooLarge)
	default:
		e.refuse(layoutOfText(e.key, e.old.Text()).refusalOf(layoutOfText(key, next.Text()), e.restored))
	}
}

type taken struct {
	site *site
	// old is what the old text has around the marker, and outer what the file has around that.
	old, outer surroundings
}

func (e *edit) inOld(u use) (value, refusal string) {
	hides := false
	for _, s := range e.file.sites[u.marker] {
		if s.value == u.marker {
			continue
		}
		hides = true
		if outer := s.beyond(u.surroundings); s.admits(u.within(outer), s.value) {
			e.take(u, s, outer)
			e.leads[u.lead()] = true
			return s.value, ""
		}
	}
	switch {
	case hides:
		return "", moved
	case (e.issued[u.marker] || u.forValue && len(e.file.leads) > 0) && len(e.file.sites[u.marker]) == 0:
		return "", unknown
	}
	// It is looked for as it stands: a file that has a marker must be open to repair.
	e.take(u, &site{value: u.marker}, surroundings{})
	return u.marker, ""
}

func (e *edit) take(u use, s *site, outer surroundings) {
	if len(e.taken[u.marker]) < maxSites {
		e.taken[u.marker] = append(e.taken[u.marker], taken{s, u.surroundings, outer})
	}
}

// special matches what JavaScript's replace, which edit tools use, does not take as it stands.
var special = pattern("\\$[$&`']")

func (e *edit) inNew(u use) (value, refusal string) {
	for i, t := range e.taken[u.marker] {
		next := u.within(t.outer)
		if !t.old.within(t.outer).admits(next, t.site.value) {
			continue
		}
		if special().MatchString(t.site.value + u.after[:min(1, len(u.after))]) {
			return "", ambiguous
		}
		e.taken[u.marker] = slices.Delete(e.taken[u.marker], i, i+1)
		e.note(u.marker, t.site, next)
		if t.site.value != u.marker {
			e.restored[u.marker] = true
		}
		return t.site.value, ""
	}
	return e.unplaced(u, e.leads[u.lead()])
}
