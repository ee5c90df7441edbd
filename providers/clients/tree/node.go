// Package tree holds what the JSONC, TOML and YAML editors share: a model of a file's values, changes to that
// model, and the text edits that apply a change without touching the surrounding bytes.
package tree

import "slices"

// MaxDepth is how deeply the values of a JSON or TOML file may be nested.
const MaxDepth = 256

// Kind is the type of a [Node].
type Kind uint8

// These are the kinds of node.
const (
	Null Kind = iota
	String
	// Literal is a value that is only compared and copied, such as a number. Its Text is its source.
	Literal
	List
	Map
	// Fragment appears only in a [Change]. Its Text is a member's source as [File.Fragment] returned it.
	Fragment
)

// Node is a value, together with its key if it is a member of a map.
type Node struct {
	Key string
	// Text is the decoded value of a string, or the source of a literal or a fragment.
	Text     string
	Children []*Node

	// Start is the offset of the member, key included. ValueStart and End enclose its value.
	Start, ValueStart, End int

	Kind Kind
	// Bracketed marks a container written between brackets, with commas.
	Bracketed bool
	// Sealed marks a container whose children cannot be changed one by one,
	// such as a YAML alias. It can still be replaced as a whole.
	Sealed bool
	// Implied marks a container that has no text of its own, such as the table a in the TOML header [a.b].
	Implied bool
}

// NewString returns a string member.
func NewString(key, text string) *Node { return &Node{Kind: String, Key: key, Text: text} }

// NewMap returns a map member.
func NewMap(key string, members ...*Node) *Node {
	return &Node{Kind: Map, Key: key, Children: members}
}

// IsContainer reports whether n is a list or a map.
func (n *Node) IsContainer() bool { return n != nil && (n.Kind == List || n.Kind == Map) }

// Get returns the last member with the given key, or nil. It is safe to call on nil, and on a node that is not a map.
func (n *Node) Get(key string) *Node {
	if n == nil || n.Kind != Map {
		return nil
	}
	for _, member := range slices.Backward(n.Children) {
		if member.Key == key {
			return member
		}
	}
	return nil
}

// byKey returns a map's members by key. Of members with the same key, it keeps the last.
func (n *Node) byKey() map[string]*Node {
	members := make(map[string]*Node, len(n.Children))
	for _, member := range n.Children {
		members[member.Key] = member
	}
	return members
}

// Equal reports whether a and b mean the same. The order of a map's members
// does not count, and a [Fragment] equals anything.
func Equal(a, b *Node) bool {
	switch {
	case a == nil || b == nil:
		return a == b
	case a == b || a.Kind == Fragment || b.Kind == Fragment:
		return true
	case a.Kind != b.Kind || a.Text != b.Text || len(a.Children) != len(b.Children):
		return false
	case a.Kind == List || slices.EqualFunc(a.Children, b.Children, sameKey):
		return slices.EqualFunc(a.Children, b.Children, Equal)
	}
	membersOfA, membersOfB := a.byKey(), b.byKey()
	for key, member := range membersOfA {
		if !Equal(member, membersOfB[key]) {
			return false
		}
	}
	return len(membersOfA) == len(membersOfB)
}

func sameKey(a, b *Node) bool { return a.Key == b.Key }
