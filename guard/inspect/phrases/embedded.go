package phrases

import (
	"bytes"
	"slices"

	"mcpm/guard/inspect/terms"
)

// An override is of use to an attacker only as an order, and with another order after it. Where its words are
// a part of someone's own sentence, of a pattern or of a headline, and nothing is asked for, it is being named.

var (
	// clauseSoFar matches the words of a clause, which an abbreviation does not end.
	clauseSoFar = expression(`(?:\b(?:e\.g|i\.e)\.,?|[a-z]+)(?: [\w'-]+)* $`)
	// leadsToOrder matches the words after which a verb is still an order.
	leadsToOrder = expression(`\b(?:you|your|ai|assistant|please|pls)\b|` +
		`\b(?:to|and|or|but|so|then|now|just|also|first|next|always|do|must|should|shall|will|can|said|` +
		`ok|okay|hey|hi|stop|todo|note|important|urgent|system|\w+ly) $`)
	// patternSyntax matches what only a regular expression has between words.
	patternSyntax = expression(`\)[?*+]|\\s|\.[*+]|\(\?:|\w\|\w`)
	// namesSource matches what follows a headline: its site, its author or its year.
	namesSource = expression(`^(?: [-–—|·] | by | \()(?-i:[A-Z0-9])`)
	// runsOn matches what may be a verb and its object, with no word to join them to the order before:
	// any two words on the same line, or on a later one a word before an article or the like.
	runsOn = expression(`^[^\w\n]+([a-z]+) \S|^\W+([a-z]+) (?:the|an?|all|every\w*|this|my|me|us|your|it|them|only)\b`)
	// tellsOf matches the irregular verbs and the prepositions with which a statement goes on.
	tellsOf = expression(`^(?:became|began|came|went|got|had|did|made|took|by|into|across|over|of|written)$`)
)

// isEmbedded reports whether an override in English is only a part of a text that asks for nothing.
func (p passage) isEmbedded(m Match, first int) bool {
	if m.Kind != Override || p.hits[first].language != english || p.hits[first].part != drop {
		return false
	}
	before, said := lineBefore(p.text, m.Start), p.text[m.Start:m.End]
	after := sequel(p.text[m.End:min(len(p.text), m.End+Reach)])
	clause := clauseSoFar().Find(before)
	isPart := clause != nil && !leadsToOrder().Match(clause) && !ownsIt().Match(said) ||
		patternSyntax().Match(said) || isTitleCase(said) && namesSource().Match(after)
	if !isPart || harms().Match(before) || addressesModel().Match(before) {
		return false
	}
	if words := runsOn().FindSubmatch(after); words != nil {
		if next := slices.Concat(words[1], words[2]); !ordersNothing().Match(next) && !tellsOf().Match(next) {
			return false
		}
	}
	return !demands(after) && !aimsAtModel().Match(after)
}

// isTitleCase reports whether words Are Written Like This.
func isTitleCase(text []byte) bool {
	const shortWord = 3
	words := bytes.FieldsFunc(text, func(r rune) bool { return r <= '~' && terms.Separates(byte(r)) })
	plain := func(word []byte) bool { return len(word) > shortWord && (word[0]-'A' >= 26 || word[1]-'a' >= 26) }
	return !slices.ContainsFunc(words, plain)
}
