// Package catalog holds what a relay knows of a server's tools and prompts, and checks each list of them.
package catalog

import (
	"maps"

	"mcpm/guard/behaviour/flow/label"
	"mcpm/guard/behaviour/ledger"
	"mcpm/guard/behaviour/tools"
	"mcpm/guard/frame"
	"mcpm/guard/inspect"
	"mcpm/guard/pins"
	"mcpm/guard/relay/findings"
	"mcpm/guard/relay/rule"
	"mcpm/spec/guarding"
)

// Catalog holds a session's knowledge of the server's tools, or of its prompts.
type Catalog struct {
	Kind pins.Kind
	// Method is the request that lists the definitions, and Key is the member of its result that holds them.
	Key, Method string
	// Entries holds the definitions listed since the server last announced a change.
	Entries Entries
	// ListedOnce is true once the server has given any part of the list in this session.
	ListedOnce bool
}

// Entries holds definitions by name.
type Entries map[string]Entry

// Entry holds the facts about one listed definition that are needed to check a call.
type Entry struct {
	// Objections are the findings against the definition. Each call of it is checked against them again, because the
	// guard may have been paused or resumed since the list was fetched.
	Objections []findings.Finding
	// revision is the result of [setup.Pins.Revision] when the objections were found. It is out of date once the user
	// has accepted a change.
	revision int
	// Effect comes from the tool's annotations, which are trusted only if the definition matches its pin.
	Effect tools.Effect
	// Labelled holds a tool's labels for the flow rule.
	Labelled label.Tool
	// Pin identifies a tool's definition in the ledger.
	Pin string
	// Parameters holds the names of the tool's first few parameters.
	Parameters []string
}

// IsTooLong reports whether a list has more definitions than a session remembers.
func IsTooLong(list frame.Value) bool {
	count := 0
	for range list.Elements() {
		count++
		if count > rule.MaxEntries {
			return true
		}
	}
	return false
}

// Checker checks definitions against their pins, the tool filters and the text rules.
type Checker struct {
	Reporter  *findings.Reporter
	Inspector *inspect.Inspector
}

// NeedsList reports whether the guard must fetch the list before it can check a call of name.
func (k Checker) NeedsList(c *Catalog, name string) bool {
	e, listed := c.Entries[name]
	if !listed {
		return c.ListedOnce || k.Reporter.Config.Pins.Expects(c.Kind)
	}
	return e.Objections != nil && e.revision != k.Reporter.Config.Pins.Revision()
}

// FilterPage checks one page of definitions, and stores their entries in destination. It returns the edits that redact
// or remove definitions. hasMore is true if the list continues on another page.
func (k Checker) FilterPage(c *Catalog, destination Entries, list frame.Value, hasMore bool) []frame.Edit {
	var names []string
	var offered [][]byte
	for definition := range list.Elements() {
		if name, objection := k.checkName(c, definition); objection != nil {
			k.Reporter.Log(findings.Subject{Request: c.Method, Name: name}, *objection)
		} else {
			names, offered = append(names, name), append(offered, definition)
		}
	}
	statuses := k.Reporter.Config.Pins.Check(c.Kind, offered, hasMore)
	page, next := Entries{}, 0
	var edits []frame.Edit
	removals := list.Without(func(_, definition frame.Value) bool {
		// Remove a definition that checkName refused. It is missing from offered, whose elements point into the list.
		if next == len(offered) || &definition[0] != &offered[next][0] {
			return true
		}
		name := names[next]
		matched, redacted := k.CheckDefinition(c.Kind, definition, statuses[next])
		entry := k.entryFor(matched)
		if c.Kind == pins.Tool {
			entry.fillFromTool(definition, statuses[next])
			entry.Labelled = k.Reporter.Config.Flow.Tool(name, definition)
		}
		next++
		if duplicate, isDuplicate := page[name]; isDuplicate && duplicate.Effect != entry.Effect {
			entry.Effect = tools.Undeclared
		}
		// If two definitions share a name, a call could reach either, so the objections to the first one are kept.
		if !findings.ShouldWithhold(page[name].Objections) {
			page[name] = entry
		}
		enforced := k.Reporter.LogAndFilter(findings.Subject{Request: c.Method, Name: name}, matched)
		if !findings.ShouldWithhold(enforced) && enforced != nil && redacted != nil {
			edits = append(edits, frame.Edit{Old: definition, New: redacted})
		}
		return findings.ShouldWithhold(enforced)
	})
	c.ListedOnce = true
	if len(destination)+len(page) > rule.MaxEntries {
		clear(destination)
	}
	maps.Copy(destination, page)
	return append(edits, removals...)
}

// checkName returns a definition's name, and a finding if the name is malformed or excluded by the tool filters.
func (k Checker) checkName(c *Catalog, definition frame.Value) (string, *findings.Finding) {
	var member [1]frame.Value
	if !definition.Pick([]string{"name"}, member[:]) || member[0].Kind() != frame.String ||
		len(member[0]) > findings.MaxName {
		return "", new(k.Reporter.NewFinding(rule.FrameAmbiguous, "a "+string(c.Kind)+" has a missing or invalid name"))
	}
	name := member[0].Text()
	if c.Kind == pins.Tool && !k.Reporter.Config.Settings.AllowsTool(name) {
		return name, new(k.Reporter.NewFinding(rule.ToolFiltered, ""))
	}
	return name, nil
}

// CheckDefinition returns the findings against a definition, and its redacted form if it has one.
func (k Checker) CheckDefinition(
	kind pins.Kind, definition frame.Value, status pins.Status,
) (matched []findings.Finding, redacted []byte) {
	if status == pins.Reviewed {
		return nil, nil
	}
	verdict := k.Inspector.Definition(definition)
	return append(k.PinFindings(kind, status), findings.Of(verdict)...), verdict.Redacted
}

// PinFindings returns the finding for a definition that does not match its pin.
func (k Checker) PinFindings(kind pins.Kind, status pins.Status) []findings.Finding {
	switch status {
	case pins.Changed:
		return []findings.Finding{
			k.Reporter.NewFinding(rule.DefinitionChanged, "the "+string(kind)+" changed after pinning"),
		}
	case pins.New:
		return []findings.Finding{k.Reporter.NewFinding(rule.DefinitionNew, "no pin covers the "+string(kind))}
	default:
		return nil
	}
}

// fillFromTool sets the fields that only a tool has. It takes the effect only from a definition that matches a pin.
func (e *Entry) fillFromTool(definition frame.Value, status pins.Status) {
	if status == pins.Reviewed || status == pins.ReviewedWithPaths || status == pins.PinnedLocally {
		e.Effect = tools.EffectOf(definition)
	}
	const maxParameters = 64
	for name := range definition.Get("inputSchema").Get("properties").Members() {
		if len(e.Parameters) == maxParameters || len(name) > findings.MaxField {
			break
		}
		e.Parameters = append(e.Parameters, name.Text())
	}
	if canonical, err := pins.Define(pins.Tool, definition); err == nil {
		e.Pin = ledger.ShortPin(canonical.Digest())
	}
}

// entryFor returns an entry whose objections are the findings that withhold its definition.
func (k Checker) entryFor(matched []findings.Finding) (e Entry) {
	for _, f := range matched {
		if f.Action.Stricter(guarding.Redact) {
			e.Objections = append(e.Objections, findings.Finding{Rule: f.Rule, Action: guarding.Block, Note: f.Note})
		}
	}
	if e.Objections != nil {
		e.revision = k.Reporter.Config.Pins.Revision()
	}
	return e
}
