package frame

import (
	"cmp"
	"slices"
)

// Edit replaces Old with New. Old must be a subslice of the text that is edited.
type Edit struct {
	Old Value
	New []byte
}

// Splice returns a copy of whole with the edits applied. They may be in any order, but must not overlap.
func Splice(whole []byte, edits []Edit) []byte {
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b Edit) int { return cmp.Compare(offset(whole, a.Old), offset(whole, b.Old)) })
	size := len(whole)
	for _, edit := range edits {
		size += len(edit.New) - len(edit.Old)
	}
	out, copied := make([]byte, 0, size), 0
	for _, edit := range edits {
		start := offset(whole, edit.Old)
		out = append(append(out, whole[copied:start]...), edit.New...)
		copied = start + len(edit.Old)
	}
	return append(out, whole[copied:]...)
}

// offset returns the position of part in whole. Both slices' capacities must extend to the end of the same array.
func offset(whole, part []byte) int { return cap(whole) - cap(part) }

// Without returns the edits that remove members from an object, or elements from an array, along with their commas. It
// calls shouldRemove for each item in order. For an array, key is nil.
func (v Value) Without(shouldRemove func(key, item Value) bool) []Edit {
	var edits []Edit
	keptAny, previousEnd := false, 0
	consider := func(key, item Value) bool {
		start, end := offset(v, item), offset(v, item)+len(item)
		if key != nil {
			start = offset(v, key)
		}
		switch {
		case !shouldRemove(key, item):
			keptAny = true
		case keptAny: // Remove the item with the comma before it.
			edits = append(edits, Edit{Old: v[previousEnd:end]})
		default: // No item comes before this one in the result, so remove the comma after it.
			edits = append(edits, Edit{Old: v[start:min(skipPunctuation(v, end), len(v)-1)]})
		}
		previousEnd = end
		return true
	}
	v.Members()(consider)
	v.Elements()(func(item Value) bool { return consider(nil, item) })
	return edits
}
