package restore

import (
	"bytes"
	"slices"
	"strings"

	"mcpm/guard/behaviour/tools"
	"mcpm/guard/frame"
	"mcpm/guard/marker"
)

// Remedy tells a model what to do after a refusal.
const Remedy = "Make a smaller edit that leaves out the marker and the value that it hides, and changes only the " +
	"text beside it. To keep a marker in a write or an edit, first read the file by itself, with its path " +
	"spelled as in the write, and copy each marker's line as it is. Never replace or drop a marker to get a " +
	"write through: that destroys the value. If the value itself is needed, ask the user."

// These are the reasons for refusing a call.
const (
	refusedUnknown = "it has a redaction marker that this server has not shown at this place in this session, or that " +
		"was altered"
	refusedMoved      = "it moves or copies a redaction marker, or changes the text around it"
	refusedAmbiguous  = "the value behind its redaction marker has characters that an edit tool could misread"
	refusedNewAddress = "it has a redaction marker and also a new address or host, to which the hidden value " +
		"could be sent"
	refusedTooLarge = "it has a redaction marker in a text that is too large to compare with what was read"
)

// Outcome is the result of checking the markers in a call.
type Outcome struct {
	// Request must be passed to [Memory.BeginRedaction] for the call's reply.
	Request Request
	// Arguments holds the arguments with the values restored. It is nil if the call needs no change.
	Arguments frame.Value
	// Refusal, if not empty, is a clause that says why the call must be refused.
	Refusal string
}

// ReadOnlyRequest is used instead of [Memory.Restore] for a read-only call. Markers in such a call are harmless, and
// are left as they are. The result notes which file the call reads, if any.
func ReadOnlyRequest(call Call) Request {
	if id, accessKind := call.targetFile(); accessKind == reads {
		return Request{read: id}
	}
	return Request{}
}

// Restore replaces the markers in a call with their values, or refuses the call.
func (m *Memory) Restore(call Call) Outcome {
	if !marker.MayContain(call.Arguments) {
		return Outcome{Request: ReadOnlyRequest(call)}
	}
	r := restorer{file: &file{}, issued: m.issued, used: map[*site]int{}, fullWrites: map[string]bool{}}
	id, accessKind := call.targetFile()
	if remembered := m.files[id]; remembered != nil && accessKind == writes {
		r.file = remembered
	}
	r.toolWrites, r.parameters = accessKind == writes, call.Parameters
	r.visitValue("", call.Arguments, 0)
	if r.Refusal == "" && len(r.fullWrites) > 0 {
		r.refuse(r.file.checkWrite(call.Arguments, r.fullWrites))
	}
	if r.Refusal != "" {
		return Outcome{Refusal: r.Refusal}
	}
	if len(r.edits) == 0 {
		return Outcome{Request: ReadOnlyRequest(call)}
	}
	for _, changed := range r.changes {
		m.remember(id, changed.marker, changed.site)
	}
	slices.Sort(r.Request.restored)
	return Outcome{
		Request: Request{restored: slices.Compact(r.Request.restored)}, Arguments: frame.Splice(call.Arguments, r.edits),
	}
}

// restorer holds the state of checking one call.
type restorer struct {
	Outcome
	// file holds the markers that the client was shown in the call's file. It is empty if there is no such file.
	file *file
	// issued holds the markers that the client was recently shown.
	issued map[string]bool
	// toolWrites is true if the tool is known to write. Only then can the guard trust that an "old text" argument is
	// just searched for.
	toolWrites bool
	parameters []string
	edits      []frame.Edit
	// used counts how often this call has restored the value of each [site], which is a place in the file where the
	// client was shown a marker.
	used map[*site]int
	// fullWrites holds the markers whose values were restored into text that is written as a whole, and not as an edit.
	fullWrites map[string]bool
	// changes holds the sites as they will be after the call, because the next edit will quote the new text.
	changes []change
}

// change is the site that a marker will have once the call has been carried out.
type change struct {
	marker string
	site   site
}

// markerUse is an occurrence of a marker in an argument.
type markerUse struct {
	marker string
	surroundings
	// asValue is true if the marker is used in place of a value, and is not merely mentioned.
	asValue bool
}

