package configfile

import (
	"slices"
	"strings"

	"mcpm/providers/clients/tree"
)

// Document is a parsed client file. It is immutable.
type Document struct {
	format *Format
	file   tree.File
	// text is the file's content without its byte order mark. hasBOM is true if the file has such a mark.
	text   string
	hasBOM bool
	// root is the container of the entries. group is a map inside it that holds further entries, in a format that has one
	// ([Format.Group]). Each is nil if the file lacks it.
	root, group *tree.Node
	// slots maps a name to all entries with that name. Clients use the last.
	slots map[string][]slot
}

// slot is an entry and the container that holds it.
type slot struct{ parent, node *tree.Node }

// index fills in group and slots from the root.
func (d *Document) index() {
	d.slots = map[string][]slot{}
	if d.root == nil || d.format.onlyHooks() {
		return
	}
	// The group's key counts as the group only if all its members are maps. Otherwise it is a server with the same name,
	// because a server has members such as its type that are not maps.
	if group := tree.Value(d.root, d.format.Group); group != nil && group.Kind == tree.Map &&
		!slices.ContainsFunc(group.Children, func(n *tree.Node) bool { return n.Kind != tree.Map }) {
		d.group = group
	}
	d.indexEntries(d.root)
	if d.group != nil {
		d.indexEntries(d.group)
	}
}

func (d *Document) indexEntries(parent *tree.Node) {
	for _, n := range parent.Children {
		name := n.Key
		if d.format.IsList {
			nameNode := n.Get(keyName)
			if nameNode == nil || nameNode.Kind != tree.String {
				continue
			}
			name = nameNode.Text
		}
		if n != d.group {
			d.slots[name] = append(d.slots[name], slot{parent, n})
		}
	}
}

// find returns the entry that clients use for a name. The slot's node is nil if there is no such entry.
func (d *Document) find(name string) slot {
	if slots := d.slots[name]; len(slots) > 0 {
		return slots[len(slots)-1]
	}
	return slot{parent: d.root}
}

// Format returns the format that the file was parsed in.
func (d *Document) Format() *Format { return d.format }

// Top returns the file's outermost map.
func (d *Document) Top() *tree.Node { return d.file.Top() }

// Root returns the container of the entries, or nil if the file has none.
func (d *Document) Root() *tree.Node { return d.root }

// EntryNode returns the node of the named entry, or nil. With ignoreCase, it falls back to a name that differs only
// in letter case.
func (d *Document) EntryNode(name string, ignoreCase bool) *tree.Node {
	if node := d.find(name).node; node != nil || !ignoreCase {
		return node
	}
	for other := range d.slots {
		if strings.EqualFold(other, name) {
			return d.find(other).node
		}
	}
	return nil
}

// Entries returns all servers by name, whoever wrote them. If two have the same name, the last wins.
func (d *Document) Entries() map[string]Entry {
	entries := make(map[string]Entry, len(d.slots))
	for name := range d.slots {
		entries[name] = d.format.Read(d.find(name).node)
	}
	return entries
}

// groupMark starts the fragment of an entry that is inside [Format.Group]. The entry must be restored there,
// because its keys mean something else outside the group.
const groupMark = "\x01"

// Fragment returns an entry's source text in the form that [Edit.Fragment] takes, or "" if there is no such entry.
// The text may contain secrets.
func (d *Document) Fragment(name string) string {
	switch s := d.find(name); {
	case d.holdsAllowList(name):
		_, fragment := d.findAllowList()
		return fragment
	case d.holdsHook(name):
		return d.hookFragment(name)
	case s.node == nil:
		return ""
	case s.parent == d.group:
		return groupMark + d.file.Fragment(s.parent, s.node)
	default:
		return d.file.Fragment(s.parent, s.node)
	}
}

// HasRoot reports whether the file has the key that holds the entries, with a map or list as its value. An empty root
// that only the parser supplied does not count.
func (d *Document) HasRoot() bool {
	return d.root != nil && (!d.root.Implied || d.root.Sealed || len(d.root.Children) > 0)
}

// IsBlank reports whether data holds only the skeleton that [Document.Edit] writes in a new file, so that deleting
// the file loses nothing.
func (f *Format) IsBlank(data []byte) bool {
	d, err := f.Parse(data)
	if err != nil || d.file.HasComments() {
		return false
	}
	scaffold := tree.NewMap("", f.Scaffold...)
	for _, member := range d.file.Top().Children {
		if member == d.root && len(member.Children) == 0 {
			continue
		}
		if !tree.Equal(member, scaffold.Get(member.Key)) {
			return false
		}
	}
	return true
}
