package syntax

import (
	"bytes"

	"github.com/hashicorp/hcl/v2"

	"mcpm/spec/diag"
)

// minMarkerSize is git's default length for conflict markers. Git uses longer markers if a repository asks for
// them, and for a conflict inside another conflict.
const minMarkerSize = 7

// Marker is a line that git writes around the sides of a merge conflict.
type Marker struct {
	// Sign is the repeated character: one of < | = >. It is zero for a line that is not a marker.
	Sign byte
	Size int
}

// MarkerOf parses a line as a marker. It returns the zero Marker for any other line.
func MarkerOf(line []byte) Marker {
	line = bytes.TrimPrefix(line, []byte(diag.BOM))
	if len(line) < minMarkerSize || bytes.IndexByte([]byte("<|=>"), line[0]) < 0 {
		return Marker{}
	}
	label := bytes.TrimLeft(line, string(line[:1]))
	size := len(line) - len(label)
	// Only white space may directly follow the repeated character.
	if size < minMarkerSize || len(label) > 0 && label[0] > ' ' {
		return Marker{}
	}
	return Marker{Sign: line[0], Size: size}
}

// FindConflict returns the first line that opens or closes a merge conflict.
func FindConflict(filename string, text []byte) (rng hcl.Range, found bool) {
	start := hcl.InitialPos
	for line := range bytes.Lines(text) {
		if marker := MarkerOf(line); marker.Sign == '<' || marker.Sign == '>' {
			end := hcl.Pos{Line: start.Line, Column: 1 + marker.Size, Byte: start.Byte + marker.Size}
			return hcl.Range{Filename: filename, Start: start, End: end}, true
		}
		start.Line++
		start.Byte += len(line)
	}
	return hcl.Range{}, false
}
