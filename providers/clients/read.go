package clients

import (
	"cmp"
	"slices"

	"mcpm/providers/clients/tree"
	"mcpm/spec/stack"
)

// read returns the meaning of an entry.
func (f *Format) read(entry *tree.Node) Entry {
	var r reader
	keys, commandKey := entry, f.commandKey()
	if nested := get(entry, f.nested); nested != nil && nested.Kind == tree.Map {
		// With both forms present, there is no telling which the client obeys.
		r.malformed = f.nested != commandKey && cmp.Or(get(entry, commandKey), get(entry, f.urlKey())) != nil
		keys, commandKey = nested, cmp.Or(f.nestedCommand, commandKey)
	}
	e := Entry{
		Env:     r.stringMap(get(keys, f.envKey())),
		PassEnv: r.stringList(get(keys, f.passEnv)),
		Cwd:     r.string(get(keys, keyCwd)),
		Headers: r.stringMap(get(f.headersHolder(keys), f.headersKey())),
	}
	if !f.commandHasArgs {
		e.Command, e.Args = r.string(get(keys, commandKey)), r.stringList(get(keys, keyArgs))
	} else if argv := r.stringList(get(keys, commandKey)); len(argv) > 0 {
		e.Command, e.Args = argv[0], argv[1:]
	}
	url, otherURL := r.string(get(keys, f.urlKey())), r.string(get(keys, f.otherURL))
	e.URL = cmp.Or(url, otherURL)

	var known bool
	e.Transport, known = f.transport(e, r.string(get(keys, keyType)))
	e.Malformed = r.malformed || !known || url != "" && otherURL != ""
	return e
}

func (f *Format) headersHolder(entry *tree.Node) *tree.Node {
	if f.headersIn == "" {
		return entry
	}
	return get(entry, f.headersIn)
}

// transport returns the transport of an entry with the given type, and whether
// the client knows that type for such an entry.
func (f *Format) transport(e Entry, typeName string) (_ stack.Transport, known bool) {
	switch {
	case e.URL == "":
		return "", e.Command != "" && slices.Contains(f.stdio, typeName)
	case slices.Contains(f.http, typeName):
		return stack.TransportHTTP, true
	case slices.Contains(f.sse, typeName):
		return stack.TransportSSE, true
	}
	return "", false
}

// get returns a member's value, or nil if it is absent or null, or if the
// format has no such key.
func get(n *tree.Node, key string) *tree.Node {
	if member := n.Get(key); key != "" && member != nil && member.Kind != tree.Null {
		return member
	}
	return nil
}

// reader takes values out of nodes, and remembers whether one had the wrong type.
type reader struct{ malformed bool }

func (r *reader) is(n *tree.Node, kind tree.Kind) bool {
	r.malformed = r.malformed || n != nil && n.Kind != kind
	return n != nil && n.Kind == kind
}

func (r *reader) string(n *tree.Node) string {
	if !r.is(n, tree.String) {
		return ""
	}
	return n.Text
}

func (r *reader) stringList(n *tree.Node) []string {
	if !r.is(n, tree.List) || len(n.Children) == 0 {
		return nil
	}
	texts := make([]string, len(n.Children))
	for i, item := range n.Children {
		texts[i] = r.string(item)
	}
	return texts
}

func (r *reader) stringMap(n *tree.Node) map[string]string {
	if !r.is(n, tree.Map) || len(n.Children) == 0 {
		return nil
	}
	texts := make(map[string]string, len(n.Children))
	for _, member := range n.Children {
		texts[member.Key] = r.string(member)
	}
	return texts
}
