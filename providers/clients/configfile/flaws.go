package configfile

import (
	"fmt"
	"slices"

	"mcpm/providers/clients/jsonc"
	"mcpm/providers/clients/tree"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// Flaws is a set of things that mcpm tolerates in a file, but that make some clients reject the whole file.
type Flaws uint8

// These are the kinds of flaw.
const (
	FlawByteOrderMark Flaws = 1 << iota
	FlawComments
	FlawTrailingCommas
	FlawInvalidEntries

	NotStrictJSON = FlawByteOrderMark | FlawComments | FlawTrailingCommas
)

// Rejection explains why a client reads none of a file's servers.
type Rejection struct {
	// Why completes the sentence "the file has ...". Remedy tells the user what to do.
	Why, Remedy string
	// ByteOrderMark is true if [EditOptions.DropByteOrderMark] fixes the problem.
	ByteOrderMark bool
}

// Rejections returns a rejection for each flaw that the file has, among the kinds in rejected.
func (d *Document) Rejections(rejected Flaws, scope stack.Scope) []Rejection {
	var found []Rejection
	if rejected&FlawByteOrderMark != 0 && d.hasBOM {
		found = append(found, Rejection{
			Why: "a byte order mark", Remedy: `"mcpm doctor --fix" removes the mark.`, ByteOrderMark: true,
		})
	}
	if rejected&FlawComments != 0 && d.file.HasComments() {
		found = append(found, Rejection{Why: "a comment", Remedy: "Remove its comments."})
	}
	if file, isJSON := d.file.(*jsonc.File); rejected&FlawTrailingCommas != 0 && isJSON && file.HasTrailingComma() {
		found = append(found, Rejection{Why: "a comma before a closing bracket", Remedy: "Remove that comma."})
	}
	if rejected&FlawInvalidEntries != 0 {
		found = append(found, d.invalidEntries(scope)...)
	}
	return found
}

// invalidEntries returns a rejection for each invalid entry. It skips problems that some clients merely ignore,
// such as an unknown key.
func (d *Document) invalidEntries(scope stack.Scope) []Rejection {
	var found []Rejection
	for _, name := range sorted.Keys(d.slots) {
		node := d.find(name).node
		problems := mistyped(tree.Value(node, d.format.envKey()), tree.Map)
		if d.format.CommandHasArgs {
			problems = append(problems, mistyped(tree.Value(node, d.format.commandKey()), tree.List)...)
		} else {
			problems = append(problems, mistyped(tree.Value(node, keyArgs), tree.List)...)
		}
		switch entry := d.format.Read(node); {
		case entry.Command != "" && entry.URL != "":
			problems = append(problems, "it has both a command and a URL; remove one")
		case entry.Command == "" && entry.URL == "" && len(entry.Args)+len(entry.Env) > 0 && scope == stack.ScopeUser:
			// In a project's file, such an entry is valid because it can extend one of the user's entries.
			problems = append(problems, "it has neither a command nor a URL; add one")
		case entry.Command != "" && tree.TextOf(node, keyType) == "" && !slices.Contains(d.format.Stdio, ""):
			problems = append(problems, fmt.Sprintf("it has no type; add one with the value %q", d.format.Stdio[0]))
		}
		if len(problems) > 0 {
			found = append(found, Rejection{
				Why: fmt.Sprintf("an invalid entry, %q", name), Remedy: "In that entry, " + problems[0] + ".",
			})
		}
	}
	return found
}
