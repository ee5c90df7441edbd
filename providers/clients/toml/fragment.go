package toml

import (
	"slices"
	"strings"

	"mcpm/providers/clients/tree"
)

// separator divides a fragment into a preamble and the member's source. The preamble recreates the member's
// context, since `a = {}` defines a different key under each header. TOML forbids the separator in its text.
const separator = "\x00"

// Fragment implements [tree.File].
func (f *File) Fragment(parent, child *tree.Node) string {
	if parent.Bracketed {
		return renderKey(f.rootKey) + " = {" + separator + string(f.text[child.Start:child.End])
	}
	runs := f.runsOf(child)
	sources := make([]string, len(runs))
	for i, run := range runs {
		sources[i] = string(f.text[run.start:run.end])
	}
	preamble := ""
	if len(runs) > 0 && !runs[0].isHeader && runs[0].table != f.top {
		preamble = "[" + renderKey(f.rootKey) + "]\n"
	}
	return preamble + separator + strings.Join(sources, f.text.Newline())
}

// fitFragments keeps each fragment as source text where that text is valid, and otherwise converts it to a parsed
// value.
func (f *File) fitFragments(changes []tree.Change) ([]tree.Change, error) {
	changes = slices.Clone(changes)
	for i, change := range changes {
		if change.New == nil || change.New.Kind != tree.Fragment {
			continue
		}
		preamble, source, _ := strings.Cut(change.New.Text, separator)
		whole := preamble + source
		if strings.HasSuffix(preamble, "{") {
			whole += "}"
		}
		parsed, err := parse(whole, f.rootKey)
		if err != nil {
			return nil, tree.ErrFragment
		}
		member := parsed.top.Get(f.rootKey).Get(change.New.Key)
		if member == nil {
			return nil, tree.ErrFragment
		}
		if f.isValidAsSource(change, preamble, parsed) {
			member = &tree.Node{Kind: tree.Fragment, Key: member.Key, Text: source}
		}
		changes[i].New = member
	}
	return changes, nil
}

// isValidAsSource reports whether a fragment's source text would define the same member at the position of the
// change.
func (f *File) isValidAsSource(change tree.Change, preamble string, parsed *File) bool {
	wasInline := strings.HasSuffix(preamble, "{")
	if wasInline || change.Parent.Bracketed {
		return wasInline && change.Parent.Bracketed
	}
	statements := parsed.statements
	if preamble != "" {
		statements = statements[1:]
	}
	if statements[0].isHeader {
		return change.Old == nil || f.runsOf(change.Old)[0].isHeader
	}
	// A fragment that starts with a pair can only replace another pair. It must have no header, which would take over the
	// pairs that follow in the file.
	if change.Old == nil || slices.ContainsFunc(statements, func(s statement) bool { return s.isHeader }) {
		return false
	}
	present := f.runsOf(change.Old)[0]
	return !present.isHeader && (present.table == f.top) == (preamble == "")
}
