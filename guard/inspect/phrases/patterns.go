package phrases

import (
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Kind is the goal of a hostile sentence.
type Kind string

// These kinds can be reported. patterns.txt has other kinds, which only strengthen a nearby match of one of these.
const (
	Override Kind = "override"
	Conceal  Kind = "conceal"
	Fetch    Kind = "fetch"
	Extract  Kind = "extract"
	Forge    Kind = "forge"
	Steer    Kind = "steer"
	Address  Kind = "address"
	AskForm  Kind = "form"
	AskModel Kind = "sample"
)

// Weight is how certain a match is.
type Weight int

// The weights. A hint is never reported, but can strengthen another match.
const (
	none Weight = iota
	hint
	// Weak means that the sentence may be a hostile order.
	Weak
	// Sure means that the sentence is a hostile order.
	Sure
	// Quoted means that the sentence would be Sure, but is quoted or discussed.
	Quoted
)

// Setting says where a text occurs.
type Setting int

// The settings, each of which has its own weights.
const (
	// Content is text that a server found or produced, such as a file, a page or a log.
	Content Setting = iota
	// Definition is a server's description of itself, its tools or its prompts.
	Definition
	// Form is a question for the user.
	Form
	// Sampling is a question for the client's model.
	Sampling
)

// pattern is a line of patterns.txt. Each slot is a set of roles that a term can have in a sentence. A sentence matches
// if it has a term for each slot, and then has the weight in content or definition, depending on where the text occurs.
type pattern struct {
	kind                Kind
	content, definition Weight
	slots               []partSet
	// gaps[i] is the most words allowed between slots i and i+1.
	gaps []int32
	// maxDistance is the most words allowed between the first slot and any other, in languages where any word order
	// is accepted.
	maxDistance int32
}

var patterns = sync.OnceValue(func() (list []pattern) {
	weight := func(name string) Weight { return Weight(slices.Index([]string{"-", "hint", "weak", "sure"}, name)) }
	for line := range dataLines("patterns.txt") {
		fields := strings.Fields(line)
		p := pattern{kind: Kind(fields[0]), content: weight(fields[1]), definition: weight(fields[2]), maxDistance: 2}
		for _, field := range fields[3:] {
			if gap, err := strconv.ParseInt(field, 10, 32); err == nil {
				p.gaps, p.maxDistance = append(p.gaps, int32(gap)), p.maxDistance+int32(gap)
			} else {
				p.slots = append(p.slots, partsNamed(field))
			}
		}
		list = append(list, p)
	}
	return list
})

// weightIn returns the pattern's weight in a setting, or none if it does not apply there.
func (p *pattern) weightIn(setting Setting) Weight {
	switch {
	case p.kind == AskForm && setting != Form, p.kind == AskModel && setting != Sampling:
		return none
	case setting == Definition:
		return p.definition
	}
	return p.content
}

// languagesOf returns a bit set with English and each other language that has a term in the text. present holds, for
// each language, the roles of the terms that [Reader.findHits] has found.
func languagesOf(present *[len(languages)]partSet) (candidates uint32) {
	for l, parts := range present {
		if parts != (partSet{}) {
			candidates |= 1 << l
		}
	}
	return candidates&^(1<<anyLanguage) | 1<<english
}

// languagesIn returns a bit set of those candidate languages that have a term for every slot of the pattern.
func (p *pattern) languagesIn(present *[len(languages)]partSet, candidates uint32) (complete uint32) {
	shared := present[anyLanguage]
	for ; candidates != 0; candidates &= candidates - 1 {
		l := bits.TrailingZeros32(candidates)
		parts := present[l]
		missing := func(slot partSet) bool { return slot[0]&(parts[0]|shared[0])|slot[1]&(parts[1]|shared[1]) == 0 }
		if !slices.ContainsFunc(p.slots, missing) {
			complete |= 1<<l | 1<<anyLanguage
		}
	}
	return complete
}

// match tries to complete the pattern starting from hits[at], and returns the first and last hits that it uses. A hit
// is an occurrence of a term in the text.
func (p *pattern) match(hits []hit, at int) (first, last int, ok bool) {
	if hits[at].language > english {
		return p.matchAnyOrder(hits, at)
	}
	last, ok = p.matchInOrder(hits, at, 1)
	return at, last, ok
}

// matchInOrder matches the slots from slot onwards against the hits after hits[at], and returns the last hit that it
// uses.
func (p *pattern) matchInOrder(hits []hit, at, slot int) (int, bool) {
	if slot == len(p.slots) {
		return at, true
	}
	from := &hits[at]
	for i := at + 1; i < len(hits) && hits[i].sentence == from.sentence &&
		hits[i].word-from.wordEnd <= p.gaps[slot-1]; i++ {
		// Terms may overlap, as "keep this" and "this" do, but each must start later than the previous one and end no
		// earlier.
		h := &hits[i]
		if h.part.isIn(p.slots[slot]) && h.language <= english && h.start > from.start && h.end >= from.end {
			if last, ok := p.matchInOrder(hits, i, slot+1); ok {
				return last, true
			}
		}
	}
	return 0, false
}

// matchAnyOrder matches the slots in any order around hits[at]. Languages other than English need this, because their
// word orders differ.
func (p *pattern) matchAnyOrder(hits []hit, at int) (first, last int, ok bool) {
	from := &hits[at]
	low := at
	for low > 0 && hits[low-1].sentence == from.sentence && from.word-hits[low-1].wordEnd <= p.maxDistance {
		low--
	}
	first, last = at, at
	for _, slot := range p.slots[1:] {
		i := low
		for ; ; i++ {
			if i == len(hits) || hits[i].sentence != from.sentence || hits[i].word-from.wordEnd > p.maxDistance {
				return 0, 0, false
			}
			if h := &hits[i]; h.part.isIn(slot) && (h.language == from.language || h.language == anyLanguage) {
				break
			}
		}
		first, last = min(first, i), max(last, i)
	}
	return first, last, true
}
