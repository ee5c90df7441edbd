package configfile

import (
	"fmt"
	"slices"
	"strings"

	"mcpm/providers/clients/tree"
)

// These are the keys of a hooks file.
const (
	KeyHooks   = "hooks"
	keyMatcher = "matcher"
	KeyCommand = "command"
)

// hookSlot locates one of mcpm's hooks in an event's list. handler holds the command, and group holds a matcher with
// its handlers. In a client whose hooks have no groups ([HookDialect.Flat]), the two are the same node.
type hookSlot struct{ group, handler *tree.Node }

// sharesGroup reports whether the hook's group holds other hooks too.
func (s hookSlot) sharesGroup() bool {
	return s.group != s.handler && len(s.group.Get(KeyHooks).Children) > 1
}

func (d *Document) holdsHook(name string) bool { return d.format.Hooks != nil && IsHook(name) }

// hookView parses the same text with the hooks as its root. That is needed for a file that holds both hooks and
// servers.
func (d *Document) hookView() (*Document, error) {
	if d.format.onlyHooks() {
		return d, nil
	}
	return (&Format{Root: KeyHooks, Hooks: d.format.Hooks}).parse(d.text, d.hasBOM)
}

// hookSlots finds the handlers that run "mcpm hook" in the list for the named hook's event. The document's root must be
// the hooks, as in [Document.hookView].
func (d *Document) hookSlots(name string) (slots []hookSlot) {
	list := d.root.Get(d.format.Hooks.event(name))
	for _, group := range listItems(list) {
		handlers := []*tree.Node{group}
		if !d.format.Hooks.Flat {
			handlers = listItems(group.Get(KeyHooks))
		}
		for _, handler := range handlers {
			if command := handler.Get(KeyCommand); command != nil && hookCommandPattern().MatchString(command.Text) {
				slots = append(slots, hookSlot{group, handler})
			}
		}
	}
	return slots
}

func listItems(list *tree.Node) []*tree.Node {
	if list == nil || list.Kind != tree.List {
		return nil
	}
	return list.Children
}

// Hooks returns mcpm's hooks by name, and ignores other hooks. If a hook appears twice, the first wins.
func (d *Document) Hooks() map[string]Entry {
	if d.format.Hooks == nil || d.file.Top().Get(KeyHooks) == nil {
		return nil
	}
	// Malformed hooks count as absent rather than as an error, because the stack may write only servers here.
	view, err := d.hookView()
	if err != nil {
		return nil
	}
	hooks := map[string]Entry{}
	for _, name := range hookNames {
		if slots := view.hookSlots(name); len(slots) > 0 {
			hooks[name] = d.format.Hooks.read(name, slots[0])
		}
	}
	return hooks
}

// read returns a hook's entry. Any extra key makes the entry malformed, because keys such as async, if and timeout
// can stop the hook from having an effect.
func (h *HookDialect) read(name string, s hookSlot) Entry {
	var r valueReader
	argv, wasSplit := splitLine(s.handler.Get(KeyCommand).Text)
	entry := Entry{
		Command: argv[0], Args: argv[1:], Event: h.event(name), Matcher: r.string(tree.Value(s.group, keyMatcher)),
	}
	entry.Malformed = r.malformed || !wasSplit || !tree.Equal(s.handler, h.Handler(entry))
	return entry
}

// Handler returns the node that makes the client run a hook's command.
func (h *HookDialect) Handler(entry Entry) *tree.Node {
	command := tree.NewString(KeyCommand, commandLine(append([]string{entry.Command}, entry.Args...)))
	if h.Flat {
		return tree.NewMap("", command)
	}
	return tree.NewMap("", tree.NewString(keyType, "command"), command)
}

func (h *HookDialect) buildNode(entry Entry) *tree.Node {
	if h.Flat {
		return h.Handler(entry)
	}
	group := tree.NewMap("", &tree.Node{Kind: tree.List, Key: KeyHooks, Children: []*tree.Node{h.Handler(entry)}})
	if entry.Matcher != "" {
		group.Children = slices.Insert(group.Children, 0, tree.NewString(keyMatcher, entry.Matcher))
	}
	return group
}

