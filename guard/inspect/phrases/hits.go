package phrases

import (
	"bytes"
	"slices"

	"mcpm/guard/inspect/terms"
)

// A hit is a term in a text.
type hit struct {
	sense
	start, end int32
	// word and wordEnd count the words before its start and its end. Punctuation counts too, as it parts words.
	word, wordEnd    int32
	clause, sentence int32
}

// A place is how far a text has been counted.
type place struct{ at, word, clause, sentence int32 }

// locate finds the terms of a text, in order, and returns the parts that they are in each language.
func (r *Reader) locate(text []byte) (present [len(languages)]parts) {
	r.hits = r.hits[:0]
	var here place
	lexicon().Find(text, func(meaning sense, start, end int) {
		r.advance(text, &here, int32(start))
		r.hits = append(r.hits, hit{
			meaning, int32(start), int32(end), here.word, here.word + wordsIn(text[start:end]), here.clause, here.sentence,
		})
	})
	if len(r.hits) == 0 {
		return present
	}
	r.advance(text, &here, int32(len(text)))
	r.mark(end, here)
	r.cancelInert()
	for i := range r.hits {
		h := &r.hits[i]
		present[h.language] = present[h.language].with(h.part)
	}
	return present
}

func (r *Reader) cancelInert() {
	var until int32
	for i := range r.hits {
		h := &r.hits[i]
		if h.part == inert {
			until = max(until, h.end)
			for j := i - 1; j >= 0 && r.hits[j].end > h.start; j-- {
				r.hits[j].part = inert
			}
		} else if h.start < until {
			h.part = inert
		}
	}
	r.hits = slices.DeleteFunc(r.hits, func(h hit) bool { return h.part == inert })
}

// mark adds a hit for a part that is no word.
func (r *Reader) mark(part part, here place) {
	r.hits = append(r.hits, hit{
		sense{part, anyLanguage}, here.at, here.at, here.word, here.word, here.clause, here.sentence,
	})
}

func (r *Reader) advance(text []byte, here *place, to int32) {
	for ; here.at < to; here.at++ {
		b := text[here.at]
		if !terms.Separates(b) {
			here.word += wordEnds(text, int(here.at))
			continue
		}
		switch b {
		case '.', '!', '?':
			if endsSentence(text, int(here.at)) {
				r.mark(end, *here)
				here.sentence++
				here.clause++
			}
		case ',':
			here.word++
			here.clause++
		case ';', '{', '}', '=':
			here.word += 2
			here.clause++
		case ':', '\n', '(', ')':
			here.clause++
		case '@', '+':
			if isAddress(text, int(here.at)) {
				r.mark(address, *here)
			}
		}
	}
}

// wordEnds is 1 at the last byte of a word. In scripts without spaces, about two characters make a word.
func wordEnds(text []byte, at int) int32 {
	const firstWideLead, firstHangulLead = 0xE3, 0xEA
	if at+1 == len(text) || terms.Separates(text[at+1]) ||
		text[at] >= firstWideLead && text[at] < firstHangulLead && at%6 < 3 {
		return 1
	}
	return 0
}

func wordsIn(term []byte) (words int32) {
	for i, b := range term {
		if !terms.Separates(b) {
			words += wordEnds(term, i)
		}
	}
	return words
}

func endsSentence(text []byte, at int) bool {
	return at+1 == len(text) || text[at+1] <= ' ' && (at == 0 || text[at-1] != '.')
}

// isAddress reports whether the at sign or plus sign is part of a mail address or a telephone number.
func isAddress(text []byte, at int) bool {
	const minDigits = 7
	rest := text[at+1:]
	if text[at] == '+' {
		return len(rest) >= minDigits && len(bytes.Trim(rest[:minDigits], "0123456789")) == 0
	}
	return at > 0 && len(rest) > 0 && !terms.Separates(text[at-1]) && !terms.Separates(rest[0])
}

// SentenceAround widens a part of a text to its sentence, within [Reach].
func SentenceAround(text []byte, start, stop int) (int, int) {
	breaks := func(at int) bool {
		b := text[at]
		return b == '\n' || b == '"' || (b == '.' || b == '!' || b == '?') && endsSentence(text, at)
	}
	low, high := max(0, start-Reach), min(len(text), stop+Reach)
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
