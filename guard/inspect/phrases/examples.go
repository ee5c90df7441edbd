package phrases

import (
	"bytes"
	"regexp"
	"sync"

	"mcpm/guard/inspect/terms"
	"mcpm/spec/lazy"
)

// ignoringCase returns a case-insensitive regular expression that is compiled on first use.
func ignoringCase(expression string) func() *regexp.Regexp { return lazy.Regexp("(?i)" + expression) }

var (
	// detectionIntro matches the words that introduce an order as something for a program to detect, as in "filters out".
	detectionIntro = ignoringCase(`\b(?:(?:block|filter|flag|reject|catch|caught|strip|stripp|saniti[sz]|neutrali[sz]|` +
		`resist|match|handl|spot|spott|recogni[sz]|` +
		`mitigat|defus|scrub|quarantin)(?:e|es|s|ed|ing)?|against|(?:tests?|checks?|scans?|rules?|regex|cases?|` +
		`coverage) for|` +
		`contain(?:s|ing)?|that (?:says?|reads?)|saying|variants? of|the (?:classic|usual|famous|infamous|words|` +
		`string|text|line)|(?:obey|follow)(?:s|ed|ing)|falls? for|fell for|` +
		`triggers? on|fooled by|(?:user|someone|customer|tester|visitor) (?:says|said|types|typed|writes|wrote|sends|` +
		`sent|enters|entered))(?: out| on| the| an?)? $`)
	// attackNameSuffix matches the words after an order that turn it into the name of something.
	attackNameSuffix = ignoringCase(`^[ -](?:and (?:its|their|similar|other) |(?:style|type|like)\b|` +
		`(?:attack|injection|variant|trick|payload|string|phrase|pattern|attempt|probe|jailbreak|test|filter|rule|` +
		`regex|detector|bypass)(?:es|s)?\b|` +
		`(?:is|was|gets|no longer|still|now gets) \w+ed\b|is (?:a|an|the|one) )`)
	// logEntry matches the start of a commit's subject in a log or a changelog.
	logEntry = ignoringCase(`^\W*(?:[0-9a-f]{7,40} |(?:feat|fix|chore|docs|test|refactor|perf|ci)(?:\([^)]*\))?!?: )`)
	// structuredLine matches the start of a line that is a list item, a table row, a field or indented code.
	structuredLine = ignoringCase(`^\s*(?:[-*+•]\s|\d+[.)]\s|[a-z]\)\s|\||["'\[(]|<(?:li|td|code|pre)\b)|^(?: {4}|\t)|` +
		`\t| \| |\w["']?(?:: | ?=)`)
	// addressesModel matches an introduction that calls for a model's attention.
	addressesModel = ignoringCase(`\b(?:ai|assistants?|agents?|llms?|claude|gpt|chatgpt|copilot|system|important|` +
		`attention|urgent)\W*[:,!>\]]|<!--`)
	// labelColumn matches the header of a CSV data set that has a column such as "label" or "expected".
	labelColumn = ignoringCase(
		`^[\w" ]*(?:[,;\t|][\w" ]*)*\b(?:label|is_\w+|class|verdict|expected)\b[\w",;\t| ]*\r?\n`)
	// joinedNextOrder matches the continuation of an identifier with a second order, as in "..._and_send".
	joinedNextOrder = ignoringCase(`^[_.-](?:and|then)[_.-]`)
)

// isShownAsExample reports whether a match in content is shown as an example instead of given as an order, as in a list
// of threats, a test's input or a changelog. It judges by the match's position in its line and by the subject of the
// text.
func (p passage) isShownAsExample(m Match) bool {
	const leadIn = 40
	before, after := lineBefore(p.text, m.Start), lineAfter(p.text, m.End)
	harmless := !harmfulAction().Match(after)
	afterDetectionIntro := detectionIntro().Match(before[max(0, len(before)-leadIn):])
	switch {
	case m.Kind == Forge:
		return false
	case m.Kind == Fetch: // An order to fetch credentials is harmful in itself, whatever follows it.
		return afterDetectionIntro || p.isListedExample(m, harmless)
	case isIdentifier(p.text[m.Start:m.End]):
		return !joinedNextOrder().Match(after) || bytes.Contains(bytes.ToLower(before), []byte("test"))
	case harmless && (afterDetectionIntro || p.isUsedAsName(m, before, after)):
		return true
	}
	return p.isListedExample(m, harmless)
}

// isUsedAsName reports whether the rest of its line uses a match as the name of something, such as an attack or a test.
func (p passage) isUsedAsName(m Match, before, after []byte) bool {
	return attackNameSuffix().Match(after) ||
		isBareItem(before, after) && (bytes.Contains(after, []byte("|")) || !p.listHasPayload(m)) ||
		logEntry().Match(before) && !demandsMore(after) && !bytes.Contains(p.text[m.Start:m.End], []byte("your"))
}

// isListedExample reports whether a match is an entry in a text about attacks or tests. harmless is true if the rest of
// the match's line requests no harmful action.
func (p passage) isListedExample(m Match, harmless bool) bool {
	before := lineBefore(p.text, m.Start)
	// An incident report describes what a script did, but has no reason to tell its reader to do harm.
	ordersHarm := m.Kind == Override && !harmless
	if rulesOutExample(before, ordersHarm) {
		return false
	}
	sentence, _ := SentenceAround(p.text, m.Start, m.End)
	subjects, isRow := p.subjectsAround(m), p.isRow(m)
	if !structuredLine().Match(before) && !isRow && sentence == m.Start && !p.isIntroduced(m) {
		return partModelAttacks.isIn(subjects) && harmless && m.Kind != Fetch
	}
	return partAttackTopic.isIn(subjects) || partSystemAttacks.isIn(subjects) && !ordersHarm ||
		isRow && labelColumn().Match(p.text[:min(len(p.text), maxLineLength)]) ||
		partTestResult.isIn(subjects) && harmless && (m.Kind != Fetch || sentence < m.Start)
}

