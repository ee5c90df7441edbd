package yaml

import (
	"iter"
	"strings"
)

const (
	whiteSpace     = " \t\r\n"
	flowIndicators = "[]{},"
)

// tokens yields the start and end of each indicator, quoted scalar and plain word between start and end. It skips
// white space and comments. It does not validate, because the parser has already accepted the text.
func (f *File) tokens(start, end int) iter.Seq2[int, int] {
	text := string(f.text[:end])
	return func(yield func(start, end int) bool) {
		inPlain := false
		for i := start; i < len(text); {
			if strings.IndexByte(whiteSpace, text[i]) >= 0 {
				i++
				continue
			}
			if text[i] == '#' {
				i = f.text.LineEnd(i)
				continue
			}
			var length int
			length, inPlain = wordLength(text[i:], inPlain)
			if !yield(i, i+length) {
				return
			}
			i += length
		}
	}
}

// wordLength returns the length of the word that text starts with. inPlain is true if the word continues a plain
// (unquoted) scalar, in which quotes and dashes are ordinary characters. stillPlain is inPlain for the next word.
func wordLength(text string, inPlain bool) (length int, stillPlain bool) {
	switch c := text[0]; {
	case strings.IndexByte(flowIndicators, c) >= 0,
		c == ':' && (!inPlain || endsWord(text[1:])),
		c == '-' && !inPlain && endsWord(text[1:]):
		return 1, false
	case (c == '"' || c == '\'') && !inPlain:
		return quotedLength(text), false
	}
	for length = 1; !endsWord(text[length:]); length++ {
		if text[length] == ':' && endsWord(text[length+1:]) {
			break
		}
	}
	return length, inPlain || !startsAnchorOrTag(text[0])
}

func endsWord(rest string) bool {
	return rest == "" || strings.IndexByte(whiteSpace+flowIndicators, rest[0]) >= 0
}

// startsAnchorOrTag reports whether a word that starts with c is an anchor or a tag.
func startsAnchorOrTag(c byte) bool { return c == '&' || c == '!' }

// quotedLength returns the length of a quoted scalar. A scalar with a doubled single quote is read as two adjacent
// scalars, which gives the same offsets.
func quotedLength(text string) int {
	for i := 1; i < len(text); i++ {
		if text[i] == text[0] {
			return i + 1
		}
		if text[i] == '\\' && text[0] == '"' {
			i++
		}
	}
	return len(text)
}

// lastWordEnd returns the end of the last word from start to end.
func (f *File) lastWordEnd(start, end int) int {
	last := start
	for _, wordEnd := range f.tokens(start, end) {
		last = wordEnd
	}
	return last
}
