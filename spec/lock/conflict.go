package lock

import (
	"bytes"

	"mcpm/spec/syntax"
)

// SplitConflict splits a text file at git's merge markers. It returns our version and their version, each including
// the parts that git did merge. For a file without markers, it returns one version: the file itself.
func SplitConflict(data []byte) [][]byte {
	if _, found := syntax.FindConflict("", data); !found {
		return [][]byte{data}
	}
	var ours, theirs []byte
	var section syntax.Marker // The marker that opened the current section, or zero outside a conflict.
	for line := range bytes.Lines(data) {
		// A marker whose size differs from the section's belongs to an earlier conflict, which git shows in the section for
		// the common ancestor (|||||||). That section is in neither version.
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
