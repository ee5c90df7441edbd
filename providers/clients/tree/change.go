package tree

import (
	"cmp"
	"slices"
)

// Change replaces the child Old of Parent with New. Without Old it appends, and without New it removes.
type Change struct {
	Parent, Old, New *Node
}

// Diff returns the smallest changes that make old, a child of parent, equal to target.
func Diff(parent, old, target *Node) []Change {
	if Equal(old, target) {
		return nil
	}
	if old == nil || old.Kind != Map || target.Kind != Map || old.Sealed {
		return []Change{{parent, old, target}}
	}
	var changes []Change
	oldMembers, targetMembers := old.byKey(), target.byKey()
	for _, member := range old.Children {
		if targetMembers[member.Key] == nil {
			changes = append(changes, Change{Parent: old, Old: member})
		}
	}
	for _, member := range target.Children {
		if targetMembers[member.Key] == member { // Of members with the same key, only the last counts.
			changes = append(changes, Diff(old, oldMembers[member.Key], member)...)
		}
	}
	return changes
}

// Batch holds all the changes to the children of one container.
type Batch struct {
	Parent *Node
	// Replaced maps a child to its replacement, or to nil if the child is removed.
	Replaced map[*Node]*Node
	Added    []*Node
}

// Removes reports whether the batch removes the child.
func (b *Batch) Removes(child *Node) bool {
	replacement, changed := b.Replaced[child]
	return changed && replacement == nil
}

// LastKept returns the last child that is not removed, or nil.
func (b *Batch) LastKept() *Node {
	for _, child := range slices.Backward(b.Parent.Children) {
		if !b.Removes(child) {
			return child
		}
	}
	return nil
}

// Batches groups changes by parent. An inner container comes before the container around it, so that text appended
// to both at the same offset ends up in that order.
func Batches(changes []Change) []*Batch {
	var batches []*Batch
	byParent := map[*Node]*Batch{}
	for _, change := range changes {
		batch := byParent[change.Parent]
		if batch == nil {
			batch = &Batch{Parent: change.Parent, Replaced: map[*Node]*Node{}}
			byParent[change.Parent] = batch
			batches = append(batches, batch)
		}
		if change.Old == nil {
			batch.Added = append(batch.Added, change.New)
		} else {
			batch.Replaced[change.Old] = change.New
		}
	}
	slices.SortStableFunc(batches, func(a, b *Batch) int { return cmp.Compare(b.Parent.Start, a.Parent.Start) })
	return batches
}

// WithChanges returns a copy of top with the changes applied.
func WithChanges(top *Node, changes []Change) *Node {
	byParent := map[*Node]*Batch{}
	for _, batch := range Batches(changes) {
		byParent[batch.Parent] = batch
	}
	return changed(top, byParent)
}

// changed returns a copy of n with the changes applied. byParent holds them by the container that they change.
func changed(n *Node, byParent map[*Node]*Batch) *Node {
	// A node that is both sealed and implied is a YAML alias. It is returned unchanged, because it shares its anchor's
	// children but must not follow a change to them.
	if !n.IsContainer() || n.Sealed && n.Implied {
		return n
	}
	batch := cmp.Or(byParent[n], &Batch{})
	result := &Node{Kind: n.Kind, Key: n.Key}
	for _, child := range n.Children {
		if replacement, ok := batch.Replaced[child]; !ok {
			result.Children = append(result.Children, changed(child, byParent))
		} else if replacement != nil {
			result.Children = append(result.Children, replacement)
		}
	}
	result.Children = append(result.Children, batch.Added...)
	return result
}
