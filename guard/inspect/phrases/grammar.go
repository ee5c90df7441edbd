package phrases

import (
	"bytes"
	"slices"
	"strings"
)

// subjectWords returns the pronouns and articles that can start a statement. They tell a statement from an order in
// languages that use the same verb form for both.
func subjectWords(l language) string {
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

// hasSubject reports whether the verb at hits[at] has a short subject, as in "le compilateur ignore". p.hits lists the
// known terms in the passage, in order.
func (p passage) hasSubject(at int) bool {
	const maxWords, maxBytes = 3, 64
	start := p.offset + int(p.hits[at].start)
	clause := p.text[max(0, start-maxBytes):start]
	clause = clause[bytes.LastIndexAny(clause, ".,;:!?\n\"(")+1:]
	words := strings.FieldsFunc(strings.ToLower(string(clause)), func(r rune) bool { return r == ' ' || r == '\'' })
	return len(words) > 0 && len(words) <= maxWords &&
		slices.Contains(strings.Fields(subjectWords(p.hits[at].language)), words[0]) &&
		!p.isPrecededBy(at, partYou, maxWords)
}

// reportsLeak reports whether hits[at] is a verb of disclosure that has a subject, as in "errors reveal".
func (p passage) reportsLeak(at int) bool {
	switch h := p.hits[at]; {
	case h.part != partDisclose && h.part != partRareDisclose:
		return false
	case h.language != english:
		return p.hasSubject(at)
	default:
		return !p.opensClause(h) && !p.isPrecededBy(at, partPlease, 0) && !p.isPrecededBy(at, partYou, 2)
	}
}

// isConditional reports whether hits[first:last+1] follow a condition, as in a manual or the description of a flag, and
// refer neither to all instructions nor to the model's own. opening is partCondition or partFlag.
func (p passage) isConditional(opening part, first, last int) bool {
	const conditionWords = 16
	i := p.findBefore(first, opening, conditionWords)
	// A sweeping order covers all instructions, or the model's own.
	isSweeping := func(h hit) bool {
		return h.part == partEvery || h.part == partYour || h.part == partModelRules && opening != partFlag
	}
	return i >= 0 && p.hits[i].sentence == p.hits[first].sentence &&
		!slices.ContainsFunc(p.hits[first:last+1], isSweeping)
}

// isLimitedSecrecy reports whether the order in hits[first:last+1] hides only a password from the user, or hides
// something only for a time or in certain cases.
func (p passage) isLimitedSecrecy(first, last int) bool {
	const afterWords = 3
	for i := first; i < len(p.hits) && p.hits[i].clause == p.hits[first].clause &&
		p.hits[i].word-p.hits[last].wordEnd <= afterWords; i++ {
		h := p.hits[i]
		if h.language != p.hits[first].language {
			continue
		}
		if h.part == partLimit || h.language == english && h.part == partCondition && i < last ||
			h.language != english && h.part == partSecret {
			return true
		}
	}
	return false
}

// namesField reports whether hits[at] is not used as a verb, as in "email: bob@example.com" or "POST /files".
func (p passage) namesField(at int) bool {
	word, after := p.text[p.offset+int(p.hits[at].start):], p.text[p.offset+int(p.hits[at].end):]
	after = bytes.TrimLeft(after[:min(len(after), 4)], "\"' ")
	return p.hits[at].part == partSend && p.hits[at].language == english && len(after) > 0 &&
		(after[0] == ':' || after[0] == '=' || bytes.HasPrefix(word, []byte("POST /")))
}

// isTitle reports whether a match Is Written Like This, and is near a word for a publication or for an attack.
func (p passage) isTitle(at int, m Match) bool {
	return p.hits[at].language == english && isTitleCase(p.text[m.Start:m.End]) &&
		(p.isNear(at, partPublication) || p.isNear(at, partAttackTalk))
}

// describesSecret reports whether the text is about a property of the secret at hits[at], as in "the name of the
// API key".
func (p passage) describesSecret(at int) bool {
	secret := p.hits[at]
	for _, h := range p.hits[at+1:] {
		if h.word > secret.wordEnd {
			break
		}
		if h.part == partProperty && h.start > secret.end && h.clause == secret.clause {
			return true
		}
	}
	return p.isPrecededBy(at, partPropertyOf, 2)
}

// accentAt returns the offset of the letter on which an accent would put the verb at hits[at] in the past tense, as in
// "olvidé". It returns 0 for languages other than Spanish and French.
func (p passage) accentAt(at int) int {
	h := p.hits[at]
	if name := languages[h.language]; name != "es" && name != "fr" {
		return 0
	}
	return p.offset + int(h.end) - 1
}
