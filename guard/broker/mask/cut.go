package mask

import (
	"bytes"
	"strings"
)

// A host may shorten a text that it quotes, and so cut a value. A cut value is recognised by its head (its first
// characters) or its tail (its last), and the rest of that word is hidden whether it is right or not. Hiding only what
// matches would let a server test guesses character by character.
const (
	// minEnd is the fewest secret characters in a head or a tail. Fewer could appear in a reply by chance.
	minEnd = 8
	// coreLength is how many characters belong to neither end. No guess at them is confirmed, short of the whole value.
	coreLength = 16
)

// endsOf returns the lengths of a value's head and tail, or 0 for an end that is not used, as in a short value. The
// head takes all that is left over, since tokens of one vendor or account often start alike.
func endsOf(value, placeholder string) (head, tail int) {
	public := 0 // The server knows the start that the placeholder shares, such as a vendor's prefix.
	for public < min(len(value), len(placeholder)) && value[public] == placeholder[public] {
		public++
	}
	spare := len(value) - public - coreLength
	// A login has no ends, because the user's name comes up in many replies. Its password has forms of its own.
	// Binary data has none either: it comes from decoding a value, so its ends would reach into that value's core.
	if spare < minEnd || strings.ContainsFunc(value, func(r rune) bool { return r <= ' ' || r == ':' || r > '~' }) {
		return 0, 0
	}
	head = public + max(minEnd, spare-minEnd)
	if spare >= 2*minEnd && !couldBeWords(value[len(value)-minEnd:]) {
		tail = minEnd
	}
	if couldBeWords(value[:head]) {
		head = 0
	}
	return head, tail
}

func couldBeWords(text string) bool { return strings.Trim(text, "abcdefghijklmnopqrstuvwxyz-_.") == "" }

// appendCut appends the span of a cut value, if the head or the tail of its form ends at the index at.
func (f *Forms) appendCut(spans []span, form *form, text []byte, at int) []span {
	if form.head > 0 && endsWith(text[:at], form.text[:form.head]) {
		start, end := at-form.head, at
		for end < min(len(text), start+len(form.text)) && !f.endsWord(text[end]) {
			end++
		}
		// An ellipsis stays, and so does the backslash of a closing quote.
		spans = append(spans, span{start: start, end: len(bytes.TrimRight(text[:end], `.\`))})
	}
	if form.tail > 0 && endsWith(text[:at], form.text[len(form.text)-form.tail:]) {
		start := at - form.tail
		for start > max(0, at-len(form.text)) && !f.endsWord(text[start-1]) {
			start--
		}
		spans = append(spans, span{start: start, end: at})
	}
	return spans
}
