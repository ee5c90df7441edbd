package toml

import (
	"slices"
	"strings"

	"mcpm/providers/clients/tree"
)

// A member's source only has meaning in its surroundings: `a = {}` is another
// key under another header. So a fragment is a preamble that recreates those
// surroundings, this separator, which TOML forbids, and then the source.
const separator = "\x00"

// Fragment implements [tree.File].
func (f *File) Fragment(parent, child *tree.Node) string {
	if parent.Bracketed {
		return key(f.rootKey) + " = {" + separator + string(f.text[child.Start:child.End])
	}
	runs := f.runsOf(child)
	sources := make([]string, len(runs))
	for i, run := range runs {
		sources[i] = string(f.text[run.start:run.end])
	}
	preamble := ""
	if len(runs) > 0 && !runs[0].isHeader && runs[0].table != f.top {
		preamble = "[" + key(f.rootKey) + "]\n"
	}
	return preamble + separator + strings.Join(sources, f.text.Newline())
}

// fitFragments leaves a fragment as bare source where that can stand, and
// otherwise turns it into the value that it means.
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
		alone, err := parse(whole, f.rootKey)
		if err != nil {
			return nil, tree.ErrFragment
		}
		member := alone.top.Get(f.rootKey).Get(change.New.Key)
		if member == nil {
			return nil, tree.ErrFragment
		}
		if f.canStand(change, preamble, alone) {
			member = &tree.Node{Kind: tree.Fragment, Key: member.Key, Text: source}
		}
		changes[i].New = member
	}
	return changes, nil
}

func (f *File) canStand(change tree.Change, preamble string, alone *File) bool {
	wasInline := strings.HasSuffix(preamble, "{")
	if wasInline || change.Parent.Bracketed {
		return wasInline && change.Parent.Bracketed
	}
	statements := alone.statements
	if preamble != "" {
		statements = statements[1:]
	}
	if statements[0].isHeader {
		return change.Old == nil || f.runsOf(change.Old)[0].isHeader
	}
	// A header among the pairs would capture the pairs that follow in the file.
	if change.Old == nil || slices.ContainsFunc(statements, func(s statement) bool { return s.isHeader }) {
		return false
	}
	present := f.runsOf(change.Old)[0]
	return !present.isHeader && (present.table == f.top) == (preamble == "")
}
