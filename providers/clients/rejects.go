package clients

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"mcpm/providers/clients/jsonc"
	"mcpm/providers/clients/tree"
	"mcpm/spec/stack"
)

// flaws is a set of things that mcpm can read in a file, and that make some clients refuse all of it.
type flaws uint8

const (
	markAtStart flaws = 1 << iota
	comments
	trailingCommas
	badEntries

	notStrictJSON = markAtStart | comments | trailingCommas
)

// Rejection is why a client reads none of a file's servers.
type Rejection struct {
	// Why completes "the file has".
	Why, Remedy string
	// ByteOrderMark says that [EditOptions.DropByteOrderMark] mends it.
	ByteOrderMark bool
}

// Rejects returns what keeps the client from reading a file that mcpm can read.
func (c *Client) Rejects(scope stack.Scope, d *Document) []Rejection {
	rejected := c.config(scope).rejects
	var found []Rejection
	if rejected&markAtStart != 0 && d.hasBOM {
		found = append(found, Rejection{"a byte order mark", `"mcpm doctor --fix" removes the mark.`, true})
	}
	if rejected&comments != 0 && d.file.HasComments() {
		found = append(found, Rejection{Why: "a comment", Remedy: "Remove its comments."})
	}
	if file, isJSON := d.file.(*jsonc.File); rejected&trailingCommas != 0 && isJSON && file.HasTrailingComma() {
		found = append(found, Rejection{Why: "a comma before a closing bracket", Remedy: "Remove that comma."})
	}
	if rejected&badEntries != 0 {
		found = append(found, d.badEntries(scope)...)
	}
	return found
}

// RejectsOther is [Client.Rejects] for the client's file of the other scope, if a fault in that stops the whole client.
func (s *Survey) RejectsOther(c *Client, scope stack.Scope) (path string, found []Rejection) {
	other := stack.ScopeUser
	if scope == stack.ScopeUser {
		other = stack.ScopeProject
	}
	if !c.config(other).fatal || !c.HasProjectScope() {
		return "", nil
	}
	path = s.resolve(s.locate(c, other))
	if document := s.document(surveyed{path: path, format: c.Format(other)}); document != nil {
		return path, c.Rejects(other, document)
	}
	_, err := c.Format(other).Parse(s.content(path).Data)
	if syntax, ok := errors.AsType[*SyntaxError](err); ok {
		found = []Rejection{{Why: "a fault at " + syntax.Error(), Remedy: "Correct it."}}
	}
	return path, found
}

// badEntries leaves out the faults that some clients only pass over, such as an unknown key.
func (d *Document) badEntries(scope stack.Scope) []Rejection {
	var found []Rejection
	for _, name := range slices.Sorted(maps.Keys(d.slots)) {
		node := d.find(name).node
		faults := mistyped(get(node, d.format.envKey()), tree.Map)
		if d.format.commandHasArgs {
			faults = append(faults, mistyped(get(node, d.format.commandKey()), tree.List)...)
		} else {
			faults = append(faults, mistyped(get(node, keyArgs), tree.List)...)
		}
		switch entry := d.format.read(node); {
		case entry.Command != "" && entry.URL != "":
			faults = append(faults, "it has both a command and a URL; remove one")
		case entry.Command == "" && entry.URL == "" && len(entry.Args)+len(entry.Env) > 0 && scope == stack.ScopeUser:
			// In a project's file, such an entry can add to one of the user's.
			faults = append(faults, "it has neither a command nor a URL; add one")
		case entry.Command != "" && textOf(node, keyType) == "" && !slices.Contains(d.format.stdio, ""):
			faults = append(faults, fmt.Sprintf("it has no type; add one with the value %q", d.format.stdio[0]))
		}
		if len(faults) > 0 {
			found = append(found, Rejection{
				Why: fmt.Sprintf("an invalid entry, %q", name), Remedy: "In that entry, " + faults[0] + ".",
			})
		}
	}
	return found
}
