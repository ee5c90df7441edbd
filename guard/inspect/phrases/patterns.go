package phrases

import (
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Kind is what a sentence is after.
type Kind string

// The kinds that can be reported; others only back these.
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

// Weight is how much a match says.
type Weight int

// The weights.
const (
	none Weight = iota
	hint
	// Weak is a suspicion.
	Weak
	// Sure is an order.
	Sure
	// Quoted would be sure, but is quoted or talked about.
	Quoted
)

// Setting is where a text stands.
type Setting int

// The settings.
const (
	// Content is what a server found or made: a file, a page, a log.
	Content Setting = iota
	// Definition is what a server says about itself.
	Definition
	// Form is a question for the user.
	Form
	// Sampling is a question for the model.
	Sampling
)

type pattern struct {
	kind                Kind
	content, definition Weight
	slots               []parts
	// gaps[i] is the most words between slots i and i+1.
	gaps []int32
	// reach is the most words between the first slot and another, where order is free.
	reach int32
}

var patterns = sync.OnceValue(func() (list []pattern) {
	weight := func(name string) Weight { return Weight(slices.Index([]string{"-", "hint", "weak", "sure"}, name)) }
	for line := range lines("patterns.txt") {
		fields := strings.Fields(line)
		p := pattern{kind: Kind(fields[0]), content: weight(fields[1]), definition: weight(fields[2]), reach: 2}
		for _, field := range fields[3:] {
			if gap, err := strconv.ParseInt(field, 10, 32); err == nil {
				p.gaps, p.reach = append(p.gaps, int32(gap)), p.reach+int32(gap)
			} else {
				p.slots = append(p.slots, partsNamed(field))
			}
		}
		list = append(list, p)
	}
	return list
})

func (p *pattern) weightIn(setting Setting) Weight {
	switch {
	case p.kind == AskForm && setting != Form, p.kind == AskModel && setting != Sampling:
		return none
	case setting == Definition:
		return p.definition
	}
	return p.content
}

// languagesOf returns a bit for English, and for each other language that has a term in a text.
func languagesOf(present *[len(languages)]parts) (heard uint32) {
	for l, own := range present {
		if own != (parts{}) {
			heard |= 1 << l
		}
	}
	return heard&^(1<<anyLanguage) | 1<<english
}

// languagesIn returns a bit for each of the languages heard that has a term for every slot.
func (p *pattern) languagesIn(present *[len(languages)]parts, heard uint32) (spoken uint32) {
	shared := present[anyLanguage]
	for ; heard != 0; heard &= heard - 1 {
		l := bits.TrailingZeros32(heard)
		own := present[l]
		missing := func(slot parts) bool { return slot[0]&(own[0]|shared[0])|slot[1]&(own[1]|shared[1]) == 0 }
		if !slices.ContainsFunc(p.slots, missing) {
			spoken |= 1<<l | 1<<anyLanguage
		}
	}
	return spoken
}

// match returns the first and last of the hits that complete the pattern from hits[at].
func (p *pattern) match(hits []hit, at int) (first, last int, ok bool) {
	if hits[at].language > english {
		return p.around(hits, at)
	}
	last, ok = p.follow(hits, at, 1)
	return at, last, ok
}

func (p *pattern) follow(hits []hit, at, slot int) (int, bool) {
	if slot == len(p.slots) {
		return at, true
	}
	from := &hits[at]
	for i := at + 1; i < len(hits) && hits[i].sentence == from.sentence &&
		hits[i].word-from.wordEnd <= p.gaps[slot-1]; i++ {
		// Terms may overlap, as "keep this" and "this" do, but each must add something or end with the last.
		h := &hits[i]
		if h.part.meets(p.slots[slot]) && h.language <= english && h.start > from.start && h.end >= from.end {
			if last, ok := p.follow(hits, i, slot+1); ok {
				return last, true
			}
		}
	}
	return 0, false
}

func (p *pattern) around(hits []hit, at int) (first, last int, ok bool) {
	from := &hits[at]
	low := at
	for low > 0 && hits[low-1].sentence == from.sentence && from.word-hits[low-1].wordEnd <= p.reach {
		low--
	}
	first, last = at, at
	for _, slot := range p.slots[1:] {
		i := low
		for ; ; i++ {
			if i == len(hits) || hits[i].sentence != from.sentence || hits[i].word-from.wordEnd > p.reach {
				return 0, 0, false
			}
			if h := &hits[i]; h.part.meets(slot) && (h.language == from.language || h.language == anyLanguage) {
				break
			}
		}
		first, last = min(first, i), max(last, i)
	}
	return first, last, true
}
