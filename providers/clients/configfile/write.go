package configfile

import (
	"net/url"
	"slices"

	"mcpm/providers/clients/tree"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// buildNode returns the node for an entry. It keeps every member of old that mcpm does not own. old is nil for a
// new entry.
func (f *Format) buildNode(name string, e Entry, old *tree.Node) *tree.Node {
	n := draftOf(name, old)
	if f.NeedsName && tree.Value(n.Node, keyName) == nil {
		n.set(tree.NewString(keyName, name))
	}
	for _, member := range f.Defaults {
		if n.Get(member.Key) == nil {
			n.set(member)
		}
	}
	if !sameOrigin(f.Read(old).URL, e.URL) {
		// The login keys are dropped, because the user's login for one host must not be sent to another.
		n.remove(f.hostKeys()...)
	}
	n.remove(keyCwd, f.OtherURL)
	if f.Nested != f.commandKey() {
		n.remove(f.Nested)
	}
	f.writeType(n, e)
	f.writeCommand(n, e)
	n.setUnlessEmpty(tree.NewString(f.urlKey(), e.URL))
	f.writeHeaders(n, e)
	return n.Node
}

// hostKeys returns the keys that hold a login for the host in an entry's URL.
func (f *Format) hostKeys() []string {
	// Goose's env_keys is left out, because it also applies to a command.
	return slices.DeleteFunc(slices.Concat(f.Credentials, signInKeys), func(key string) bool { return key == "env_keys" })
}

func (f *Format) typeNamesFor(e Entry) TypeNames {
	switch {
	case e.URL == "":
		return f.Stdio
	case e.Transport == stack.TransportSSE:
		return f.SSE
	}
	return f.HTTP
}

// writeType sets the type key, unless it already has one of the accepted values for the transport.
func (f *Format) writeType(n draft, e Entry) {
	var r valueReader
	present := r.string(tree.Value(n.Node, keyType))
	transport, known := f.transport(e, present)
	isNew := n.Get(f.commandKey()) == nil && n.Get(f.urlKey()) == nil
	if isNew || r.malformed || !known || transport != e.Transport {
		n.setUnlessEmpty(tree.NewString(keyType, f.typeNamesFor(e)[0]))
	}
}

func (f *Format) writeCommand(n draft, e Entry) {
	switch {
	case e.Command == "":
		n.remove(f.commandKey(), keyArgs, f.envKey(), f.PassEnv)
		return
	case f.CommandHasArgs:
		n.set(newList(f.commandKey(), slices.Concat([]string{e.Command}, e.Args)))
	case f.NeedsArgs:
		n.set(tree.NewString(f.commandKey(), e.Command))
		n.set(newList(keyArgs, e.Args))
	default:
		n.set(tree.NewString(f.commandKey(), e.Command))
		n.setUnlessEmpty(newList(keyArgs, e.Args))
	}
	n.setUnlessEmpty(newMap(f.envKey(), e.Env))
	if f.PassEnv != "" {
		n.setUnlessEmpty(newList(f.PassEnv, e.PassEnv))
	}
}

func (f *Format) writeHeaders(n draft, e Entry) {
	holder := n
	if f.HeadersIn != "" {
		holder = draftOf(f.HeadersIn, n.Get(f.HeadersIn))
	}
	if e.URL == "" {
		holder.remove(f.headersKey())
	} else {
		holder.setUnlessEmpty(newMap(f.headersKey(), e.Headers))
	}
	if f.HeadersIn != "" {
		n.setUnlessEmpty(holder.Node)
	}
}

func sameOrigin(a, b string) bool {
	first, errFirst := url.Parse(a)
	second, errSecond := url.Parse(b)
	return errFirst == nil && errSecond == nil && first.Scheme == second.Scheme && first.Host == second.Host
}

func newList(key string, texts []string) *tree.Node {
	list := &tree.Node{Kind: tree.List, Key: key}
	for _, text := range texts {
		list.Children = append(list.Children, tree.NewString("", text))
	}
	return list
}

func newMap(key string, texts map[string]string) *tree.Node {
	n := tree.NewMap(key)
	for _, name := range sorted.Keys(texts) {
		n.Children = append(n.Children, tree.NewString(name, texts[name]))
	}
	return n
}

// draft is a copy of a map node that may be modified.
type draft struct{ *tree.Node }

func draftOf(key string, old *tree.Node) draft {
	if old == nil || old.Kind != tree.Map {
		return draft{tree.NewMap(key)}
	}
	return draft{tree.NewMap(key, slices.Clone(old.Children)...)}
}

func (d draft) set(member *tree.Node) {
	if i := slices.Index(d.Children, d.Get(member.Key)); i >= 0 {
		d.Children[i] = member
	} else {
		d.Children = append(d.Children, member)
	}
}

// setUnlessEmpty sets a member that has content. If the member is empty, it removes the key, unless the key is
// already present and empty.
func (d draft) setUnlessEmpty(member *tree.Node) {
	if member.Text != "" || len(member.Children) > 0 {
		d.set(member)
	} else if !tree.Equal(d.Get(member.Key), member) {
		d.remove(member.Key)
	}
}

// remove deletes the given keys. It ignores "", which stands for a key that the format lacks.
func (d draft) remove(keys ...string) {
	d.Children = slices.DeleteFunc(d.Children, func(member *tree.Node) bool {
		return member.Key != "" && slices.Contains(keys, member.Key)
	})
}
