package relay

import (
	"maps"
	"slices"

	"mcpm/guard/behaviour/flow/label"
	"mcpm/guard/behaviour/ledger"
	"mcpm/guard/behaviour/tools"
	"mcpm/guard/frame"
	"mcpm/guard/pins"
	"mcpm/guard/relay/rule"
	"mcpm/spec/guarding"
)

// catalog holds a session's knowledge of the server's tools, or of its prompts.
type catalog struct {
	kind pins.Kind
	// method is the request that lists the definitions, and key is the member of its result that holds them.
	key, method string
	// entries holds the definitions listed since the server last announced a change.
	entries    entries
	listedOnce bool
	// listing is set while the guard is fetching the list itself.
	listing *listing
}

type entries map[string]entry

// entry holds the facts about one listed definition that are needed to check a call.
type entry struct {
	// objections are the findings against the definition. Each call of it is checked against them again, because the
	// guard may have been paused or resumed since the listing.
	objections []finding
	// revision is the result of [Pins.Revision] when the objections were found.
	revision int
	// effect comes from the tool's annotations, which are trusted only if the definition matches its pin.
	effect tools.Effect
	// labelled holds a tool's labels for the flow rule.
	labelled label.Tool
	// pin identifies a tool's definition in the ledger.
	pin string
	// parameters holds the names of the tool's first few parameters.
	parameters []string
}

// shouldWithhold reports whether the findings keep a definition from the client. A finding that would ask the user
// withholds it too, because the guard does not ask about lists.
func shouldWithhold(findings []finding) bool {
	return slices.ContainsFunc(findings, func(f finding) bool { return f.action.Stricter(guarding.Redact) })
}

func hasTooManyEntries(list frame.Value) bool {
	count := 0
	for range list.Elements() {
		count++
		if count > rule.MaxEntries {
			return true
		}
	}
	return false
}

// filterPage checks one page of definitions, and stores their entries in destination. It returns the edits that redact
// or remove definitions.
func (s *session) filterPage(c *catalog, destination entries, list frame.Value, hasMore bool) []frame.Edit {
	var names []string
	var offered [][]byte
	for definition := range list.Elements() {
		if name, objection := s.checkName(c, definition); objection != nil {
			s.logEvent(subject{c.method, name}, *objection, false)
		} else {
			names, offered = append(names, name), append(offered, definition)
		}
	}
	statuses := s.Pins.Check(c.kind, offered, hasMore)
	page, next := entries{}, 0
	var edits []frame.Edit
	removals := list.Without(func(_, definition frame.Value) bool {
		if next == len(offered) || !sameSlice(definition, offered[next]) {
			return true
		}
		name := names[next]
		findings, redacted := s.checkDefinition(c.kind, definition, statuses[next])
		e := s.entryFor(findings)
		if c.kind == pins.Tool {
			e.fillFromTool(definition, statuses[next])
			e.labelled = s.Flow.Tool(name, definition)
		}
		next++
		if duplicate, isDuplicate := page[name]; isDuplicate && duplicate.effect != e.effect {
			e.effect = tools.Undeclared
		}
		// If two definitions share a name, a call could reach either, so the objections to the first one are kept.
		if !shouldWithhold(page[name].objections) {
			page[name] = e
		}
		enforced := s.logAndFilter(subject{c.method, name}, findings)
		if !shouldWithhold(enforced) && enforced != nil && redacted != nil {
			edits = append(edits, frame.Edit{Old: definition, New: redacted})
		}
		return shouldWithhold(enforced)
	})
	c.listedOnce = true
	if len(destination)+len(page) > rule.MaxEntries {
		clear(destination)
	}
	maps.Copy(destination, page)
	return append(edits, removals...)
}

// checkName returns a definition's name, and a finding if the name is malformed or excluded by the tool filters.
func (s *session) checkName(c *catalog, definition frame.Value) (string, *finding) {
	var member [1]frame.Value
	if !definition.Pick([]string{"name"}, member[:]) || member[0].Kind() != frame.String || len(member[0]) > maxName {
		return "", new(s.finding(rule.FrameAmbiguous, "a "+string(c.kind)+" has a missing or invalid name"))
	}
	name := member[0].Text()
	if c.kind == pins.Tool && !s.Settings.AllowsTool(name) {
		return name, new(s.finding(rule.ToolFiltered, ""))
	}
	return name, nil
}

func (s *session) checkDefinition(
	kind pins.Kind, definition frame.Value, status pins.Status,
) (findings []finding, redacted []byte) {
	if status == pins.Reviewed {
		return nil, nil
	}
	verdict := s.inspector.Definition(definition)
	return append(s.pinFindings(kind, status), findingsOf(verdict)...), verdict.Redacted
}

// pinFindings returns the finding for a definition that does not match its pin.
func (s *session) pinFindings(kind pins.Kind, status pins.Status) []finding {
	switch status {
	case pins.Changed:
		return []finding{s.finding(rule.DefinitionChanged, "the "+string(kind)+" changed after pinning")}
	case pins.New:
		return []finding{s.finding(rule.DefinitionNew, "no pin covers the "+string(kind))}
	default:
		return nil
	}
}

func (e *entry) fillFromTool(definition frame.Value, status pins.Status) {
	if status == pins.Reviewed || status == pins.ReviewedWithPaths || status == pins.PinnedLocally {
		e.effect = tools.EffectOf(definition)
	}
	const maxParameters = 64
	for name := range definition.Get("inputSchema").Get("properties").Members() {
		if len(e.parameters) == maxParameters || len(name) > maxEventField {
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
