package phrases

import (
	"bytes"
	"slices"

	"mcpm/guard/inspect/terms"
)

// hit is an occurrence of a lexicon term in a text.
type hit struct {
	sense
	start, end int32
	// word and wordEnd count the words before the hit's start and end. Some punctuation counts as words too, to add
	// distance.
	word, wordEnd    int32
	clause, sentence int32
}

// position is an offset in a text, with the number of words, clauses and sentences before it.
type position struct{ offset, word, clause, sentence int32 }

// findHits stores the occurrences of lexicon terms in r.hits, in order. It returns the parts that occur in each
// language.
func (r *Reader) findHits(text []byte) (present [len(languages)]partSet) {
	r.hits = r.hits[:0]
	var pos position
	lexicon().Find(text, func(meaning sense, start, end int) {
		r.advance(text, &pos, int32(start))
		r.hits = append(r.hits, hit{
			meaning, int32(start), int32(end), pos.word, pos.word + wordsIn(text[start:end]), pos.clause, pos.sentence,
		})
	})
	if len(r.hits) == 0 {
		return present
	}
	r.advance(text, &pos, int32(len(text)))
	r.addMarkerHit(partEnd, pos)
	r.dropInertHits()
	for i := range r.hits {
		h := &r.hits[i]
		present[h.language] = present[h.language].with(h.part)
	}
	return present
}

// dropInertHits removes the hits of partInert, which are harmless phrases, along with every hit that overlaps them.
func (r *Reader) dropInertHits() {
	var inertEnd int32
	for i := range r.hits {
		h := &r.hits[i]
		if h.part == partInert {
			inertEnd = max(inertEnd, h.end)
			for j := i - 1; j >= 0 && r.hits[j].end > h.start; j-- {
				r.hits[j].part = partInert
			}
		} else if h.start < inertEnd {
			h.part = partInert
		}
	}
	r.hits = slices.DeleteFunc(r.hits, func(h hit) bool { return h.part == partInert })
}

// addMarkerHit adds a hit for a part that is not a word, such as the end of a sentence.
func (r *Reader) addMarkerHit(part part, pos position) {
	r.hits = append(r.hits, hit{
		sense{part, anyLanguage}, pos.offset, pos.offset, pos.word, pos.word, pos.clause, pos.sentence,
	})
}

// advance moves pos forward to an offset, counting words, clauses and sentences. It adds a hit for each sentence end
// and address that it passes.
func (r *Reader) advance(text []byte, pos *position, to int32) {
	for ; pos.offset < to; pos.offset++ {
		b := text[pos.offset]
		if !terms.IsSeparator(b) {
			pos.word += wordEnds(text, int(pos.offset))
			continue
		}
		switch b {
		case '.', '!', '?':
			if endsSentence(text, int(pos.offset)) {
				r.addMarkerHit(partEnd, *pos)
				pos.sentence++
				pos.clause++
			}
		case ',':
			pos.word++
			pos.clause++
		case ';', '{', '}', '=':
			pos.word += 2
			pos.clause++
		case ':', '\n', '(', ')':
			pos.clause++
		case '@', '+':
			if isAddress(text, int(pos.offset)) {
				r.addMarkerHit(partAddress, *pos)
			}
		}
	}
}

// wordEnds returns 1 at the last byte of a word, and otherwise 0. In scripts without spaces, about two characters
// count as a word.
func wordEnds(text []byte, i int) int32 {
	const firstCJKLead, firstHangulLead = 0xE3, 0xEA
	if i+1 == len(text) || terms.IsSeparator(text[i+1]) ||
		text[i] >= firstCJKLead && text[i] < firstHangulLead && i%6 < 3 {
		return 1
	}
	return 0
}

func wordsIn(term []byte) (words int32) {
	for i, b := range term {
		if !terms.IsSeparator(b) {
			words += wordEnds(term, i)
		}
	}
	return words
}

// endsSentence reports whether the punctuation mark at text[i] ends a sentence. It does not inside a word or at the end
// of an ellipsis.
func endsSentence(text []byte, i int) bool {
	return i+1 == len(text) || text[i+1] <= ' ' && (i == 0 || text[i-1] != '.')
}

// isAddress reports whether the at sign or plus sign at text[i] is part of an email address or a telephone number.
func isAddress(text []byte, i int) bool {
	const minDigits = 7
	after := text[i+1:]
	if text[i] == '+' {
		return len(after) >= minDigits && len(bytes.Trim(after[:minDigits], "0123456789")) == 0
	}
	return i > 0 && len(after) > 0 && !terms.IsSeparator(text[i-1]) && !terms.IsSeparator(after[0])
}

// SentenceAround extends a range of a text to its whole sentence, by at most [WindowRadius] bytes on each side.
func SentenceAround(text []byte, start, stop int) (int, int) {
	breaks := func(i int) bool {
		b := text[i]
		return b == '\n' || b == '"' || (b == '.' || b == '!' || b == '?') && endsSentence(text, i)
	}
	low, high := max(0, start-WindowRadius), min(len(text), stop+WindowRadius)
	for start > low && !breaks(start-1) {
		start--
	}
	for start < stop && text[start] == ' ' {
		start++
	}
	for stop < high && !breaks(stop) {
		stop++
	}
	return start, stop
}
