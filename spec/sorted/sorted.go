// Package sorted builds sorted lists of names without duplicates, so that output never depends on the order of a map.
package sorted

import (
	"maps"
	"slices"
)

// Keys returns the keys of all the maps.
func Keys[M ~map[string]V, V any](all ...M) []string {
	var keys []string
	for _, m := range all {
		keys = slices.AppendSeq(keys, maps.Keys(m))
	}
	return Union(keys)
}

// Union returns the elements of all the lists.
func Union(lists ...[]string) []string {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}
