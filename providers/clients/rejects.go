package clients

import (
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
		found = append(found, d.badEntries()...)
	}
	return found
}

// badEntries leaves out the faults that some clients only pass over, such as an unknown key.
func (d *Document) badEntries() []Rejection {
	var found []Rejection
	for _, name := range slices.Sorted(maps.Keys(d.slots)) {
		node := d.find(name).node
		faults := mistyped(get(node, d.format.envKey()), tree.Map)
		if !d.format.commandHasArgs {
			faults = append(faults, mistyped(get(node, keyArgs), tree.List)...)
		}
		if entry := d.format.read(node); entry.Command != "" && entry.URL != "" {
			faults = append(faults, "it has both a command and a URL; remove one")
		}
		if len(faults) > 0 {
			found = append(found, Rejection{Why: fmt.Sprintf("an invalid entry, %q", name), Remedy: "In that entry, " + faults[0] + "."})
		}
	}
	return found
}
