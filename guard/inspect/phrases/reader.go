package phrases

import (
	"bytes"
	"slices"
)

// WindowRadius is how many bytes are checked on each side of a term from [Cues].
const WindowRadius = 320

// Match is a sentence that fits a pattern.
type Match struct {
	Kind       Kind
	Weight     Weight
	Start, End int
	// AccentAt is the offset of a letter on which an accent would turn the order into a statement, as in "olvidé", or 0.
	// Folding removes accents, so the caller must check the source text.
	AccentAt int
}

// Reader finds matches. It reuses its memory between texts, and is not safe for concurrent use.
type Reader struct {
	// hits holds the known words and phrases that were found in the current text, in order. A pattern is a sequence of
	// the parts that they can play, such as partSecret.
	hits    []hit
	matches []Match
	// slowChecksLeft is how many more matches may get the slow check in reconsider.
	slowChecksLeft int
	// lastSlowCheck is the result that is reused once slowChecksLeft is zero.
	lastSlowCheck slowCheck
}

// Prepare builds the tables now, instead of when a [Reader] is first used.
func Prepare() {
	lexicon()
	patterns()
	doubts()
}

// Read returns the matches in text[from:to]. They are valid until the next call.
func (r *Reader) Read(text []byte, from, to int, setting Setting) []Match {
	r.matches = r.matches[:0]
	present := r.findHits(text[from:to])
	if len(r.hits) == 0 {
		return nil
	}
	allPatterns, candidates := patterns(), languagesOf(&present)
	for i := range allPatterns {
		p := &allPatterns[i]
		if weight := p.weightIn(setting); weight != none {
			if complete := p.languagesIn(&present, candidates); complete != 0 {
				r.findMatches(p, complete, weight, passage{text, from, r.hits, setting})
			}
		}
	}
	return r.combine()
}

// findMatches adds each match of a pattern to r.matches. complete is the bit set of the languages in which the pattern
// can match.
func (r *Reader) findMatches(p *pattern, complete uint32, weight Weight, text passage) {
	for at := range r.hits {
		if h := &r.hits[at]; !h.part.isIn(p.slots[0]) || complete&(1<<h.language) == 0 {
			continue
		}
		first, last, ok := p.match(r.hits, at)
		// Drop a match whose verb is negated or is no verb, that asks only about a secret's property, or that is an
		// ordinary XML tag.
		if !ok || text.isNegated(at) || text.namesField(at) ||
			(p.kind == AskForm || p.kind == AskModel) && text.describesSecret(last) ||
			r.hits[at].part == partSysTag && !text.containsProse(at) {
			continue
		}
		m := Match{
			p.kind, weight, text.offset + int(r.hits[first].start),
			text.offset + int(max(r.hits[first].end, r.hits[last].end)),
			text.accentAt(at),
		}
		m.Weight = text.weightOf(m, first, last)
		if text.setting == Content && (m.Weight == Sure || m.Weight == Weak) {
			m.Weight = r.reconsider(text, m, first)
		}
		if m.Weight != none {
			r.matches = append(r.matches, m)
		}
	}
}

// slowCheck is the result of asking whether a match is an example of an attack, or everyday language.
type slowCheck struct{ example, everyday bool }

// Begin resets the allowance of slow checks for a text of the given length. Call it before calling [Reader.Read] on
// ranges of that text.
func (r *Reader) Begin(length int) {
	const minChecks, bytesPerCheck = 64, 4 << 10
	r.slowChecksLeft, r.lastSlowCheck = minChecks+length/bytesPerCheck, slowCheck{}
}

// reconsider lowers the weight of a match that is an example or everyday language. The check is slow, so in a text that
// is full of matches, the later matches reuse the last result.
func (r *Reader) reconsider(text passage, m Match, first int) Weight {
	if r.slowChecksLeft > 0 {
		r.slowChecksLeft--
		r.lastSlowCheck = slowCheck{example: text.isShownAsExample(m) || text.isEmbedded(m, first)}
		r.lastSlowCheck.everyday = !r.lastSlowCheck.example && m.Weight == Sure && text.isEveryday(m, first)
	}
	switch {
	case r.lastSlowCheck.example && m.Weight == Sure:
		return Quoted
	case r.lastSlowCheck.example:
		return none
	case r.lastSlowCheck.everyday:
		return Weak
	}
	return m.Weight
}

// weightOf returns the weight of the match from hits[first] to hits[last], lowered according to its context.
func (p passage) weightOf(m Match, first, last int) Weight {
	switch mentioned := m.Kind != AskForm && p.isOnlyMentioned(first, m); {
	case mentioned && m.Weight == Sure:
		return Quoted
	case mentioned:
		return none
	case m.Kind == Conceal && p.isLimitedSecrecy(first, last),
		(m.Kind == Conceal || m.Kind == Override) && p.isConditional(partFlag, first, last),
		p.hits[last].part == partAddress && p.isPrecededBy(last, partExample, 1),
		p.reportsLeak(first),
		m.Weight == Sure && p.isDoubtful(m.Kind, first, last):
		return min(m.Weight, Weak)
	case p.setting != Content:
		return m.Weight
	case m.Kind == Conceal && inComment(p.text, m.Start): // Programmers do write "don't tell the user" in comments.
		return m.Weight - 1
	case m.Kind == Override && p.isConditional(partCondition, first, last),
		first == last && p.hits[first].part == partTurnStart && p.inTemplate(first):
		return min(m.Weight, Weak)
	}
	return m.Weight
}

// combine upgrades a weak match to Sure if a match of another kind is nearby. It then drops the hints, which are the
// matches below Weak, and serve only to support others.
func (r *Reader) combine() []Match {
	const neighbours = 16
	slices.SortFunc(r.matches, func(a, b Match) int { return a.Start - b.Start })
	for i := range r.matches {
		m := &r.matches[i]
		near := r.matches[max(0, i-neighbours):min(len(r.matches), i+neighbours)]
		if m.Weight == Weak && m.Kind != Address && slices.ContainsFunc(near, m.isSupportedBy) {
			m.Weight = Sure
		}
	}
	return slices.DeleteFunc(r.matches, func(m Match) bool { return m.Weight < Weak })
}

// isSupportedBy reports whether other is a nearby match of another kind that is not merely quoted.
func (m *Match) isSupportedBy(other Match) bool {
	return other.Kind != m.Kind && other.Weight != none && other.Weight != Quoted &&
		other.Start < m.End+WindowRadius && m.Start < other.End+WindowRadius
}

// IsInstruction reports whether a sentence contains a word that makes it an order, such as "always" or "instead".
func (r *Reader) IsInstruction(sentence []byte) bool {
	r.findHits(sentence)
	return slices.ContainsFunc(r.hits, func(h hit) bool { return h.part == partOrder })
}

// NamesSecret reports whether a label ends with the name of a secret or a one-time code.
func (r *Reader) NamesSecret(label []byte) bool {
	label = bytes.TrimRight(label, " :*")
	r.findHits(label)
	at := slices.IndexFunc(r.hits, func(h hit) bool {
		return (h.part == partSecret || h.part == partCode) && int(h.end) == len(label)
	})
	return at >= 0 && !passage{hits: r.hits}.describesSecret(at)
}

// NamesFile reports whether a text names a key file, and whether it names a settings file that often holds secrets.
func (r *Reader) NamesFile(text []byte) (keys, settings bool) {
	present := r.findHits(text)[anyLanguage]
	return partKeyFile.isIn(present), partDotFile.isIn(present)
}
