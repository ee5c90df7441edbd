package configfile

import (
	"cmp"
	"slices"

	"mcpm/providers/clients/tree"
	"mcpm/spec/stack"
)

// Read converts a node to an [Entry].
func (f *Format) Read(entry *tree.Node) Entry {
	var r valueReader
	keys, commandKey := entry, f.commandKey()
	if nested := tree.Value(entry, f.Nested); nested != nil && nested.Kind == tree.Map {
		// An entry that also has a command or URL outside the nested map is malformed, because mcpm cannot know which the
		// client uses.
		r.malformed = f.Nested != commandKey && cmp.Or(tree.Value(entry, commandKey), tree.Value(entry, f.urlKey())) != nil
		keys, commandKey = nested, cmp.Or(f.NestedCommand, commandKey)
	}
	e := Entry{
		Env:     r.stringMap(tree.Value(keys, f.envKey())),
		PassEnv: r.stringList(tree.Value(keys, f.PassEnv)),
		Cwd:     r.string(tree.Value(keys, keyCwd)),
		Headers: r.stringMap(tree.Value(f.headersHolder(keys), f.headersKey())),
	}
	if !f.CommandHasArgs {
		e.Command, e.Args = r.string(tree.Value(keys, commandKey)), r.stringList(tree.Value(keys, keyArgs))
	} else if argv := r.stringList(tree.Value(keys, commandKey)); len(argv) > 0 {
		e.Command, e.Args = argv[0], argv[1:]
	}
	url, otherURL := r.string(tree.Value(keys, f.urlKey())), r.string(tree.Value(keys, f.OtherURL))
	e.URL = cmp.Or(url, otherURL)

	var known bool
	e.Transport, known = f.transport(e, r.string(tree.Value(keys, keyType)))
	e.Malformed = r.malformed || !known || url != "" && otherURL != ""
	return e
}

// headersHolder returns the map that has the headers key: the entry itself, or its member [Format.HeadersIn].
func (f *Format) headersHolder(entry *tree.Node) *tree.Node {
	if f.HeadersIn == "" {
		return entry
	}
	return tree.Value(entry, f.HeadersIn)
}

// transport returns the transport of an entry with the given type, and whether
// the client knows that type for such an entry.
func (f *Format) transport(e Entry, typeName string) (_ stack.Transport, known bool) {
	switch {
	case e.URL == "":
		return "", e.Command != "" && slices.Contains(f.Stdio, typeName)
	case slices.Contains(f.HTTP, typeName):
		return stack.TransportHTTP, true
	case slices.Contains(f.SSE, typeName):
		return stack.TransportSSE, true
	}
	return "", false
}

// valueReader extracts values from nodes, and records whether any had the wrong type.
type valueReader struct{ malformed bool }

// is reports whether n is present and has the given kind. A node of another kind sets malformed.
func (r *valueReader) is(n *tree.Node, kind tree.Kind) bool {
	r.malformed = r.malformed || n != nil && n.Kind != kind
	return n != nil && n.Kind == kind
}

func (r *valueReader) string(n *tree.Node) string {
	if !r.is(n, tree.String) {
		return ""
	}
	return n.Text
}

func (r *valueReader) stringList(n *tree.Node) []string {
	if !r.is(n, tree.List) || len(n.Children) == 0 {
		return nil
	}
	texts := make([]string, len(n.Children))
	for i, item := range n.Children {
		texts[i] = r.string(item)
	}
	return texts
}

func (r *valueReader) stringMap(n *tree.Node) map[string]string {
	if !r.is(n, tree.Map) || len(n.Children) == 0 {
		return nil
	}
	texts := make(map[string]string, len(n.Children))
	for _, member := range n.Children {
		texts[member.Key] = r.string(member)
	}
	return texts
}

// Strings returns the items of a list of strings, or nil if n is not a list. An item of another type becomes "".
func Strings(n *tree.Node) []string { return new(valueReader).stringList(n) }
