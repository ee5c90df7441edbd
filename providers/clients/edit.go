package clients

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcpm/providers/clients/tree"
)

// Edit sets one entry, puts one back or, with neither Entry nor Fragment,
// removes every entry of that name.
type Edit struct {
	Name string
	// Entry creates the entry, or updates the keys that mcpm owns in it.
	Entry *Entry
	// Fragment is from [Document.Fragment]. It takes the present entry's place, or is
	// appended. With Entry too, it is what Entry then updates.
	Fragment string
	// KeepKeys carries the client's keys in the present entry over to the Fragment.
	KeepKeys bool
}

func (e Edit) removes() bool { return e.Entry == nil && e.Fragment == "" }

// EditOptions adjusts [Document.Edit].
type EditOptions struct {
	// DropEmptyRoot removes the root key if neither an entry nor a comment is
	// left in it. It is for a root key that mcpm added.
	DropEmptyRoot bool
	// DropByteOrderMark removes the file's mark, which is otherwise kept.
	DropByteOrderMark bool
}

// Edit returns the file with the edits made and every other byte as it was. It
// reads its own result, and fails unless that differs in just the way asked for.
func (d *Document) Edit(all []Edit, opts EditOptions) ([]byte, error) {
	isHook := func(edit Edit) bool { return d.HoldsHook(edit.Name) }
	edits, err := d.format.fitEdits(slices.DeleteFunc(slices.Clone(all), isHook))
	if err != nil {
		return nil, err
	}
	if d.root == nil && slices.ContainsFunc(edits, func(e Edit) bool { return !e.removes() }) {
		d, err = d.withRoot()
		if err != nil {
			return nil, err
		}
	}
	d, err = d.withFragments(edits)
	if err != nil {
		return nil, err
	}
	d, err = d.withEdits(slices.DeleteFunc(edits, func(e Edit) bool { return e.Entry == nil && e.Fragment != "" }))
	if err != nil {
		return nil, err
	}
	for _, edit := range all {
		if !isHook(edit) {
			continue
		}
		d, err = d.withHook(edit)
		if err != nil {
			return nil, err
		}
	}
	if opts.DropEmptyRoot {
		d, err = d.withoutEmptyRoot()
		if err != nil {
			return nil, err
		}
	}
	if d.hasBOM && !opts.DropByteOrderMark {
		return []byte(byteOrderMark + d.text), nil
	}
	return []byte(d.text), nil
}

func (f *Format) fitEdits(edits []Edit) ([]Edit, error) {
	edits = slices.Clone(edits)
	seen := make(map[string]bool, len(edits))
	for i, edit := range edits {
		if seen[edit.Name] {
			return nil, fmt.Errorf("entry %q is edited twice", edit.Name)
		}
		seen[edit.Name] = true
		if edit.Entry == nil {
			continue
		}
		entry, err := f.Fit(*edit.Entry)
		if err = errors.Join(err, f.CheckName(edit.Name)); err != nil {
			return nil, fmt.Errorf("entry %q: %w", edit.Name, err)
		}
		edits[i].Entry = &entry
	}
	return edits, nil
}

// CheckName says why a server's entry cannot have this name.
func (f *Format) CheckName(name string) error {
	if name == f.group || name == "" || IsHook(name) {
		return errors.New("the client does not allow this name; rename the server")
	}
	return checkText("the name", name)
}

func (d *Document) withRoot() (*Document, error) {
	top := d.file.Top()
	var changes []tree.Change
	for _, member := range d.format.scaffold {
		if top.Implied || d.format.onlyHooks() && top.Get(member.Key) == nil {
			changes = append(changes, tree.Change{Parent: top, New: member})
		}
	}
	root := &tree.Node{Kind: d.format.rootKind(), Key: d.format.rootKey()}
	result, err := d.apply(append(changes, tree.Change{Parent: top, Old: top.Get(root.Key), New: root}))
	if err == nil && result.root == nil {
		return nil, d.sideEffectError()
	}
	return result, err
}

func (d *Document) withFragments(all []Edit) (*Document, error) {
	var edits []Edit
	for _, edit := range all {
		if edit.Fragment != "" {
			edit.Entry = nil
			edits = append(edits, edit)
		}
	}
	result, err := d.withEdits(edits)
	for _, edit := range edits {
		if err == nil && edit.KeepKeys {
			result, err = result.withKeysOf(d, edit.Name)
		}
	}
	return result, err
}

func (d *Document) withEdits(edits []Edit) (*Document, error) {
	var changes []tree.Change
	for _, edit := range edits {
		changes = append(changes, d.changesFor(edit)...)
	}
	result, err := d.apply(changes)
	if err != nil {
		return nil, err
	}
	for _, edit := range edits {
		n := result.find(edit.Name).node
		if (n == nil) != edit.removes() || edit.Entry != nil && !d.format.read(n).Equal(*edit.Entry) {
			return nil, fmt.Errorf(
				"entry %q would not read back as it was written; remove it from the file by hand and try again", edit.Name)
		}
	}
	return result, nil
}

func (d *Document) changesFor(edit Edit) []tree.Change {
	at := d.find(edit.Name)
	switch {
	case edit.removes():
		var changes []tree.Change
		for _, s := range d.slots[edit.Name] {
			changes = append(changes, tree.Change{Parent: s.parent, Old: s.node})
		}
		return changes
	case edit.Entry == nil:
		source, inGroup := strings.CutPrefix(edit.Fragment, groupMark)
		if inGroup && at.node == nil && d.group != nil {
			at.parent = d.group
		}
		return []tree.Change{
			{Parent: at.parent, Old: at.node, New: &tree.Node{Kind: tree.Fragment, Key: edit.Name, Text: source}},
		}
	}
	return tree.Diff(at.parent, at.node, d.format.write(edit.Name, *edit.Entry, at.node))
}

func (d *Document) withoutEmptyRoot() (*Document, error) {
	top := d.file.Top()
	if d.root == nil || d.root.Implied || top.Sealed || len(d.root.Children) > 0 {
		return d, nil
	}
	shadowsAnother := slices.ContainsFunc(top.Children, func(n *tree.Node) bool {
		return n != d.root && n.Key == d.root.Key
	})
	// With no entry in the root, these characters can only start a comment.
	if shadowsAnother || strings.ContainsAny(d.file.Fragment(top, d.root), "#/") {
		return d, nil
	}
	result, err := d.apply([]tree.Change{{Parent: top, Old: d.root}})
	if err == nil && tree.Text(result.text).IsBlank() {
		return d, nil
	}
	return result, err
}
