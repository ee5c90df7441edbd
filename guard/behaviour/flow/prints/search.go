package prints

import (
	"bytes"
	"slices"
)

// maxDepth is how many encodings, one inside the other, are undone.
const maxDepth = 3

// maxScrambled is the size of the largest text that is also read backwards and in ROT13. A model is unlikely to
// scramble a longer text.
const maxScrambled = 4 << 10

// Search calls visit with each fingerprint by which a text, or something that it encodes, could be a quotation. start
// and end count letters, and start never decreases. They continue to count across the several readings of the text.
func (k *Key) Search(source []byte, visit func(p Print, start, end int)) {
	s := search{text: texts.Get().(*text), key: k, visit: visit}
	defer texts.Put(s.text)
	if len(source) <= maxScrambled {
		backwards := bytes.Runes(source)
		slices.Reverse(backwards)
		s.search([]byte(string(backwards)))
		s.search(bytes.Map(rot13, source))
	}
	for depth := 0; len(source) > 0 && depth <= maxDepth; depth++ {
		s.search(source)
		if unescaped := unescape(source); !bytes.Equal(unescaped, source) {
			source = unescaped
			s.search(source)
		}
		source = decodeRuns(source, shortRun)
	}
}

// search is the state of [Key.Search].
type search struct {
	*text
	key   *Key
	visit func(p Print, start, end int)
	// offset is the number of letters in the texts that have been searched.
	offset int
}

// search visits the fingerprints of one reading of the source.
func (s *search) search(source []byte) {
	s.read(source)
	total := s.start(s.count())
	for i, word := range s.words[:s.count()] {
		// A value is one or more whole words. nearby collects the traits of the words within a phrase's length.
		start, end, nearby := int(word.start), s.start(i+1), word.traits
		for _, next := range s.words[i+1:] {
			if int(next.start)-start >= PhraseLength {
				break
			}
			s.try(start, int(next.start)-start)
			nearby |= next.traits
		}
		// A quotation can start inside a word only if that word is long or has a digit.
		lastStart := start
		if end-start > longWord || word.traits&hasDigit != 0 {
			lastStart = end - 1
		}
		for at := start; at <= lastStart; at++ {
			if at+PhraseLength <= total {
				s.try(at, PhraseLength)
			}
			if nearby&hasDigit != 0 && at+partLength <= total {
				s.try(at, partLength)
			}
			// A short number may be glued to a word, as in "id482916".
			if at > start && end-start < PhraseLength && s.letters[at] <= '9' && s.letters[at-1] > '9' {
				s.try(at, end-at)
			}
		}
	}
	s.offset += total + 1
}

// try visits the fingerprint of some letters, unless they are too few to be a value.
func (s *search) try(start, length int) {
	if length >= minValue {
		s.visit(s.key.of(s.letters, start, length), s.offset+start, s.offset+start+length)
	}
}

func rot13(r rune) rune {
	if lower := r | 0x20; lower >= 'a' && lower <= 'z' {
		return r - (lower - 'a') + (lower-'a'+13)%26
	}
	return r
}
