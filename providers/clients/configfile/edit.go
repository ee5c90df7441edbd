package configfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcpm/providers/clients/tree"
	"mcpm/spec/diag"
)

// Edit writes one entry or restores one. If neither Entry nor Fragment is set, it removes every entry of that name.
type Edit struct {
	Name string
	// Entry creates the entry, or updates the keys that mcpm owns in it.
	Entry *Entry
	// Fragment is an entry's saved source text, from [Document.Fragment]. It replaces the current entry, or is appended
	// if there is none. If Entry is set too, it then updates the restored entry.
	Fragment string
	// KeepKeys copies the keys that mcpm does not own from the current entry to the restored one.
	KeepKeys bool
}

func (e Edit) removes() bool { return e.Entry == nil && e.Fragment == "" }

// resultsIn reports whether the entry that was read back after the edit is what the edit asked for. found is false if
// the file no longer has the entry.
func (e Edit) resultsIn(readBack Entry, found bool) bool {
	if e.removes() {
		return !found
	}
	return found && (e.Entry == nil || readBack.Equal(*e.Entry))
}

// EditOptions adjusts [Document.Edit].
type EditOptions struct {
	// DropEmptyRoot removes the root key if it no longer holds an entry or a comment. Set it when mcpm added that key.
	DropEmptyRoot bool
	// DropByteOrderMark removes the file's byte order mark, which is otherwise kept.
	DropByteOrderMark bool
}

// Edit returns the file with the edits made and every other byte unchanged. It parses its own result, and fails
// unless the result differs in exactly the requested way.
func (d *Document) Edit(edits []Edit, opts EditOptions) ([]byte, error) {
	isHookOrAllowList := func(edit Edit) bool { return d.HoldsSetting(edit.Name) }
	serverEdits, err := d.format.normalizeEdits(slices.DeleteFunc(slices.Clone(edits), isHookOrAllowList))
	if err != nil {
		return nil, err
	}
	if d.root == nil && slices.ContainsFunc(serverEdits, func(e Edit) bool { return !e.removes() }) {
		d, err = d.withRoot()
		if err != nil {
			return nil, err
		}
	}
	d, err = d.withFragments(serverEdits)
	if err != nil {
		return nil, err
	}
	// The edits that only restore a fragment are left out here, because withFragments has made them.
	d, err = d.withEdits(slices.DeleteFunc(serverEdits, func(e Edit) bool { return e.Entry == nil && e.Fragment != "" }))
	if err != nil {
		return nil, err
	}
	for _, edit := range edits {
		if d.holdsHook(edit.Name) {
			d, err = d.withHook(edit)
		} else if d.holdsAllowList(edit.Name) {
			d, err = d.withAllowList(edit)
		}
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
		return []byte(diag.BOM + d.text), nil
	}
	return []byte(d.text), nil
}

// normalizeEdits returns the edits with each entry passed through [Format.Normalize]. It fails if a name is invalid or
// is edited twice.
func (f *Format) normalizeEdits(edits []Edit) ([]Edit, error) {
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
		entry, err := f.Normalize(*edit.Entry)
		if err := errors.Join(err, f.CheckName(edit.Name)); err != nil {
			return nil, fmt.Errorf("entry %q: %w", edit.Name, err)
		}
		edits[i].Entry = &entry
	}
	return edits, nil
}

// CheckName returns an error if a server's entry cannot have this name.
func (f *Format) CheckName(name string) error {
	if name == f.Group || name == "" || IsSetting(name) {
		return errors.New("the client does not allow this name; rename the server")
	}
	return checkText("the name", name)
}

// withRoot returns the document with an empty root key added. It adds the format's scaffold to a new file, and to a
// file of hooks that lacks it.
func (d *Document) withRoot() (*Document, error) {
	top := d.file.Top()
	var changes []tree.Change
	for _, member := range d.format.Scaffold {
		if top.Implied || d.format.onlyHooks() && top.Get(member.Key) == nil {
			changes = append(changes, tree.Change{Parent: top, New: member})
		}
	}
	root := &tree.Node{Kind: d.format.rootKind(), Key: d.format.RootKey()}
	result, err := d.apply(append(changes, tree.Change{Parent: top, Old: top.Get(root.Key), New: root}))
	if err == nil && result.root == nil {
		return nil, d.sideEffectError()
	}
	return result, err
}

// withFragments returns the document with the saved fragments of the edits restored.
func (d *Document) withFragments(edits []Edit) (*Document, error) {
	var restores []Edit
	for _, edit := range edits {
		if edit.Fragment != "" {
			edit.Entry = nil
			restores = append(restores, edit)
		}
	}
	result, err := d.withEdits(restores)
	for _, edit := range restores {
		if err == nil && edit.KeepKeys {
			result, err = result.withKeysOf(d, edit.Name)
		}
	}
	return result, err
}

// withEdits returns the document with the edits of servers made. It fails unless each entry reads back as intended.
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
		if !edit.resultsIn(d.format.Read(n), n != nil) {
			return nil, fmt.Errorf(
				"entry %q would not read back as it was written; remove it from the file by hand and try again", edit.Name)
		}
	}
	return result, nil
}

// changesFor returns the changes to the tree that remove, restore or write one server's entry.
func (d *Document) changesFor(edit Edit) []tree.Change {
	current := d.find(edit.Name)
	switch {
	case edit.removes():
		var changes []tree.Change
		for _, s := range d.slots[edit.Name] {
			changes = append(changes, tree.Change{Parent: s.parent, Old: s.node})
		}
		return changes
	case edit.Entry == nil:
		source, inGroup := strings.CutPrefix(edit.Fragment, groupMark)
		if inGroup && current.node == nil && d.group != nil {
			current.parent = d.group
		}
		return []tree.Change{
			{Parent: current.parent, Old: current.node, New: &tree.Node{Kind: tree.Fragment, Key: edit.Name, Text: source}},
		}
	}
	return tree.Diff(current.parent, current.node, d.format.buildNode(edit.Name, *edit.Entry, current.node))
}

// withoutEmptyRoot returns the document without its root key if that key holds no entry and no comment. It keeps the
// key if removing it would uncover a duplicate of the key, or leave the file blank.
func (d *Document) withoutEmptyRoot() (*Document, error) {
	top := d.file.Top()
	if d.root == nil || d.root.Implied || top.Sealed || len(d.root.Children) > 0 {
		return d, nil
	}
	shadowsAnother := slices.ContainsFunc(top.Children, func(n *tree.Node) bool {
		return n != d.root && n.Key == d.root.Key
	})
	// The root has no entries, so a # or / can only start a comment.
	if shadowsAnother || strings.ContainsAny(d.file.Fragment(top, d.root), "#/") {
		return d, nil
	}
	result, err := d.apply([]tree.Change{{Parent: top, Old: d.root}})
	if err == nil && tree.Text(result.text).IsBlank() {
		return d, nil
	}
	return result, err
}
