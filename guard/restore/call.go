package restore

import (
	"bytes"
	"slices"
	"strings"

	"mcpm/guard/behaviour/tools"
	"mcpm/guard/frame"
	"mcpm/guard/marker"
)

// Remedy tells a model how to go on after a refusal.
const Remedy = "Make a smaller edit that leaves out the marker and the value that it hides, and changes only the " +
	"text beside it. " +
	"To keep a marker in a write or an edit, first read the file by itself, with its path spelled as in the write, " +
	"and copy each marker's line as it is. " +
	"Never replace or drop a marker to get a write through: that destroys the value. " +
	"If the value itself is needed, ask the user."

// The causes of a refusal.
const (
	unknown = "it has a redaction marker that this server has not shown at this place in this session, or that " +
		"was altered"
	moved      = "it moves or copies a redaction marker, or changes the text around it"
	ambiguous  = "the value behind its redaction marker has characters that an edit tool could misread"
	newAddress = "it has a redaction marker and also a new address or host, to which the hidden value could be sent"
	tooLarge   = "it has a redaction marker in a text that is too large to compare with what was read"
)

// Outcome is what becomes of a call.
type Outcome struct {
	Request Request
	// Arguments has the values back in their places. It is nil if the call goes on as it is.
	Arguments frame.Value
	// Refusal, unless empty, is a clause that says why the call must not go on.
	Refusal string
}

// Reading is [Memory.Restore] for a call that stores nothing. Its markers do no harm, and stay.
func Reading(call Call) Request {
	if at, does := call.place(); does == reads {
		return Request{read: at}
	}
	return Request{}
}

// Restore judges the markers in a call.
func (m *Memory) Restore(call Call) Outcome {
	if !marker.MayHold(call.Arguments) {
		return Outcome{Request: Reading(call)}
	}
	r := restoring{file: &file{}, issued: m.issued, used: map[*site]int{}, whole: map[string]bool{}}
	at, does := call.place()
	if known := m.files[at]; known != nil && does == writes {
		r.file = known
	}
	r.stores, r.parameters = does == writes, call.Parameters
	r.value("", call.Arguments, 0)
	if r.Refusal == "" && len(r.whole) > 0 {
		r.refuse(r.file.refusalOfWrite(call.Arguments, r.whole))
	}
	if r.Refusal != "" {
		return Outcome{Refusal: r.Refusal}
	}
	if len(r.edits) == 0 {
		return Outcome{Request: Reading(call)}
	}
	for _, changed := range r.changed {
		m.remember(at, changed.marker, changed.site)
	}
	slices.Sort(r.Request.restored)
	return Outcome{
		Request: Request{restored: slices.Compact(r.Request.restored)}, Arguments: frame.Splice(call.Arguments, r.edits),
	}
}

// restoring is the judging of one call.
type restoring struct {
	Outcome
	file   *file
	issued map[string]bool
	// stores says that the tool is known to write, so that its old text is only looked for.
	stores     bool
	parameters []string
	edits      []frame.Edit
	// used counts the values that have gone back to each site.
	used map[*site]int
	// whole has the markers whose values have gone into text that is written as it stands.
	whole map[string]bool
	// changed has the surroundings as the call leaves them, which the next edit will quote.
	changed []change
}

type change struct {
	marker string
	site   site
}

// A use is a marker in an argument.
type use struct {
	marker string
	surroundings
	// forValue says that it stands in the place of a value.
	forValue bool
}

func usesIn(key string, quoted frame.Value) (uses []use) {
	if quoted.Kind() != frame.String || !marker.MayHold(quoted) {
		return nil
	}
	text := quoted.Text()
	for _, found := range marker.Find(text) {
		uses = append(uses, use{text[found.Start:found.End], around(key, text, found), found.StandsForValue(text)})
	}
	return uses
}

func (r *restoring) refuse(why string) {
	if r.Refusal == "" {
		r.Refusal = why
	}
}

func (r *restoring) value(key string, value frame.Value, depth int) {
	const maxNesting = 32
	switch {
	case r.Refusal != "" || !marker.MayHold(value):
	case depth == maxNesting:
		if marker.Carried(string(value)) {
			r.refuse(unknown)
		}
	case value.Kind() == frame.String:
		r.text(key, value, r.inWhole)
	case value.Kind() == frame.Object:
		r.object(value, depth)
	default:
		for element := range value.Elements() {
			r.value(key, element, depth+1)
		}
	}
}

func (r *restoring) object(object frame.Value, depth int) {
	e := r.editIn(object, depth)
	if e != nil {
		r.text(e.key, e.old, e.inOld)
	}
	for key, member := range object.Members() {
		switch name := key.Text(); {
		case marker.Carried(name):
			r.refuse(moved)
		case e != nil && name == e.key:
		case e != nil && member.Kind() == frame.String && isText(tools.Split(name)):
			e.replaceBy(name, member)
		default:
			r.value(name, member, depth+1)
		}
	}
}

// text replaces each marker in a string by what decide returns, which is the marker itself to let it stay.
func (r *restoring) text(key string, quoted frame.Value, decide func(use) (value, refusal string)) {
	rest := quoted
	for _, u := range usesIn(key, quoted) {
		value, refusal := decide(u)
		// JSON has no need to escape any character of a marker, so the string's other escapes can stay as they are.
		at := bytes.Index(rest, []byte(u.marker))
		if refusal == "" && at < 0 && value != u.marker {
			refusal = unknown
		}
		if refusal != "" {
			r.refuse(refusal)
			return
		}
		if at < 0 {
			continue
		}
		if value != u.marker {
			escaped := frame.AppendString(nil, value)
			r.edits = append(r.edits, frame.Edit{Old: rest[at : at+len(u.marker)], New: escaped[1 : len(escaped)-1]})
			r.Request.restored = append(r.Request.restored, value)
		}
		rest = rest[at+len(u.marker):]
	}
}

// inWhole decides about a marker in text that is written as it stands.
func (r *restoring) inWhole(u use) (value, refusal string) {
	sites := r.file.sites[u.marker]
	for _, s := range sites {
		if (r.used[s] < s.count || s.value == u.marker) && s.admits(u.surroundings, s.value) {
			r.used[s]++
			if s.value != u.marker {
				r.whole[u.marker] = true
			}
			r.note(u.marker, s, u.surroundings)
			return s.value, ""
		}
	}
	return r.unplaced(u, r.file.leads[u.lead()])
}

// unplaced decides about a marker that has no site to go to; displaces says that a hidden value stood where it does.
func (r *restoring) unplaced(u use, displaces bool) (value, refusal string) {
	// Prose may well begin a line with the word.
	displaces = displaces && (u.lead() != "" || !strings.EqualFold(u.marker, "redacted"))
	switch {
	case !u.forValue && !displaces:
		return u.marker, ""
	case len(r.file.sites[u.marker]) > 0:
		return "", moved
	}
	return "", unknown
}

func (r *restoring) note(text string, s *site, next surroundings) {
	changed := *s
	changed.surroundings = next
	r.changed = append(r.changed, change{text, changed})
}
