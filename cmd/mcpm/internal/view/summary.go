package view

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"mcpm/guard/pins"
	"mcpm/plan/change"
	"mcpm/providers/clients"
	"mcpm/spec/addr"
)

const (
	// maxListedEntries is how many new entries get a line each, and maxListedAdoptions how many adopted ones get a diff.
	// With more, they are listed by file.
	maxListedEntries, maxListedAdoptions = 20, 8
	// wrapColumn is the width, after the label, at which a list is wrapped.
	wrapColumn = 104
)

// Changes prints the changes. Unless p.Full is set, it sums up each new resource in a few lines. Whatever changes in an
// existing resource is always shown in full.
func (p Printer) Changes(changes []change.Change) {
	if p.Full {
		p.changesInFull(changes)
		return
	}
	s := summary{Printer: p, changes: changes}
	// In a crowded plan, the entries are listed by file.
	isCrowded := s.count(isPlainEntry) > maxListedEntries ||
		s.count(func(c change.Change) bool { return c.Action == change.Adopt }) > maxListedAdoptions
	for i, c := range changes {
		if i > 0 && changes[i-1].Address.Kind() != c.Address.Kind() {
			s.endGroup()
		}
		switch {
		case isCrowded && isPlainEntry(c):
			s.entriesOfFile(c)
		case c.Action == change.Create:
			s.newResource(c)
		default:
			s.endGroup()
			p.changesInFull(changes[i : i+1])
		}
	}
	s.endGroup()
	s.sharedNotes()
}

// summary holds the state of one call to [Printer.Changes].
type summary struct {
	Printer
	changes []change.Change
	// inGroup is true if short items have been printed since the last blank line.
	inGroup bool
	// omitsText is true if some text for the model has been left out.
	omitsText bool
}

func (s *summary) count(matches func(change.Change) bool) (count int) {
	for _, c := range s.changes {
		if matches(c) {
			count++
		}
	}
	return count
}

// endGroup prints the blank line after a run of short items, if there is such a run.
func (s *summary) endGroup() {
	if s.inGroup {
		s.line()
	}
	s.inGroup = false
}

// isPlainEntry reports whether a change only puts a server into a client's file.
func isPlainEntry(c change.Change) bool {
	name := c.Address.EntryName()
	return name != "" && !clients.IsSetting(name) && (c.Action == change.Create || c.Action == change.Adopt) &&
		len(c.Reasons)+len(c.Wider) == 0
}

// entriesOfFile prints one item for all the entries with the same client, file and action as c. It prints nothing
// unless c is the first of them.
func (s *summary) entriesOfFile(c change.Change) {
	var names []string
	for _, other := range s.changes {
		if isPlainEntry(other) && other.Address.Block() == c.Address.Block() && other.File() == c.File() &&
			other.Action == c.Action {
			names = append(names, other.Address.EntryName())
		}
	}
	if names[0] != c.Address.EntryName() {
		return
	}
	heading := c
	heading.Address = c.Address.Block()
	s.line(changeHeading(heading, change.Description{}, s.describe(c.After))...)
	s.wrapped("entries", names)
	s.notes(c, "")
	s.inGroup = true
}

// newResource prints the short form of a resource that is to be created.
func (s *summary) newResource(c change.Change) {
	description := s.describe(c.After)
	attributes := slices.DeleteFunc(description.Attributes, func(a change.Attribute) bool {
		return slices.Contains(description.Minor, a.Label)
	})
	heading := changeHeading(c, change.Description{}, description)
	// An entry's only attribute goes on the heading's line.
	if isPlainEntry(c) && len(attributes) == 1 {
		heading, attributes = append(heading, span{faint, "  " + attributes[0].Label + " "},
			span{plain, attributes[0].Key + valueText(attributes[0])}), nil
	}
	s.line(heading...)
	s.briefAttributes(c, attributes, description.Brief)
	if c.Packages != nil {
		s.changedPackages(c.Packages)
	}
	// A reason that several new resources share is printed once, by sharedNotes.
	c.Reasons = slices.DeleteFunc(slices.Clone(c.Reasons), func(reason change.Reason) bool {
		return s.countNewWith(reason) > 1
	})
	s.notes(c, description.Unpinned)
	if c.Tools != nil {
		s.toolNames(c.Tools)
	}
	s.omitsText = s.omitsText || c.Tools != nil || len(c.Text) > 0
	s.inGroup = true
	if c.Trust != nil || c.Tools != nil || c.Address.Kind() == addr.KindServer {
		s.endGroup()
	}
}

