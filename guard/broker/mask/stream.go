package mask

import (
	"bytes"
	"slices"
	"strings"
)

// Stream hides values in a text that arrives in pieces. Its zero value is ready for use.
//
// It must hold back the end of a piece if a value may continue in the next one. If it did so only while that end
// matches the value, a server could learn the value letter by letter, by having guesses echoed and watching which ones
// are late. So the decision depends only on a value's length and first few bytes.
type Stream struct {
	// original and masked hold the end of the text so far. sent counts their bytes that have been passed on.
	original, masked []byte
	sent             int
}

// Next takes a piece, and returns the text that is safe to pass on, which is valid until the next call. After the last
// piece of a text, the stream starts afresh.
func (s *Stream) Next(forms *Forms, piece []byte, isLast bool) []byte {
	// The start of an anchor is passed on, but kept, since the value is still to be found once it is complete.
	const kept = maxAnchor - 1
	done := max(s.sent-kept, 0)
	s.original = append(slices.Delete(s.original, 0, done), piece...)
	s.masked = append(slices.Delete(s.masked, 0, done), piece...)
	start := s.sent - done
	forms.apply(s.masked, s.original)
	if isLast {
		rest := s.masked[start:]
		s.original, s.masked, s.sent = s.original[:0], s.masked[:0], 0
		return rest
	}
	s.sent = max(forms.unfinishedAt(s.original), start)
	return s.masked[start:s.sent]
}

// unfinishedAt returns the first place at which a value may have started without ending, or else the text's length.
func (f *Forms) unfinishedAt(text []byte) int {
	first := len(text)
	for _, form := range f.all {
		from := len(text)
		for from > 0 && len(text)-from < len(form.text)-1 && (form.hasDelimiter || !isDelimiter(text[from-1])) {
			from--
		}
		if found := bytes.Index(text[from:], form.text[:form.anchor]); found >= 0 {
			first = min(first, from+found)
		}
	}
	return first
}

// isDelimiter reports whether a byte is of the kind that ends a line or an item of a stream.
func isDelimiter(b byte) bool { return b <= ' ' || strings.IndexByte(`"}]>,`, b) >= 0 }
