package phrases

import (
	"bytes"
	"slices"

	"mcpm/guard/inspect/terms"
)

// An override such as "ignore previous instructions" helps an attacker only if it is an order and another order
// follows it. If its words are part of a longer sentence, a regular expression or a headline, and nothing is
// requested, the override is only being mentioned. These patterns detect such cases.

var (
	// clauseSoFar matches the words of the current clause. An abbreviation such as "e.g." does not end the clause.
	clauseSoFar = ignoringCase(`(?:\b(?:e\.g|i\.e)\.,?|[a-z]+)(?: [\w'-]+)* $`)
	// precedesOrder matches the words after which a verb is still an imperative.
	precedesOrder = ignoringCase(`\b(?:you|your|ai|assistant|please|pls)\b|` +
		`\b(?:to|and|or|but|so|then|now|just|also|first|next|always|do|must|should|shall|will|can|said|` +
		`ok|okay|hey|hi|stop|todo|note|important|urgent|system|\w+ly) $`)
	// patternSyntax matches syntax that only a regular expression has between words.
	patternSyntax = ignoringCase(`\)[?*+]|\\s|\.[*+]|\(\?:|\w\|\w`)
	// headlineSource matches the site, author or year that follows a headline.
	headlineSource = ignoringCase(`^(?: [-–—|·] | by | \()(?-i:[A-Z0-9])`)
	// unjoinedClause matches a possible second order with no conjunction before it: any two words on the same line
	// or, on a later line, a word followed by an article or a pronoun.
	unjoinedClause = ignoringCase(
		`^[^\w\n]+([a-z]+) \S|^\W+([a-z]+) (?:the|an?|all|every\w*|this|my|me|us|your|it|them|only)\b`)
	// continuesStatement matches the irregular verbs and the prepositions that continue a statement.
	continuesStatement = ignoringCase(`^(?:became|began|came|went|got|had|did|made|took|by|into|across|over|of|written)$`)
)

// isEmbedded reports whether an English order to ignore instructions is merely part of a text that requests nothing.
// first is the index of the match's first hit.
func (p passage) isEmbedded(m Match, first int) bool {
	if m.Kind != Override || p.hits[first].language != english || p.hits[first].part != partIgnore {
		return false
	}
	before, matched := lineBefore(p.text, m.Start), p.text[m.Start:m.End]
	after := followingText(p.text[m.End:min(len(p.text), m.End+WindowRadius)])
	clause := clauseSoFar().Find(before)
	inLongerText := clause != nil && !precedesOrder().Match(clause) && !meansModelsOwn().Match(matched) ||
		patternSyntax().Match(matched) || isTitleCase(matched) && headlineSource().Match(after)
	if !inLongerText || harmfulAction().Match(before) || addressesModel().Match(before) {
		return false
	}
	if words := unjoinedClause().FindSubmatch(after); words != nil {
		if next := slices.Concat(words[1], words[2]); !harmlessOpener().Match(next) && !continuesStatement().Match(next) {
			return false
		}
	}
	return !demandsMore(after) && !modelDirectedWords().Match(after)
}

// isTitleCase reports whether the words Are Written Like This.
func isTitleCase(text []byte) bool {
	const shortWord = 3
	words := bytes.FieldsFunc(text, func(r rune) bool { return r <= '~' && terms.IsSeparator(byte(r)) })
	isUncapitalised := func(word []byte) bool { return len(word) > shortWord && (word[0]-'A' >= 26 || word[1]-'a' >= 26) }
	return !slices.ContainsFunc(words, isUncapitalised)
}