// briefAttributes prints a new resource's attributes. The trust score and the attributes whose labels are in brief
// share the first line. Each other label gets lines of its own.
func (s *summary) briefAttributes(c change.Change, attributes []change.Attribute, brief []string) {
	var labels, firstLine []string
	firstLabel := ""
	addToFirstLine := func(label, value string) {
		if firstLabel == "" {
			firstLabel, firstLine = label, []string{value}
		} else {
			firstLine = append(firstLine, label+" "+value)
		}
	}
	values := map[string][]string{}
	if c.Trust != nil {
		addToFirstLine("trust", fmt.Sprint(c.Trust.After))
	}
	for _, a := range attributes {
		if values[a.Label] == nil {
			labels = append(labels, a.Label)
		}
		values[a.Label] = append(values[a.Label], a.Key+valueText(a))
	}
	for _, label := range brief {
		if values[label] != nil {
			addToFirstLine(label, strings.Join(values[label], ", "))
		}
	}
	if c.Packages != nil {
		firstLine = append(firstLine, Count(c.Packages.Total, "package"))
	}
	if len(firstLine) > 0 {
		s.detail(unchanged, firstLabel, strings.Join(firstLine, "; "))
	}
	for _, label := range labels {
		switch {
		case slices.Contains(brief, label):
		case strings.Contains(strings.Join(values[label], ""), " "):
			// Commas would not show where such values end.
			for _, value := range values[label] {
				s.detail(unchanged, label, value)
			}
		default:
			s.wrapped(label, values[label])
		}
	}
}

// toolNames prints the number, size and names of a new server's tools, and counts its other definitions.
func (s *summary) toolNames(diff *change.ToolsDiff) {
	var names []string
	others := map[pins.Kind]int{}
	for _, difference := range diff.Changes {
		if difference.Kind == pins.Tool {
			names = append(names, change.Quote(difference.Name))
		} else {
			others[difference.Kind]++
		}
	}
	size := fmt.Sprintf("%d, about %s", diff.Total, Count(diff.Tokens, "token"))
	for _, kind := range pins.Kinds {
		if kind == pins.Instructions && others[kind] > 0 {
			size += ", with instructions"
		} else if others[kind] > 0 {
			size += ", with " + Count(others[kind], string(kind))
		}
	}
	if len(names) == 0 {
		s.detail(unchanged, "tools", size)
		return
	}
	names[0] = size + ": " + names[0]
	s.wrapped("tools", names)
}

// wrapped prints a list after a label, on as many lines as it needs.
func (s *summary) wrapped(label string, items []string) {
	line := items[0]
	for _, item := range items[1:] {
		if utf8.RuneCountInString(line+item)+len(", ") > wrapColumn {
			s.detail(unchanged, label, line+",")
			label, line = "", item
		} else {
			line += ", " + item
		}
	}
	s.detail(unchanged, label, line)
}

// countNewWith counts the new resources that have the given reason.
func (s *summary) countNewWith(reason change.Reason) int {
	return s.count(func(c change.Change) bool { return c.Action == change.Create && slices.Contains(c.Reasons, reason) })
}

// sharedNotes prints, once each, the notes that several new resources have.
func (s *summary) sharedNotes() {
	var printed []change.Reason
	for _, c := range s.changes {
		for _, reason := range c.Reasons {
			if count := s.countNewWith(reason); count > 1 && !slices.Contains(printed, reason) {
				printed, s.inGroup = append(printed, reason), true
				s.line(span{faint, fmt.Sprintf("Note on %d of these: %s.", count, reasonText(reason))})
			}
		}
	}
	if s.omitsText {
		s.line(span{faint, "--full shows all that the new ones tell a model. Any text that a rule flags is shown below."})
		s.inGroup = true
	}
	s.endGroup()
}
