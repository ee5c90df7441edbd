package server

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"mcpm/guard/pins"
	"mcpm/plan/change"
)

// Row implements [change.Summarized].
func (*Object) Row(c change.Change) []change.Cell {
	before, _ := c.Before.(*Object)
	after, _ := c.After.(*Object)
	old, next := cmp.Or(before, &Object{}), cmp.Or(after, &Object{})
	return []change.Cell{
		{Heading: "Version", Text: summarizeVersion(old, next)},
		{Heading: "Builder", Text: change.Transition(old.builder(), next.builder())},
		{Heading: "Trust", Text: summarizeTrust(c.Trust)},
		{Heading: "Tools", Text: summarizeTools(c.Tools, after)},
	}
}

// code says where the server's code comes from.
func (o *Object) code() string { return cmp.Or(o.Source, o.URL, change.QuoteAll(o.Command)) }

func (o *Object) builder() string {
	switch {
	case o.code() == "":
		return ""
	case o.Provenance.State == "":
		return "none"
	}
	return describeBuilder(o.Provenance)
}

func summarizeVersion(before, after *Object) string {
	switch {
	case before.code() != after.code() || after.Version == "":
		return change.Transition(strings.TrimSpace(before.code()+" "+before.Version),
			strings.TrimSpace(after.code()+" "+after.Version))
	case before.Version == after.Version && before.Digest != after.Digest:
		return after.Version + ", with other bytes"
	}
	return change.Transition(before.Version, after.Version)
}

func summarizeTrust(diff *change.TrustDiff) string {
	switch {
	case diff == nil:
		return ""
	case diff.Before == nil:
		return strconv.Itoa(diff.After)
	}
	return change.Transition(strconv.Itoa(*diff.Before), strconv.Itoa(diff.After))
}

var signWords = map[pins.Sign]string{pins.Added: "added", pins.Reworded: "changed", pins.Removed: "removed"}

// summarizeTools counts the changed definitions, as in "2 added, 1 changed, 1 prompt removed". after is nil if the
// server is deleted.
func summarizeTools(diff *change.ToolsDiff, after *Object) string {
	switch {
	case after == nil:
		return ""
	case after.Tools.Digest == "":
		return "not captured"
	case diff == nil:
		return "unchanged"
	}
	type group struct {
		kind pins.Kind
		sign pins.Sign
	}
	counts := map[group]int{}
	for _, difference := range diff.Changes {
		counts[group{difference.Kind, difference.Sign}]++
	}
	var parts []string
	for _, kind := range pins.Kinds {
		for _, sign := range []pins.Sign{pins.Added, pins.Reworded, pins.Removed} {
			if count := counts[group{kind, sign}]; count > 0 {
				parts = append(parts, countDefinitions(count, kind)+" "+signWords[sign])
			}
		}
	}
	return strings.Join(parts, ", ")
}

func countDefinitions(count int, kind pins.Kind) string {
	switch {
	case kind == pins.Tool:
		return strconv.Itoa(count)
	case kind == pins.Instructions:
		return string(kind)
	case count == 1:
		return "1 " + string(kind)
	}
	return fmt.Sprintf("%d %ss", count, kind)
}
