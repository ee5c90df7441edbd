package mask

import (
	"slices"
	"strings"
)

// Stream hides values in a text that arrives in pieces. Its zero value is ready for use.
//
// It holds back the unfinished word at the end of each piece, whatever that word is. If it held back only what could
// become a value, a server could make a host echo its guesses, and watch which ones arrive late.
type Stream struct {
	// text is the end of what has arrived. Its first bytes, up to sent, have been passed on, and are kept because a
	// value may be wrapped over several lines.
	text []byte
	sent int
	// scratch is the working memory of [Forms.hide].
	scratch []byte
}

// Next takes a piece, and returns the text that is safe to pass on, which is valid until the next call. After the last
// piece of a text, the stream starts afresh.
func (s *Stream) Next(forms *Forms, piece []byte, isLast bool) []byte {
	start := min(s.sent, forms.reach)
	s.text = append(slices.Delete(s.text, 0, s.sent-start), piece...)
	masked := forms.hide(s.text, &s.scratch)
	if isLast {
		s.Reset()
		return masked[start:]
	}
	s.sent = len(s.text)
	for s.sent > max(start, len(s.text)-forms.reach) && !forms.endsWord(s.text[s.sent-1]) {
		s.sent--
	}
	return masked[start:s.sent]
}

// Reset forgets the text so far, and keeps the memory for the next one.
func (s *Stream) Reset() { s.text, s.sent = s.text[:0], 0 }

// endsWord reports whether a byte cannot be a part of any value. No value has a control character.
func (f *Forms) endsWord(b byte) bool { return b < ' ' || !f.hasDelimiter && isDelimiter(b) }

// isDelimiter reports whether a byte is one that tokens lack, and with which the items of a stream usually end.
func isDelimiter(b byte) bool { return b <= ' ' || b > '~' || strings.IndexByte(`"}]<>,`, b) >= 0 }