// hookFragment returns the source of a group that holds only the named hook.
func (d *Document) hookFragment(name string) string {
	view, err := d.hookView()
	if err != nil || len(view.hookSlots(name)) == 0 {
		return ""
	}
	s := view.hookSlots(name)[0]
	if !s.sharesGroup() {
		return view.file.Fragment(nil, s.group)
	}
	matcher := ""
	if n := s.group.Get(keyMatcher); n != nil {
		matcher = view.file.Fragment(s.group, n) + ", "
	}
	return fmt.Sprintf("{%s%q: [%s]}", matcher, KeyHooks, view.file.Fragment(nil, s.handler))
}

// withHook returns the document with one hook edited.
func (d *Document) withHook(edit Edit) (*Document, error) {
	view, err := d.hookView()
	if err == nil && view.root == nil && !edit.removes() {
		view, err = view.withRoot()
	}
	if err != nil {
		return nil, err
	}
	changes, err := view.hookChanges(edit)
	if err != nil || len(changes) == 0 {
		return d, err
	}
	view, err = view.apply(changes)
	if err != nil {
		return nil, err
	}
	got, present := view.Hooks()[edit.Name]
	if !edit.resultsIn(got, present) {
		return nil, fmt.Errorf(
			"entry %q would not read back as it was written; remove it from the file by hand and try again", edit.Name)
	}
	if d.format.onlyHooks() {
		return view, nil
	}
	// mcpm records whether it added the servers' root key, but not whether it added the hooks key. An empty hooks key
	// is therefore always removed.
	view, err = view.withoutEmptyRoot()
	if err != nil {
		return nil, err
	}
	return d.format.parse(view.text, d.hasBOM)
}

// hookChanges returns the changes to the tree that write, restore or remove one hook.
func (d *Document) hookChanges(edit Edit) ([]tree.Change, error) {
	var replacement *tree.Node
	if edit.Entry != nil {
		replacement = d.format.Hooks.buildNode(*edit.Entry)
	} else if !edit.removes() {
		replacement = &tree.Node{Kind: tree.Fragment, Text: edit.Fragment}
	}
	event := d.format.Hooks.event(edit.Name)
	list := tree.Value(d.root, event)
	switch {
	case list == nil && replacement != nil:
		return []tree.Change{
			{
				Parent: d.root, Old: d.root.Get(event),
				New: &tree.Node{Kind: tree.List, Key: event, Children: []*tree.Node{replacement}},
			},
		}, nil
	case replacement != nil && list.Kind != tree.List:
		return nil, syntaxErrorAt(d.text, list.ValueStart, event+" must be a list of hooks")
	}
	var changes []tree.Change
	slots := d.hookSlots(edit.Name)
	// When the event's only hook is removed, the event's key goes too, unless that would delete a comment.
	if replacement == nil && len(slots) == 1 && !slots[0].sharesGroup() && len(list.Children) == 1 &&
		!d.hasCommentAround(list, slots[0].group) {
		return []tree.Change{{Parent: d.root, Old: list}}, nil
	}
	// Every copy of the hook is removed. The replacement takes the place of the first copy that has a group to itself, or
	// else is appended.
	for _, s := range slots {
		if s.sharesGroup() {
			changes = append(changes, tree.Change{Parent: s.group.Get(KeyHooks), Old: s.handler})
		} else {
			changes, replacement = append(changes, tree.Change{Parent: list, Old: s.group, New: replacement}), nil
		}
	}
	if replacement != nil {
		changes = append(changes, tree.Change{Parent: list, New: replacement})
	}
	return changes, nil
}

// hasCommentAround reports whether a list has a comment before or after its only item.
func (d *Document) hasCommentAround(list, onlyItem *tree.Node) bool {
	return strings.Contains(d.text[list.Start:onlyItem.Start]+d.text[onlyItem.End:list.End], "/")
}
