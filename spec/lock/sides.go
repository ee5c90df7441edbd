package lock

import (
	"bytes"

	"mcpm/spec/syntax"
)

// Sides takes a text file apart at git's merge markers. It returns the file
// alone if it has none, and otherwise our version and theirs, each with
// whatever git did merge.
func Sides(data []byte) [][]byte {
	if _, found := syntax.FindConflict("", data); !found {
		return [][]byte{data}
	}
	var ours, theirs []byte
	var section syntax.Marker // the one that opened the current section; zero outside a conflict
	for line := range bytes.Lines(data) {
		// Markers of another size belong to a conflict within the common ancestor.
		switch marker := syntax.MarkerOf(line); {
		case section.Sign == 0 && marker.Sign == '<':
			section = marker
		case marker.Sign == '>' && (section.Sign == 0 || marker.Size == section.Size):
			section = syntax.Marker{}
		case section.Sign != 0 && marker.Size == section.Size:
			section = marker
		case section.Sign == 0:
			ours, theirs = append(ours, line...), append(theirs, line...)
		case section.Sign == '<':
			ours = append(ours, line...)
		case section.Sign == '=':
			theirs = append(theirs, line...)
		}
	}
	return [][]byte{ours, theirs}
}
