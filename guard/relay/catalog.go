package relay

import (
	"maps"
	"slices"

	"mcpm/guard/behaviour/ledger"
	"mcpm/guard/behaviour/tools"
	"mcpm/guard/frame"
	"mcpm/guard/pins"
	"mcpm/spec/guarding"
)

// maxEntries is the most tools, or prompts, that a page may have and a session remembers.
const maxEntries = 10000

// catalog is what a session knows of the server's tools, or of its prompts.
type catalog struct {
	kind pins.Kind
	// key is the list's member in a result of the method.
	key, method string
	// entries holds what has been listed since the server last announced a change.
	entries entries
	seen    bool
	// listing is the guard's own, while it runs.
	listing *listing
}

type entries map[string]entry

// entry is what speaks against a definition, if anything. It is weighed anew at each call, since pauses begin and end.
type entry struct {
	objections []finding
	// revision is that of the pins when the objections were made.
	revision int
	// effect is believed only of a definition that is as pinned.
	effect tools.Effect
	// pin identifies a tool's definition in the ledger.
	pin string
	// parameters has the first of those that a tool declares.
	parameters []string
}

// holds reports whether findings keep a definition back. There is nobody to ask about a list.
func holds(findings []finding) bool {
	return slices.ContainsFunc(findings, func(f finding) bool { return f.action.Stricter(guarding.Redact) })
}

func overlong(list frame.Value) bool {
	count := 0
	for range list.Elements() {
		count++
		if count > maxEntries {
			return true
		}
	}
	return false
}

// screenPage enters the definitions of a page, and returns the edits that take out those that are held back.
func (s *session) screenPage(c *catalog, into entries, list frame.Value, more bool) []frame.Edit {
	var names []string
	var offered [][]byte
	for definition := range list.Elements() {
		if name, objection := s.offer(c, definition); objection != nil {
			s.record(subject{c.method, name}, *objection, false)
		} else {
			names, offered = append(names, name), append(offered, definition)
		}
	}
	standings := s.Pins.Judge(c.kind, offered, more)
	page, next := entries{}, 0
	var edits []frame.Edit
	unwanted := list.Without(func(_, definition frame.Value) bool {
		if next == len(offered) || !same(definition, offered[next]) {
			return true
		}
		name := names[next]
		findings, redacted := s.examine(c.kind, definition, standings[next])
		e := s.entryFor(findings)
		if c.kind == pins.Tool {
			e.describe(definition, standings[next])
		}
		next++
		if twin, twice := page[name]; twice && twin.effect != e.effect {
			e.effect = tools.Undeclared
		}
		// Of two definitions with one name, nobody knows which a call would reach.
		if !holds(page[name].objections) {
			page[name] = e
		}
		acting := s.weigh(subject{c.method, name}, findings)
		if !holds(acting) && acting != nil && redacted != nil {
			edits = append(edits, frame.Edit{Old: definition, New: redacted})
		}
		return holds(acting)
	})
	c.seen = true
	if len(into)+len(page) > maxEntries {
		clear(into)
	}
	maps.Copy(into, page)
	return append(edits, unwanted...)
}

// offer returns a definition's name, and what keeps it from a client whatever the pins say.
func (s *session) offer(c *catalog, definition frame.Value) (string, *finding) {
	var member [1]frame.Value
	if !definition.Pick([]string{"name"}, member[:]) || member[0].Kind() != frame.String || len(member[0]) > maxName {
		return "", new(s.finding(frameAmbiguous, "a "+string(c.kind)+" has no plain name"))
	}
	name := member[0].Text()
	if c.kind == pins.Tool && !s.Settings.Offers(name) {
		return name, new(s.finding(toolFiltered, ""))
	}
	return name, nil
}

func (s *session) examine(
	kind pins.Kind, definition frame.Value, standing pins.Standing,
) (findings []finding, redacted []byte) {
	switch standing {
	case pins.Reviewed:
		return nil, nil
	case pins.Changed:
		findings = append(findings, s.finding(definitionChanged, "the "+string(kind)+" changed after pinning"))
	case pins.New:
		findings = append(findings, s.finding(definitionNew, "no pin covers the "+string(kind)))
	case pins.Known:
	}
	verdict := s.inspector.Definition(definition)
	return append(findings, findingsOf(verdict)...), verdict.Redacted
}

func (e *entry) describe(definition frame.Value, standing pins.Standing) {
	if standing == pins.Reviewed || standing == pins.Known {
		e.effect = tools.EffectOf(definition)
	}
	const maxParameters = 64
	for name := range definition.Get("inputSchema").Get("properties").Members() {
		if len(e.parameters) == maxParameters || len(name) > maxField {
			break
		}
		e.parameters = append(e.parameters, name.Text())
	}
	if canonical, err := pins.Define(pins.Tool, definition); err == nil {
		e.pin = ledger.ShortPin(canonical.Digest())
	}
}

func (s *session) entryFor(findings []finding) (e entry) {
	for _, f := range findings {
		if f.action.Stricter(guarding.Redact) {
			e.objections = append(e.objections, finding{rule: f.rule, action: guarding.Block, note: f.note})
		}
	}
	if e.objections != nil {
		e.revision = s.Pins.Revision()
	}
	return e
}
