package clients

import (
	"maps"
	"net/url"
	"slices"

	"mcpm/providers/clients/tree"
	"mcpm/spec/stack"
)

// write returns the node for an entry. It keeps all of old that mcpm does not
// own; old is nil for a new entry.
func (f *Format) write(name string, e Entry, old *tree.Node) *tree.Node {
	n := draftOf(name, old)
	if f.needsName && get(n.Node, keyName) == nil {
		n.set(tree.NewString(keyName, name))
	}
	for _, member := range f.defaults {
		if n.Get(member.Key) == nil {
			n.set(member)
		}
	}
	if !sameOrigin(f.read(old).URL, e.URL) {
		// What signs the user in to one host must not follow the entry to another.
		n.remove(f.hostKeys()...)
	}
	n.remove(keyCwd, f.otherURL)
	if f.nested != f.commandKey() {
		n.remove(f.nested)
	}
	f.writeType(n, e)
	f.writeCommand(n, e)
	n.setUnlessEmpty(tree.NewString(f.urlKey(), e.URL))
	f.writeHeaders(n, e)
	return n.Node
}

// hostKeys are the keys that mean something only for the host of an entry's URL.
func (f *Format) hostKeys() []string {
	// Goose's env_keys also serves a command.
	return slices.DeleteFunc(slices.Concat(f.credentials, signInKeys), func(key string) bool { return key == "env_keys" })
}

func (f *Format) typeNames(e Entry) typeNames {
	switch {
	case e.URL == "":
		return f.stdio
	case e.Transport == stack.TransportSSE:
		return f.sse
	}
	return f.http
}

// writeType leaves a type alone if it is one way to say the right thing.
func (f *Format) writeType(n draft, e Entry) {
	var r reader
	present := r.string(get(n.Node, keyType))
	transport, known := f.transport(e, present)
	isNew := n.Get(f.commandKey()) == nil && n.Get(f.urlKey()) == nil
	if isNew || r.malformed || !known || transport != e.Transport {
		n.setUnlessEmpty(tree.NewString(keyType, f.typeNames(e)[0]))
	}
}

func (f *Format) writeCommand(n draft, e Entry) {
	switch {
	case e.Command == "":
		n.remove(f.commandKey(), keyArgs, f.envKey(), f.passEnv)
		return
	case f.commandHasArgs:
		n.set(newList(f.commandKey(), slices.Concat([]string{e.Command}, e.Args)))
	case f.needsArgs:
		n.set(tree.NewString(f.commandKey(), e.Command))
		n.set(newList(keyArgs, e.Args))
	default:
		n.set(tree.NewString(f.commandKey(), e.Command))
		n.setUnlessEmpty(newList(keyArgs, e.Args))
	}
	n.setUnlessEmpty(newMap(f.envKey(), e.Env))
	if f.passEnv != "" {
		n.setUnlessEmpty(newList(f.passEnv, e.PassEnv))
	}
}

func (f *Format) writeHeaders(n draft, e Entry) {
	holder := n
	if f.headersIn != "" {
		holder = draftOf(f.headersIn, n.Get(f.headersIn))
	}
	if e.URL == "" {
		holder.remove(f.headersKey())
	} else {
		holder.setUnlessEmpty(newMap(f.headersKey(), e.Headers))
	}
	if f.headersIn != "" {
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
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		n.Children = append(n.Children, tree.NewString(name, texts[name]))
	}
	return n
}

// draft is a copy of a map that can be changed.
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

// setUnlessEmpty removes the key of an empty member, unless it is there and empty already.
func (d draft) setUnlessEmpty(member *tree.Node) {
	if member.Text != "" || len(member.Children) > 0 {
		d.set(member)
	} else if !tree.Equal(d.Get(member.Key), member) {
		d.remove(member.Key)
	}
}

// remove drops the given keys, passing over the empty ones that a format lacks.
func (d draft) remove(keys ...string) {
	d.Children = slices.DeleteFunc(d.Children, func(member *tree.Node) bool {
		return member.Key != "" && slices.Contains(keys, member.Key)
	})
}
