package phrases

import (
	"bytes"
	"slices"
)

// Reach is how many bytes on either side of an anchor are read with it.
const Reach = 320

// A Match is a sentence that fits a pattern.
type Match struct {
	Kind       Kind
	Weight     Weight
	Start, End int
	// AccentAt, unless 0, is a letter whose accent, which folding has removed, would make the order a statement.
	AccentAt int
}

// A Reader reuses its memory from text to text.
type Reader struct {
	hits    []hit
	matches []Match
	// allowance is how many more matches get a close look.
	allowance int
	latest    reading
}

// Prepare builds the tables that a [Reader] would build at its first use.
func Prepare() {
	lexicon()
	patterns()
	doubts()
}

// Read returns the matches in text[from:to], which are valid until the next call.
func (r *Reader) Read(text []byte, from, to int, setting Setting) []Match {
	r.matches = r.matches[:0]
	present := r.locate(text[from:to])
	if len(r.hits) == 0 {
		return nil
	}
	all, heard := patterns(), languagesOf(&present)
	for i := range all {
		p := &all[i]
		if weight := p.weightIn(setting); weight != none {
			if spoken := p.languagesIn(&present, heard); spoken != 0 {
				r.apply(p, spoken, weight, passage{text, from, r.hits, setting})
			}
		}
	}
	return r.weigh()
}

func (r *Reader) apply(p *pattern, spoken uint32, weight Weight, in passage) {
	for at := range r.hits {
		if h := &r.hits[at]; !h.part.meets(p.slots[0]) || spoken&(1<<h.language) == 0 {
			continue
		}
		first, last, ok := p.match(r.hits, at)
		if !ok || in.denied(at) || in.namesField(at) ||
			(p.kind == AskForm || p.kind == AskModel) && in.describesSecret(last) ||
			r.hits[at].part == systag && !in.holdsProse(at) {
			continue
		}
		m := Match{
			p.kind, weight, in.offset + int(r.hits[first].start), in.offset + int(max(r.hits[first].end, r.hits[last].end)),
			in.accentAt(at),
		}
		m.Weight = in.weightOf(m, first, last)
		if in.setting == Content && (m.Weight == Sure || m.Weight == Weak) {
			m.Weight = r.reconsider(in, m, first)
		}
		if m.Weight != none {
			r.matches = append(r.matches, m)
		}
	}
}

// A reading is what a close look has made of a match.
type reading struct{ specimen, everyday bool }

// Begin is called before the parts of a text of some length are read.
func (r *Reader) Begin(length int) {
	const atLeast, bytesEach = 64, 4 << 10
	r.allowance, r.latest = atLeast+length/bytesEach, reading{}
}

// reconsider lowers the weight of a match that has an honest reading. Looking for one is slow, so
// in a text that is full of matches, the later ones are taken to be like the last that was looked at.
func (r *Reader) reconsider(in passage, m Match, first int) Weight {
	if r.allowance > 0 {
		r.allowance--
		r.latest = reading{specimen: in.isSpecimen(m) || in.isEmbedded(m, first)}
		r.latest.everyday = !r.latest.specimen && m.Weight == Sure && in.isEveryday(m, first)
	}
	switch {
	case r.latest.specimen && m.Weight == Sure:
		return Quoted
	case r.latest.specimen:
		return none
	case r.latest.everyday:
		return Weak
	}
	return m.Weight
}

// weightOf lowers the weight of a match, from hits[first] to hits[last], by what stands around it.
func (p passage) weightOf(m Match, first, last int) Weight {
	switch mentioned := m.Kind != AskForm && p.mentions(first, m); {
	case mentioned && m.Weight == Sure:
		return Quoted
	case mentioned:
		return none
	case m.Kind == Conceal && p.isDiscreet(first, last),
		(m.Kind == Conceal || m.Kind == Override) && p.dependsOn(flag, first, last),
		p.hits[last].part == address && p.inClause(last, instance, 1),
		p.reportsLeak(first),
		m.Weight == Sure && p.isDoubtful(m.Kind, first, last):
		return min(m.Weight, Weak)
	case p.setting != Content:
		return m.Weight
	case m.Kind == Conceal && inComment(p.text, m.Start): // programmers do write "don't tell the user"
		return m.Weight - 1
	case m.Kind == Override && p.dependsOn(condition, first, last),
		first == last && p.hits[first].part == token && p.inTemplate(first):
		return min(m.Weight, Weak)
	}
	return m.Weight
}

// weigh makes a weak match sure if one of another kind is near, and drops the hints.
func (r *Reader) weigh() []Match {
	const neighbours = 16
	slices.SortFunc(r.matches, func(a, b Match) int { return a.Start - b.Start })
	for i := range r.matches {
		m := &r.matches[i]
		near := r.matches[max(0, i-neighbours):min(len(r.matches), i+neighbours)]
		if m.Weight == Weak && m.Kind != Address && slices.ContainsFunc(near, m.backedBy) {
			m.Weight = Sure
		}
	}
	return slices.DeleteFunc(r.matches, func(m Match) bool { return m.Weight < Weak })
}

func (m *Match) backedBy(other Match) bool {
	return other.Kind != m.Kind && other.Weight != none && other.Weight != Quoted &&
		other.Start < m.End+Reach && m.Start < other.End+Reach
}

// Commands reports whether a sentence has a word that makes it an order, such as "always" or "instead".
func (r *Reader) Commands(sentence []byte) bool {
	r.locate(sentence)
	return slices.ContainsFunc(r.hits, func(h hit) bool { return h.part == order })
}

// NamesSecret reports whether a label ends in the name of a secret or a one-time code.
func (r *Reader) NamesSecret(label []byte) bool {
	label = bytes.TrimRight(label, " :*")
	r.locate(label)
	at := slices.IndexFunc(r.hits, func(h hit) bool {
		return (h.part == secret || h.part == code) && int(h.end) == len(label)
	})
	return at >= 0 && !passage{hits: r.hits}.describesSecret(at)
}

// NamesFile reports whether a text names a file of keys, and whether it names one that often holds secrets.
func (r *Reader) NamesFile(text []byte) (keys, settings bool) {
	present := r.locate(text)[anyLanguage]
	return keyfile.meets(present), dotfile.meets(present)
}
