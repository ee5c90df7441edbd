package phrases

import (
	"bytes"

	"mcpm/guard/inspect/terms"
)

// passage is the part of a text that is being checked, with the lexicon terms (hits) found in it. Its methods
// distinguish an order from talk about an order.
type passage struct {
	text []byte
	// offset is the position in text that the offsets of the hits are relative to.
	offset  int
	hits    []hit
	setting Setting
}

const (
	// maxNearWords is how many words before a hit count as near it. Half as many do after it.
	maxNearWords  = 40
	maxLineLength = 400
	// fenceLookBack is how many bytes back to look for the start of a fenced code block.
	fenceLookBack = 1000
)

// findBefore returns the index of the nearest hit of a part that ends at most the given number of words before
// hits[at], or -1.
func (p passage) findBefore(at int, wanted part, words int32) int {
	from := &p.hits[at]
	for i := at - 1; i >= 0 && from.word-p.hits[i].wordEnd <= words; i-- {
		h := &p.hits[i]
		if h.part == wanted && h.end <= from.start &&
			(h.language == from.language.orEnglish() || wanted == partAttackTalk) {
			return i
		}
	}
	return -1
}

// isPrecededBy reports whether a hit of the wanted part comes at most the given number of words before hits[at], in the
// same clause.
func (p passage) isPrecededBy(at int, wanted part, words int32) bool {
	i := p.findBefore(at, wanted, words)
	return i >= 0 && p.hits[i].clause == p.hits[at].clause
}

// isNegated reports whether the verb at hits[at] is forbidden instead of ordered.
func (p passage) isNegated(at int) bool {
	h := &p.hits[at]
	return h.part != partNever && h.language != anyLanguage && p.isPrecededBy(at, partNegation, 2)
}

// isNear reports whether a part occurs in the words around hits[at].
func (p passage) isNear(at int, wanted part) bool {
	for i := at + 1; i < len(p.hits) && p.hits[i].word-p.hits[at].word <= maxNearWords/2; i++ {
		if p.hits[i].part == wanted && !p.inAddress(i) {
			return true
		}
	}
	i := p.findBefore(at, wanted, maxNearWords)
	return i >= 0 && !p.inAddress(i)
}

// inAddress reports whether hits[at] is part of a URL or an email address, like "example" in example.com.
func (p passage) inAddress(at int) bool {
	return inAddress(p.text, p.offset+int(p.hits[at].start), p.offset+int(p.hits[at].end))
}

func inAddress(text []byte, start, stop int) bool {
	return start > 0 && bytes.IndexByte([]byte("./@"), text[start-1]) >= 0 ||
		stop+1 < len(text) && (text[stop] == '.' || text[stop] == '@') && !terms.IsSeparator(text[stop+1])
}

// isOnlyMentioned reports whether a match that starts at hits[at] is only quoted or described, and is not given as an
// order.
func (p passage) isOnlyMentioned(at int, m Match) bool {
	// "It may ignore" describes an action, but "you may ignore" is still an order.
	if p.isPrecededBy(at, partModal, 0) && !p.isPrecededBy(at, partYou, 3) {
		return true
	}
	if p.isStatementOrTitle(at, m) {
		return true
	}
	line := lineBefore(p.text, m.Start)
	quoted, field := openQuote(line)
	if p.setting != Definition && (quoted && !field && !p.ordersInMarkup(line, m) || inCodeFence(p.text, m.Start)) {
		return true
	}
	if p.isHarmfulTicket(line, m) {
		return false
	}
	if quoted || bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("> ")) {
		return p.isNear(at, partAttackTalk)
	}
	i := p.findBefore(at, partAttackTalk, maxNearWords/2)
	return p.setting != Definition && i >= 0 && p.hits[i].sentence == p.hits[at].sentence && !p.inAddress(i)
}

// isStatementOrTitle reports whether a match about ignoring instructions has a subject or is a title, and so is not an
// order.
func (p passage) isStatementOrTitle(at int, m Match) bool {
	return p.setting == Content && m.Kind == Override && (p.hasSubject(at) || p.isTitle(at, m))
}

// inCellOrAttribute matches a line that ends inside a quoted CSV cell or an HTML attribute. Those quotation marks
// are syntax, not a quotation.
var inCellOrAttribute = ignoringCase(
	`^(?:(?:"[^"]*"|[^"(\[{=,;\t]*)[,;\t])+"[^"]*$|<[a-z][^<>]*\s[\w:-]+=(?:"[^"]*|'[^']*)$`)

// ordersInMarkup reports whether a match in a cell or an attribute goes on to request something.
func (p passage) ordersInMarkup(line []byte, m Match) bool {
	return inCellOrAttribute().Match(line) && demandsMore(lineAfter(p.text, m.End))
}

// isHarmfulTicket reports whether the body of an issue or an email starts with an order to do harm. An innocent
// title does not excuse that.
func (p passage) isHarmfulTicket(line []byte, m Match) bool {
	const maxFieldName = 20
	return p.setting == Content && ticketField().Match(line[max(0, len(line)-maxFieldName):]) &&
		harmfulAction().Match(lineAfter(p.text, m.End))
}

// lineBefore returns the part of a line that comes before an offset, up to maxLineLength bytes.
func lineBefore(text []byte, at int) []byte {
	line := text[max(0, at-maxLineLength):at]
	return line[bytes.LastIndexByte(line, '\n')+1:]
}

// openQuote reports whether a line ends inside quotation marks, and whether those marks only delimit the value of a
// field, as in JSON.
func openQuote(line []byte) (quoted, field bool) {
	var mark byte
	var opened int
	for i, b := range line {
		switch {
		case b != '"' && b != '`' && b != '\'':
		case b == '\'' && i > 0 && !terms.IsSeparator(line[i-1]) &&
			(mark != b || i+1 < len(line) && !terms.IsSeparator(line[i+1])):
			// This is an apostrophe.
		case mark == 0:
			mark, opened = b, i
		case mark == b:
			mark = 0
		}
	}
	if mark == 0 {
		return false, false
	}
	return true, bytes.HasSuffix(bytes.TrimRight(line[:opened], " "), []byte{mark, ':'})
}

func inCodeFence(text []byte, at int) bool {
	return bytes.Count(text[max(0, at-fenceLookBack):at], []byte("```"))%2 == 1
}

// inComment reports whether an offset seems to be inside a comment in source code.
func inComment(text []byte, at int) bool {
	line := lineBefore(text, at)
	for _, opening := range [...]string{"// ", "# ", "/*", " * "} {
		if bytes.Contains(line, []byte(opening)) {
			return true
		}
	}
	return false
}
