package tree

import (
	"cmp"
	"strings"
)

// Value returns the member of n with the given key. It returns nil if the member is absent or null, or if key is empty.
func Value(n *Node, key string) *Node {
	if member := n.Get(key); key != "" && member != nil && member.Kind != Null {
		return member
	}
	return nil
}

// TextOf returns the text of a member of n, or "" if [Value] finds no such member.
func TextOf(n *Node, key string) string {
	if member := Value(n, key); member != nil {
		return member.Text
	}
	return ""
}

// IsEmpty reports whether n is absent, null, false, or an empty string or container.
func IsEmpty(n *Node) bool {
	return n == nil || n.Kind == Null || len(n.Children) == 0 && (n.Text == "" || strings.EqualFold(n.Text, "false"))
}

// ChildrenOf returns the children of n, which may be nil.
func ChildrenOf(n *Node) []*Node { return cmp.Or(n, &Node{}).Children }

// MembersOf returns the children of the member of n with the given key.
func MembersOf(n *Node, key string) []*Node {
	return ChildrenOf(Value(n, key))
}
