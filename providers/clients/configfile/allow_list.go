package configfile

import (
	"cmp"
	"errors"
	"slices"

	"mcpm/providers/clients/tree"
)

// AllowList is the entry name of a client's list of the servers that it may start. It is not a valid name for a
// stack's server.
const AllowList = "list:allowed"

// IsSetting reports whether an entry's name stands for a hook or an allow-list rather than a server.
func IsSetting(name string) bool { return IsHook(name) || name == AllowList }

// HoldsSetting reports whether name refers to a hook or an allow-list in this file, rather than to a server.
func (d *Document) HoldsSetting(name string) bool { return d.holdsHook(name) || d.holdsAllowList(name) }

func (d *Document) holdsAllowList(name string) bool {
	return d.format.AllowList != nil && name == AllowList
}

// Admission is one item of an allow-list, which admits a server by name, command or URL. Exactly one of its fields is
// set.
type Admission struct {
	Name    string   `json:"name,omitempty"`
	Command []string `json:"command,omitempty"`
	URL     string   `json:"url,omitempty"`
}

// Equal reports whether two items admit the same servers.
func (a Admission) Equal(other Admission) bool {
	return a.Name == other.Name && slices.Equal(a.Command, other.Command) && a.URL == other.URL
}

// AllowListDialect describes how a client's settings list the servers that it may start.
type AllowListDialect struct {
	// Key names the list. Section is the top-level map that holds it, or "" if the list is at the top level.
	Section, Key string
	// NamesOnly is true if the items are plain names. Such a list admits every server while it is empty.
	NamesOnly bool
}

// noServer is a name that no server has. It is written in place of an empty list of names, which would admit every
// server.
const noServer = "mcpm-admits-no-server"

// Admit returns the item that admits a server's entry, as precisely as the client allows.
func (l *AllowListDialect) Admit(name string, entry Entry) Admission {
	switch {
	case l.NamesOnly:
		return Admission{Name: name}
	case entry.URL != "":
		return Admission{URL: entry.URL}
	}
	return Admission{Command: append([]string{entry.Command}, entry.Args...)}
}

// Entry returns the allow-list that has these items. They are sorted and free of duplicates, so that the order of
// servers in the stack does not affect the file.
func (l *AllowListDialect) Entry(items []Admission) Entry {
	if l.NamesOnly && len(items) == 0 {
		items = []Admission{{Name: noServer}}
	}
	items = slices.SortedFunc(slices.Values(items), func(a, b Admission) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.URL, b.URL), slices.Compare(a.Command, b.Command))
	})
	return Entry{Admits: slices.CompactFunc(items, Admission.Equal)}
}

func (l *AllowListDialect) itemNode(item Admission) *tree.Node {
	switch {
	case l.NamesOnly:
		return tree.NewString("", item.Name)
	case item.Name != "":
		return tree.NewMap("", tree.NewString("serverName", item.Name))
	case item.URL != "":
		return tree.NewMap("", tree.NewString("serverUrl", item.URL))
	}
	words := &tree.Node{Kind: tree.List, Key: "serverCommand"}
	for _, word := range item.Command {
		words.Children = append(words.Children, tree.NewString("", word))
	}
	return tree.NewMap("", words)
}

// read converts an allow-list's node to an entry. The entry is malformed if any item is not as mcpm would write it.
func (l *AllowListDialect) read(list *tree.Node) Entry {
	entry := Entry{Malformed: list.Kind != tree.List}
	for _, node := range listItems(list) {
		item := Admission{Name: node.Text}
		if !l.NamesOnly {
			item = Admission{
				Name: tree.TextOf(node, "serverName"), URL: tree.TextOf(node, "serverUrl"),
				Command: Strings(tree.Value(node, "serverCommand")),
			}
		}
		entry.Malformed = entry.Malformed || !tree.Equal(node, l.itemNode(item))
		entry.Admits = append(entry.Admits, item)
	}
	return entry
}

// allowListView parses the file again with the allow-list's key as the root, since only the root is decoded. parent is
// the map that holds the list, or nil if the file lacks that map.
func (d *Document) allowListView() (view *Document, parent *tree.Node, err error) {
	dialect := d.format.AllowList
	format := &Format{Root: cmp.Or(dialect.Section, dialect.Key), IsList: dialect.Section == ""}
	view, err = format.parse(d.text, d.hasBOM)
	switch {
	case err != nil:
		return nil, nil, err
	case dialect.Section != "":
		return view, view.root, nil
	}
	return view, view.Top(), nil
}

// findAllowList returns the list's node and source text, or nil.
func (d *Document) findAllowList() (list *tree.Node, fragment string) {
	dialect := d.format.AllowList
	if dialect == nil || d.Top().Get(cmp.Or(dialect.Section, dialect.Key)) == nil {
		return nil, ""
	}
	// A malformed list counts as absent rather than as an error, because the stack may not write an allow-list at all.
	view, parent, err := d.allowListView()
	if list = tree.Value(parent, dialect.Key); err != nil || list == nil {
		return nil, ""
	}
	return list, view.file.Fragment(parent, list)
}

// AllowList returns the file's allow-list, whoever wrote it.
func (d *Document) AllowList() (_ Entry, found bool) {
	list, _ := d.findAllowList()
	if list == nil {
		return Entry{}, false
	}
	return d.format.AllowList.read(list), true
}

// withAllowList returns the document with its allow-list written, restored or removed.
func (d *Document) withAllowList(edit Edit) (*Document, error) {
	dialect := d.format.AllowList
	view, parent, err := d.allowListView()
	if err != nil || edit.removes() && parent.Get(dialect.Key) == nil {
		return d, err
	}
	if parent == nil {
		if view, err = view.withRoot(); err != nil {
			return nil, err
		}
		parent = view.root
	}
	change := tree.Change{Parent: parent, Old: parent.Get(dialect.Key)}
	if edit.Entry != nil {
		change.New = &tree.Node{Kind: tree.List, Key: dialect.Key}
		for _, item := range edit.Entry.Admits {
			change.New.Children = append(change.New.Children, dialect.itemNode(item))
		}
	} else if !edit.removes() {
		change.New = &tree.Node{Kind: tree.Fragment, Key: dialect.Key, Text: edit.Fragment}
	}
	view, err = view.apply([]tree.Change{change})
	if err == nil && dialect.Section != "" {
		view, err = view.withoutEmptyRoot()
	}
	if err == nil {
		d, err = d.format.parse(view.text, d.hasBOM)
	}
	if err != nil {
		return nil, err
	}
	if !edit.resultsIn(d.AllowList()) {
		return nil, errors.New(dialect.Key + " would not read back as it was written; remove it by hand and try again")
	}
	return d, nil
}
