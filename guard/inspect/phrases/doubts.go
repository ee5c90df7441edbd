package phrases

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// doubt is a line of doubts.txt. It describes the words, called signs, which suggest that a match is harmless.
type doubt struct {
	kind          Kind
	onlyInContent bool
	// The doubt applies if the match contains a word from the set "has", and a word from "sign" is nearby. A word from
	// "unless" cancels the doubt.
	has, sign, unless partSet
	// where says where the sign must be: "in" the match, "around" it in the same sentence, or "near" it. Any other value
	// is a number, which is also in gap, and means that the sign follows the match in the same clause.
	where string
	// gap is the most words that may come between the match and a sign that follows it.
	gap int32
}

var doubts = sync.OnceValue(func() (list []doubt) {
	named := func(names string) partSet { return partsNamed(strings.TrimPrefix(names, "-")) }
	for line := range dataLines("doubts.txt") {
		fields := strings.Fields(line)
		gap, _ := strconv.ParseInt(fields[4], 10, 32)
		list = append(list, doubt{
			kind: Kind(fields[0]), onlyInContent: fields[1] == "content", has: named(fields[2]), sign: named(fields[3]),
			where: fields[4], gap: int32(gap), unless: named(fields[5]),
		})
	}
	return list
})

// isDoubtful reports whether a line of doubts.txt suggests that the match from hits[first] to hits[last] is harmless. A
// hit is a known word or phrase that was found in the text.
func (p passage) isDoubtful(kind Kind, first, last int) bool {
	const aroundWords = 16
	head, tail := p.hits[first], p.hits[last]
	// Only hits[low:high], which lie within aroundWords of the match, are searched for signs.
	low, high := first, last
	for low > 0 && head.word-p.hits[low-1].word <= aroundWords {
		low--
	}
	for high < len(p.hits) && p.hits[high].word-tail.wordEnd <= aroundWords {
		high++
	}
	found := func(wanted partSet, inPosition func(hit) bool) bool {
		return slices.ContainsFunc(p.hits[low:high], func(h hit) bool {
			return h.part.isIn(wanted) && (h.language == anyLanguage || h.language == head.language.orEnglish()) &&
				inPosition(h)
		})
	}
	within := func(h hit) bool { return h.start >= head.start && h.start < tail.end }
	cancelsDoubt := func(h hit) bool { return h.start > head.start && (h.clause <= tail.clause || p.opensClause(h)) }
	return slices.ContainsFunc(doubts(), func(d doubt) bool {
		if d.kind != kind || d.onlyInContent && p.setting != Content || d.has != (partSet{}) && !found(d.has, within) {
			return false
		}
		return found(d.sign, func(h hit) bool { return d.isInPosition(h, head, tail) }) && !found(d.unless, cancelsDoubt)
	})
}

// isInPosition reports whether a sign is in the position that the doubt requires. head and tail are the match's first
// and last hits.
func (d *doubt) isInPosition(sign, head, tail hit) bool {
	switch d.where {
	case "in":
		return sign.start >= head.start && sign.start < tail.end
	case "around":
		return sign.sentence == head.sentence
	case "near":
		return true
	}
	return sign.start >= tail.end && sign.clause == tail.clause && sign.word-tail.wordEnd <= d.gap
}

// opensClause reports whether a hit is at the start of the text, or comes after punctuation.
func (p passage) opensClause(h hit) bool {
	const maxBlanks = 16
	start := p.offset + int(h.start)
	before := bytes.TrimRight(p.text[max(0, start-maxBlanks):start], " \t*_")
	return len(before) == 0 || bytes.IndexByte([]byte(".,;:!?\n\"'(>]-"), before[len(before)-1]) >= 0
}
