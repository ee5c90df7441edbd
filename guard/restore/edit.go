package restore

import (
	"slices"

	"mcpm/guard/behaviour/tools"
	"mcpm/guard/frame"
	"mcpm/spec/lazy"
)

// edit is an argument object that replaces an old text with a new one. The server checks that the old text is in
// the file, so a value may be restored in the new text if it has the same surroundings as in the old.
type edit struct {
	*restorer
	// key is the name of the member that holds the old text.
	key string
	old frame.Value
	// available holds, by marker, the occurrences in the old text that the new text has not used yet.
	available map[string][]oldOccurrence
	// prefixes holds the text just before each redacted value in the old text.
	prefixes map[string]bool
	// restored holds the markers whose values were restored in the new text.
	restored map[string]bool
}

// editIn returns the edit that an object describes, or nil. An object with two old texts, or with an old text that the
// tool does not declare, is not an edit, because the server might never search for that text.
func (r *restorer) editIn(object frame.Value, depth int) *edit {
	var keys []string
	for key, member := range object.Members() {
		if name := key.Text(); member.Kind() == frame.String && isOldText(tools.Split(name)) {
			keys = append(keys, name)
		}
	}
	if !r.toolWrites || len(keys) != 1 || depth == 0 && r.parameters != nil && !slices.Contains(r.parameters, keys[0]) {
		return nil
	}
	return &edit{
		restorer: r, key: keys[0], old: object.Get(keys[0]),
		available: map[string][]oldOccurrence{}, prefixes: map[string]bool{}, restored: map[string]bool{},
	}
}

// visitNewText checks the edit's new text, which is in the member named key.
func (e *edit) visitNewText(key string, next frame.Value) {
	clear(e.restored)
	e.visitString(key, next, e.decideInNew)
	switch {
	case len(e.restored) == 0:
	case len(e.old)+len(next) > maxResultSize:
		e.refuse(refusedTooLarge)
	default:
		e.refuse(layoutOfText(e.key, e.old.Text()).checkChange(layoutOfText(key, next.Text()), e.restored))
	}
}

// oldOccurrence is an occurrence of a marker in an edit's old text.
type oldOccurrence struct {
	// site is the place in the file where the client was shown the marker, with the value that it hides.
	site *site
	// old is the text around the marker within the old text, and outer is the file's text around that.
	old, outer surroundings
}

// decideInOld returns the value for a marker in the old text, or the reason for refusing it.
func (e *edit) decideInOld(use markerUse) (value, refusal string) {
	hidesValue := false
	for _, shown := range e.file.sites[use.marker] {
		if shown.value == use.marker {
			continue
		}
		hidesValue = true
		if outer := shown.outside(use.surroundings); shown.allowsMoveTo(use.extendedBy(outer), shown.value) {
			e.addAvailable(use, shown, outer)
			e.prefixes[use.prefix()] = true
			return shown.value, ""
		}
	}
	switch {
	case hidesValue:
		return "", refusedMoved
	case (e.issued[use.marker] || use.asValue && len(e.file.prefixes) > 0) && len(e.file.sites[use.marker]) == 0:
		return "", refusedUnknown
	}
	// Search for the marker literally, so that a file which contains a marker can be repaired.
	e.addAvailable(use, &site{value: use.marker}, surroundings{})
	return use.marker, ""
}

func (e *edit) addAvailable(u markerUse, s *site, outer surroundings) {
	if len(e.available[u.marker]) < maxSites {
		e.available[u.marker] = append(e.available[u.marker], oldOccurrence{s, u.surroundings, outer})
	}
}

// replacementPattern matches the $ sequences that JavaScript's String.replace interprets. Many edit tools use that
// function.
var replacementPattern = lazy.Regexp("\\$[$&`']")

// decideInNew returns the value for a marker in the new text, or the reason for refusing it. Each marker in the old
// text can be used once.
func (e *edit) decideInNew(use markerUse) (value, refusal string) {
	for i, occurrence := range e.available[use.marker] {
		next := use.extendedBy(occurrence.outer)
		if !occurrence.old.extendedBy(occurrence.outer).allowsMoveTo(next, occurrence.site.value) {
			continue
		}
		if replacementPattern().MatchString(occurrence.site.value + use.after[:min(1, len(use.after))]) {
			return "", refusedAmbiguous
		}
		e.available[use.marker] = slices.Delete(e.available[use.marker], i, i+1)
		e.recordChange(use.marker, occurrence.site, next)
		if occurrence.site.value != use.marker {
			e.restored[use.marker] = true
		}
		return occurrence.site.value, ""
	}
	return e.decideUnmatched(use, e.prefixes[use.prefix()])
}