// usesIn returns the markers in a JSON string, which is the value of the member named key.
func usesIn(key string, quoted frame.Value) (uses []markerUse) {
	if quoted.Kind() != frame.String || !marker.MayContain(quoted) {
		return nil
	}
	text := quoted.Text()
	for _, found := range marker.Find(text) {
		uses = append(uses, markerUse{
			text[found.Start:found.End], surroundingsOf(key, text, found), found.StandsForValue(text),
		})
	}
	return uses
}

// refuse records the first reason for refusing the call. It does nothing if why is empty.
func (r *restorer) refuse(why string) {
	if r.Refusal == "" {
		r.Refusal = why
	}
}

// visitValue restores or refuses the markers in a value, which is in the member named key.
func (r *restorer) visitValue(key string, value frame.Value, depth int) {
	const maxNesting = 32
	switch {
	case r.Refusal != "" || !marker.MayContain(value):
	case depth == maxNesting:
		if marker.UsedAsValue(string(value)) {
			r.refuse(refusedUnknown)
		}
	case value.Kind() == frame.String:
		r.visitString(key, value, r.decideInFullWrite)
	case value.Kind() == frame.Object:
		r.visitObject(value, depth)
	default:
		for element := range value.Elements() {
			r.visitValue(key, element, depth+1)
		}
	}
}

// visitObject is like visitValue for an object, which may describe an edit of a text.
func (r *restorer) visitObject(object frame.Value, depth int) {
	textEdit := r.editIn(object, depth)
	if textEdit != nil {
		r.visitString(textEdit.key, textEdit.old, textEdit.decideInOld)
	}
	for key, member := range object.Members() {
		switch name := key.Text(); {
		case marker.UsedAsValue(name):
			r.refuse(refusedMoved)
		case textEdit != nil && name == textEdit.key:
		case textEdit != nil && member.Kind() == frame.String && isText(tools.Split(name)):
			textEdit.visitNewText(name, member)
		default:
			r.visitValue(name, member, depth+1)
		}
	}
}

// visitString replaces each marker in a string with the value that decide returns. decide returns the marker itself
// to keep it.
func (r *restorer) visitString(key string, quoted frame.Value, decide func(markerUse) (value, refusal string)) {
	unvisited := quoted
	for _, use := range usesIn(key, quoted) {
		value, refusal := decide(use)
		// A marker needs no escaping in JSON, so it can be replaced without touching the string's other escapes.
		index := bytes.Index(unvisited, []byte(use.marker))
		if refusal == "" && index < 0 && value != use.marker {
			refusal = refusedUnknown
		}
		if refusal != "" {
			r.refuse(refusal)
			return
		}
		if index < 0 {
			continue
		}
		if value != use.marker {
			escaped := frame.AppendString(nil, value)
			old := unvisited[index : index+len(use.marker)]
			r.edits = append(r.edits, frame.Edit{Old: old, New: escaped[1 : len(escaped)-1]})
			r.Request.restored = append(r.Request.restored, value)
		}
		unvisited = unvisited[index+len(use.marker):]
	}
}

// decideInFullWrite returns the value for a marker in text that is written as a whole, or the reason for refusing it.
func (r *restorer) decideInFullWrite(use markerUse) (value, refusal string) {
	sites := r.file.sites[use.marker]
	for _, s := range sites {
		if (r.used[s] < s.count || s.value == use.marker) && s.allowsMoveTo(use.surroundings, s.value) {
			r.used[s]++
			if s.value != use.marker {
				r.fullWrites[use.marker] = true
			}
			r.recordChange(use.marker, s, use.surroundings)
			return s.value, ""
		}
	}
	return r.decideUnmatched(use, r.file.prefixes[use.prefix()])
}

// decideUnmatched handles a marker that is not where the client was shown it. It keeps a marker that is only mentioned,
// and refuses any other. replacesValue is true if a redacted value was at the marker's position.
func (r *restorer) decideUnmatched(use markerUse, replacesValue bool) (value, refusal string) {
	// Ordinary prose can start a line with the word "redacted".
	replacesValue = replacesValue && (use.prefix() != "" || !strings.EqualFold(use.marker, "redacted"))
	switch {
	case !use.asValue && !replacesValue:
		return use.marker, ""
	case len(r.file.sites[use.marker]) > 0:
		return "", refusedMoved
	}
	return "", refusedUnknown
}

// recordChange notes that a marker from a site will have the surroundings next after the call.
func (r *restorer) recordChange(text string, s *site, next surroundings) {
	changed := *s
	changed.surroundings = next
	r.changes = append(r.changes, change{text, changed})
}
