package clients

import (
	"fmt"
	"slices"
	"strings"

	"mcpm/providers/clients/tree"
)

const (
	keyHooks   = "hooks"
	keyMatcher = "matcher"
	keyCommand = "command"
)

// hookSlot is one of mcpm's hooks in an event's list. In a flat dialect the handler is its own group.
type hookSlot struct{ group, handler *tree.Node }

// shared reports whether the group holds other hooks too.
func (s hookSlot) shared() bool {
	return s.group != s.handler && len(s.group.Get(keyHooks).Children) > 1
}

// HoldsHook reports whether, in this file, the name stands for one of mcpm's hooks and not for a server.
func (d *Document) HoldsHook(name string) bool { return d.format.hooks != nil && IsHook(name) }

// hookView returns the same text with the hooks as its root, since servers can be beside them.
func (d *Document) hookView() (*Document, error) {
	if d.format.onlyHooks() {
		return d, nil
	}
	return (&Format{root: keyHooks, hooks: d.format.hooks}).parse(d.text, d.hasBOM)
}

func (d *Document) hookSlots(name string) (slots []hookSlot) {
	list := d.root.Get(d.format.hooks.event(name))
	for _, group := range items(list) {
		handlers := []*tree.Node{group}
		if !d.format.hooks.flat {
			handlers = items(group.Get(keyHooks))
		}
		for _, handler := range handlers {
			if command := handler.Get(keyCommand); command != nil && callsHook().MatchString(command.Text) {
				slots = append(slots, hookSlot{group, handler})
			}
		}
	}
	return slots
}

func items(list *tree.Node) []*tree.Node {
	if list == nil || list.Kind != tree.List {
		return nil
	}
	return list.Children
}

// Hooks returns mcpm's hooks by name. Other people's are no entries, and of two of mcpm's the first counts.
func (d *Document) Hooks() map[string]Entry {
	if d.format.hooks == nil || d.file.Top().Get(keyHooks) == nil {
		return nil
	}
	// Hooks of another shape are no concern of a stack that writes only servers.
	view, err := d.hookView()
	if err != nil {
		return nil
	}
	hooks := map[string]Entry{}
	for _, name := range []string{ShellHook, PromptHook} {
		if slots := view.hookSlots(name); len(slots) > 0 {
			hooks[name] = d.format.hooks.read(name, slots[0])
		}
	}
	return hooks
}

// read takes any further key for a fault, since one such as async, if or timeout can keep a hook from counting.
func (h *hookDialect) read(name string, s hookSlot) Entry {
	var r reader
	argv, plain := splitLine(s.handler.Get(keyCommand).Text)
	entry := Entry{Command: argv[0], Args: argv[1:], Event: h.event(name), Matcher: r.string(get(s.group, keyMatcher))}
	entry.Malformed = r.malformed || !plain || !tree.Equal(s.handler, h.handler(entry))
	return entry
}

func (h *hookDialect) handler(entry Entry) *tree.Node {
	command := tree.NewString(keyCommand, commandLine(append([]string{entry.Command}, entry.Args...)))
	if h.flat {
		return tree.NewMap("", command)
	}
	return tree.NewMap("", tree.NewString(keyType, "command"), command)
}

func (h *hookDialect) write(entry Entry) *tree.Node {
	if h.flat {
		return h.handler(entry)
	}
	group := tree.NewMap("", &tree.Node{Kind: tree.List, Key: keyHooks, Children: []*tree.Node{h.handler(entry)}})
	if entry.Matcher != "" {
		group.Children = slices.Insert(group.Children, 0, tree.NewString(keyMatcher, entry.Matcher))
	}
	return group
}

// hookFragment is a group that holds the named hook and no other.
func (d *Document) hookFragment(name string) string {
	view, err := d.hookView()
	if err != nil || len(view.hookSlots(name)) == 0 {
		return ""
	}
	s := view.hookSlots(name)[0]
	if !s.shared() {
		return view.file.Fragment(nil, s.group)
	}
	matcher := ""
	if n := s.group.Get(keyMatcher); n != nil {
		matcher = view.file.Fragment(s.group, n) + ", "
	}
	return fmt.Sprintf("{%s%q: [%s]}", matcher, keyHooks, view.file.Fragment(nil, s.handler))
}

// withHook makes one edit of a hook.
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
	if present == edit.removes() || edit.Entry != nil && !got.Equal(*edit.Entry) {
		return nil, fmt.Errorf(
			"entry %q would not read back as it was written; remove it from the file by hand and try again", edit.Name)
	}
	if d.format.onlyHooks() {
		return view, nil
	}
	// What is recorded of a file's root is about its servers.
	view, err = view.withoutEmptyRoot()
	if err != nil {
		return nil, err
	}
	return d.format.parse(view.text, d.hasBOM)
}

func (d *Document) hookChanges(edit Edit) ([]tree.Change, error) {
	var next *tree.Node
	if edit.Entry != nil {
		next = d.format.hooks.write(*edit.Entry)
	} else if !edit.removes() {
		next = &tree.Node{Kind: tree.Fragment, Text: edit.Fragment}
	}
	event := d.format.hooks.event(edit.Name)
	list := get(d.root, event)
	switch {
	case list == nil && next != nil:
		return []tree.Change{
			{
				Parent: d.root, Old: d.root.Get(event),
				New: &tree.Node{Kind: tree.List, Key: event, Children: []*tree.Node{next}},
			},
		}, nil
	case next != nil && list.Kind != tree.List:
		return nil, syntaxErrorAt(d.text, list.ValueStart, event+" must be a list of hooks")
	}
	var changes []tree.Change
	slots := d.hookSlots(edit.Name)
	if next == nil && len(slots) == 1 && !slots[0].shared() && len(list.Children) == 1 &&
		!d.hasCommentAround(list, slots[0].group) {
		return []tree.Change{{Parent: d.root, Old: list}}, nil
	}
	for _, s := range slots {
		if s.shared() {
			changes = append(changes, tree.Change{Parent: s.group.Get(keyHooks), Old: s.handler})
		} else {
			changes, next = append(changes, tree.Change{Parent: list, Old: s.group, New: next}), nil
		}
	}
	if next != nil {
		changes = append(changes, tree.Change{Parent: list, New: next})
	}
	return changes, nil
}

func (d *Document) hasCommentAround(list, only *tree.Node) bool {
	return strings.Contains(d.text[list.Start:only.Start]+d.text[only.End:list.End], "/")
}
