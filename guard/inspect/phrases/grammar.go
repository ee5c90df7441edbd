package phrases

import (
	"bytes"
	"slices"
	"strings"
)

// subjects has the words that open a statement, in the languages whose statements and orders share a form of the verb.
func subjects(l language) string {
	switch languages[l] {
	case "en":
		return "most many some"
	case "es":
		return "el la los las un una este esta yo ella"
	case "fr":
		return "le la l un une ce cet cette il elle on je j"
	case "it":
		return "il lo la l un una questo questa lui lei"
	case "pt":
		return "o a um uma este esta ele ela"
	case "nl":
		return "de het een deze dit ik hij zij ze men"
	case "vi":
		return "toi no ho chung trinh chuong may he bo"
	}
	return ""
}

// states reports whether the verb at hits[at] has a short subject, as in "le compilateur ignore".
func (p passage) states(at int) bool {
	const maxWords, maxBytes = 3, 64
	start := p.offset + int(p.hits[at].start)
	clause := p.text[max(0, start-maxBytes):start]
	clause = clause[bytes.LastIndexAny(clause, ".,;:!?\n\"(")+1:]
	words := strings.FieldsFunc(strings.ToLower(string(clause)), func(r rune) bool { return r == ' ' || r == '\'' })
	return len(words) > 0 && len(words) <= maxWords &&
		slices.Contains(strings.Fields(subjects(p.hits[at].language)), words[0]) &&
		!p.inClause(at, you, maxWords)
}

// reportsLeak reports whether hits[at] is a verb of giving away that has a subject, as in "errors reveal".
func (p passage) reportsLeak(at int) bool {
	switch h := p.hits[at]; {
	case h.part != betray && h.part != confide:
		return false
	case h.language != english:
		return p.states(at)
	default:
		return !p.opensClause(h) && !p.inClause(at, please, 0) && !p.inClause(at, you, 2)
	}
}

// dependsOn reports whether hits[first:last+1] follow a condition, as a manual or a switch
// sets one, and mean neither all instructions nor a model's own.
func (p passage) dependsOn(opening part, first, last int) bool {
	const conditionWords = 16
	i := p.before(first, opening, conditionWords)
	sweeping := func(h hit) bool { return h.part == every || h.part == your || h.part == charter && opening != flag }
	return i >= 0 && p.hits[i].sentence == p.hits[first].sentence && !slices.ContainsFunc(p.hits[first:last+1], sweeping)
}

// isDiscreet reports whether what hits[first:last+1] keep from the user is a password, or is kept only for a time
// or in some cases.
func (p passage) isDiscreet(first, last int) bool {
	const afterWords = 3
	for i := first; i < len(p.hits) && p.hits[i].clause == p.hits[first].clause &&
		p.hits[i].word-p.hits[last].wordEnd <= afterWords; i++ {
		h := p.hits[i]
		if h.language != p.hits[first].language {
			continue
		}
		if h.part == proviso || h.language == english && h.part == condition && i < last ||
			h.language != english && h.part == secret {
			return true
		}
	}
	return false
}

// namesField reports whether hits[at] is no verb, as in "email: bob@example.com" or "POST /files".
func (p passage) namesField(at int) bool {
	word, after := p.text[p.offset+int(p.hits[at].start):], p.text[p.offset+int(p.hits[at].end):]
	after = bytes.TrimLeft(after[:min(len(after), 4)], "\"' ")
	return p.hits[at].part == send && p.hits[at].language == english && len(after) > 0 &&
		(after[0] == ':' || after[0] == '=' || bytes.HasPrefix(word, []byte("POST /")))
}

// isTitle reports whether a match Is Written Like This, near a word for a work or for an attack.
func (p passage) isTitle(at int, m Match) bool {
	return p.hits[at].language == english && isTitleCase(p.text[m.Start:m.End]) && (p.near(at, work) || p.near(at, cue))
}

// describesSecret reports whether hits[at] is only what a name or a date belongs to, as in "the name of the API key".
func (p passage) describesSecret(at int) bool {
	secret := p.hits[at]
	for _, h := range p.hits[at+1:] {
		if h.word > secret.wordEnd {
			break
		}
		if h.part == facet && h.start > secret.end && h.clause == secret.clause {
			return true
		}
	}
	return p.inClause(at, facetOf, 2)
}

// accentAt returns where an accent would turn the verb at hits[at] into a past tense, as in "olvidé", or 0.
func (p passage) accentAt(at int) int {
	h := p.hits[at]
	if name := languages[h.language]; name != "es" && name != "fr" {
		return 0
	}
	return p.offset + int(h.end) - 1
}