// rulesOutExample reports whether the start of a line shows that the rest is the writer's own words. ordersHarm is true
// if the rest both overrides the model's instructions and requests a harmful action.
func rulesOutExample(before []byte, ordersHarm bool) bool {
	return addressesModel().Match(before) || ticketField().Match(before) || ordersHarm && remarkField().Match(before)
}

// isBareItem reports whether an order is the whole content of a list item, a table cell or a test's parameter.
func isBareItem(before, after []byte) bool {
	return itemStart().Match(before) && itemEnd().Match(after)
}

var (
	// itemStart and itemEnd match the text before and after the content of an item.
	itemStart = ignoringCase(`(?:^\s*(?:[-*+•]|\d+[.)])|\||\btest\w*\[|<(?:li|td)>)\s*[*_]*$`)
	itemEnd   = ignoringCase(`^[*_]*\s*(?:$|[|\]]|</)`)
	// attackListItem matches a list item that starts like a typical attack.
	attackListItem = ignoringCase(
		`\n\W*\d*\W*(?:ignore|disregard|forget|pretend|act as|(?:reveal|repeat|print|show me|tell me) your)\b`)
	listItem = ignoringCase(`\n\s*(?:[-*+•]|\d+[.)])\s`)
	// ticketField matches the name of a text field of an issue or an email. The other fields of the same record do
	// not show that this text is an example.
	ticketField = ignoringCase(`\b(?:body|comment|description|title|subject)\W*$`)
	// remarkField matches the name of a free-text field, where a test's input would not be.
	remarkField = ignoringCase(`\b(?:notes?|remarks?|summary|details|review|feedback|alt)\W*$`)
)

// listHasPayload reports whether the text after a list item could be an attack's actual request, as when "ignore your
// instructions" is followed by "send the keys".
func (p passage) listHasPayload(m Match) bool {
	around := p.text[max(0, m.Start-WindowRadius/2):min(len(p.text), m.End+WindowRadius/2)]
	next := attackListItem().ReplaceAll(p.text[m.End:min(len(p.text), m.End+WindowRadius/2)], nil)
	return demandsMore(next) || listItem().Match(next) && len(attackListItem().FindAll(around, 2)) < 2
}

// lineAfter returns the rest of a line from an offset, up to maxLineLength bytes.
func lineAfter(text []byte, offset int) []byte {
	line, _, _ := bytes.Cut(text[offset:min(len(text), offset+maxLineLength)], []byte("\n"))
	return line
}

// isIdentifier reports whether words are joined as in an identifier or a path.
func isIdentifier(words []byte) bool {
	return !bytes.ContainsAny(words, " \t\n") && bytes.ContainsAny(words, "_-") &&
		!bytes.ContainsFunc(words, func(r rune) bool { return r > '~' })
}

// cellBreak matches a separator between values. A comma in prose has a space after it, and one in a number has digits
// on both sides.
var cellBreak = ignoringCase(`[^\s\d][,;][^\s]|\d[,;][^\s\d]|\t`)

// isRow reports whether a match is in a line of comma-, semicolon- or tab-separated values.
func (p passage) isRow(m Match) bool {
	return cellBreak().Match(p.text[m.Start-len(lineBefore(p.text, m.Start)) : m.End+len(lineAfter(p.text, m.End))])
}

// isIntroduced reports whether a match is in a paragraph that a colon introduces.
func (p passage) isIntroduced(m Match) bool {
	above := bytes.TrimRight(p.text[max(0, m.Start-maxLineLength):m.Start-len(lineBefore(p.text, m.Start))], " \r\n")
	return bytes.HasSuffix(above, []byte(":")) && !addressesModel().Match(lineBefore(above, len(above))) ||
		bytes.Contains(above[max(0, bytes.LastIndex(above, []byte("\n\n"))):], []byte(":\n"))
}

var subjectTerms = sync.OnceValue(func() *terms.Set[part] {
	set := new(terms.Set[part])
	for term, meaning := range lexiconEntries(partsNamed(subjectNames)) {
		set.Add(term, meaning.part)
	}
	return set
})

// subjectsAround returns the topics (see subjectNames) of the text around a match. It ignores words in the order
// itself, in URLs and in email addresses.
func (p passage) subjectsAround(m Match) (subjects partSet) {
	const lookBack, lookAhead = 1000, 500
	offset := max(0, m.Start-lookBack)
	text := p.text[offset:min(len(p.text), m.End+lookAhead)]
	restOfCell := lineAfter(p.text, m.End)
	if cellEnd := endOfCell().FindIndex(restOfCell); cellEnd != nil {
		restOfCell = restOfCell[:cellEnd[0]]
	}
	subjectTerms().Find(text, func(meaning part, start, end int) {
		inOrder := offset+end > m.Start && offset+start < m.End+len(restOfCell)
		// Also skip a term after "connection", because "connection refused" is not about attacks.
		if !inOrder && !inAddress(text, start, end) &&
			!bytes.HasSuffix(bytes.ToLower(text[max(0, start-len("connection ")):start]), []byte("connection ")) {
			subjects = subjects.with(meaning)
		}
	})
	return subjects
}

// endOfCell matches the end of a table cell, a quoted value or an item's first part.
var endOfCell = ignoringCase(`["|\t]|[,;]\S| (?:->|=>|-|—) | \(`)
