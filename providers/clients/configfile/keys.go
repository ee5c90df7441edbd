package configfile

import (
	"slices"

	"mcpm/providers/clients/tree"
)

// clientMembers returns the members of an entry that mcpm does not own, such as a list of excluded tools.
func (f *Format) clientMembers(entry *tree.Node) []*tree.Node {
	if entry == nil || entry.Kind != tree.Map {
		return nil
	}
	owned := []string{
		keyType, keyName, keyArgs, keyCwd, f.commandKey(), f.envKey(), f.urlKey(), f.headersKey(),
		f.PassEnv, f.OtherURL, f.Nested, f.HeadersIn,
	}
	return slices.DeleteFunc(slices.Clone(entry.Children), func(member *tree.Node) bool {
		return slices.Contains(owned, member.Key)
	})
}

// ClientKeys returns the keys that the user or the client added to an entry.
func (d *Document) ClientKeys(name string) []string {
	defaults := tree.NewMap("", d.format.Defaults...)
	var keys []string
	for _, member := range d.format.clientMembers(d.find(name).node) {
		if !tree.Equal(member, defaults.Get(member.Key)) {
			keys = append(keys, member.Key)
		}
	}
	return keys
}

// withKeysOf copies the keys that mcpm does not own from the named entry in an earlier document. It does not copy the
// keys that hold credentials if the entry's URL now has another scheme or host.
func (d *Document) withKeysOf(earlier *Document, name string) (*Document, error) {
	current := d.find(name)
	if current.node == nil || current.node.Kind != tree.Map {
		return d, nil
	}
	oldNode := earlier.find(name).node
	sameHost := sameOrigin(d.format.Read(oldNode).URL, d.format.Read(current.node).URL)
	next := draftOf(current.node.Key, current.node)
	for _, key := range earlier.ClientKeys(name) {
		if sameHost || !slices.Contains(d.format.hostKeys(), key) {
			next.set(oldNode.Get(key))
		}
	}
	return d.apply(tree.Diff(current.parent, current.node, next.Node))
}
