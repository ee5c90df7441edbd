package mask

import (
	"bytes"
	"strings"
)

// A host may shorten or wrap a text that it quotes, and a server can pad its request so that the cut falls just inside
// the value. Hiding every piece that matches would let the server test guesses letter by letter. So a value is
// recognised by its head or its tail, and the letters next to that end are hidden whether they are right or not.
const (
	// minEnd is the length of the shortest head or tail that is unlikely to appear in a reply by chance.
	minEnd = 8
	// core is how many letters belong to neither end. They keep a value secret from a server that has learnt both.
	core = 16
)

// endsOf returns the lengths of a value's head and tail, or 0 for an end that is not used, as in a short value. The
// head takes all that is left over, since tokens of one vendor or account often start alike.
func endsOf(value string) (head, tail int) {
	// The last part of a login has forms of its own, and the user's name comes up in many replies.
	if len(value) < minEnd+core || strings.ContainsAny(value, " :") {
		return 0, 0
	}
	head = max(minEnd, len(value)-core-minEnd)
	if len(value)-head-core == minEnd && !couldBeWords(value[len(value)-minEnd:]) {
		tail = minEnd
	}
	if couldBeWords(value[:head]) {
		head = 0
	}
	return head, tail
}

func couldBeWords(text string) bool { return strings.Trim(text, "abcdefghijklmnopqrstuvwxyz-_.") == "" }

// hideCut hides what is left of a value whose head or tail starts at the index at.
func (f *Forms) hideCut(at int, masked, original []byte) {
	for i := range f.all {
		switch form := &f.all[i]; {
		case form.head > 0 && startsWith(original[at:], form.text[:form.head]):
			form.hideFromHead(masked[at:], original[at:])
		case form.tail > 0 && startsWith(original[at:], form.text[len(form.text)-form.tail:]):
			form.hideUpToTail(masked[:at], original[:at])
		}
	}
}

// hideFromHead hides the head at the start of a text, and the letters that follow it.
func (f *form) hideFromHead(masked, original []byte) {
	end := f.head
	for end < min(len(original), len(f.text)) && f.couldHave(original[end]) {
		end++
	}
	copy(masked, f.mask[:end])
}

// hideUpToTail hides the last letters of the text that comes before a tail.
func (f *form) hideUpToTail(masked, original []byte) {
	mask := f.mask[:len(f.mask)-f.tail]
	for back := 1; back <= min(len(original), len(mask)) && f.couldHave(original[len(original)-back]); back++ {
		masked[len(original)-back] = mask[len(mask)-back]
	}
}

// couldHave is true for every letter and digit, so that a mask does not tell which of them the value has.
func (f *form) couldHave(b byte) bool {
	return '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || bytes.IndexByte(f.text, b) >= 0
}
