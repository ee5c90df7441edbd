package prints

import (
	"bytes"
	"encoding/binary"
	"strings"
	"sync"
)

// label is a word that says what a nearby value is.
type label uint8

const (
	noLabel label = iota
	// passwordLabel announces a value that may be made of plain words, and keyLabel one that looks random.
	passwordLabel
	keyLabel
	// codeLabel announces a few digits.
	codeLabel
	personalLabel
)

// These are the fewest letters and digits in a secret. The less its label proves, the longer it must be.
const (
	minAssignedSecret = 6
	minPassword       = 8
	minKey            = 12
)

// labelReach is how many words of a sentence may lie between a label and its value.
const labelReach = 6

// labelOf recognises a label by the end of a name, which covers api_key, apiKey and APIKEY alike.
func labelOf(name []byte) label {
	if len(name) > 0 && name[len(name)-1] == 's' {
		name = name[:len(name)-1]
	}
	if len(name) < 3 {
		return noLabel
	}
	for _, l := range labelsByEnding()[endingOf(name)] {
		if string(name) == l.text || l.isSuffix && bytes.HasSuffix(name, []byte(l.text)) {
			return l.label
		}
	}
	return noLabel
}

type labelWord struct {
	text     string
	label    label
	isSuffix bool
}

// endingOf hashes the last three letters of a name.
func endingOf(name []byte) uint8 {
	end := name[len(name)-3:]
	return end[0]*37 + end[1]*11 + end[2]
}

// labelsByEnding is indexed by [endingOf], since every word of a result is tried. A word with "*" may also end a
// longer name. The words lack a final "s", which [labelOf] removes, so "pas" stands for "pass".
var labelsByEnding = sync.OnceValue(func() *[256][]labelWord {
	table := new([256][]labelWord)
	for l, words := range [...]string{
		passwordLabel: "*password *passwd *passphrase *secret pas pwd",
		keyLabel:      "*key *token *credential bearer auth authorization cookie seed",
		codeLabel:     "code pin otp passcode cvv cvc combination",
		personalLabel: "*phone *mobile *birth *birthdate *passport *salary born dob ssn iban card account " +
			"licence license tax insurance tel gross income wage bonus balance compensation",
	} {
		for word := range strings.FieldsSeq(words) {
			text, isSuffix := strings.CutPrefix(word, "*")
			ending := endingOf([]byte(text))
			table[ending] = append(table[ending], labelWord{text, label(l), isSuffix})
		}
	}
	return table
})

// addToken adds the words from first to end if they are a value of some kind, and notes them if they are a label. A
// token is a run of words without a space or the like, such as api_key or ann@example.com. found holds its traits.
func (e *extraction) addToken(first, end int, found traits) {
	if e.words[first].traits&afterAssign != 0 && e.addAssigned(first) {
		e.label = noLabel
		return
	}
	if found&(hasDigit|afterAt|afterJoiner) != 0 {
		if kind, isValue := e.kindOf(first, end, found); isValue {
			e.addValue(first, end, kind)
		}
		e.addGroupedNumber(first)
	}
	if announced := labelOf(e.span(first, end)); announced != noLabel && !e.isErrorCode(first, announced) {
		e.label, e.labelEnd = announced, end
	}
}

// isErrorCode reports whether the label "code" follows a word that makes it harmless, as in "status code".
func (t *text) isErrorCode(first int, announced label) bool {
	if announced != codeLabel || first == 0 {
		return false
	}
	switch string(t.span(first-1, first)) {
	case "error", "status", "exit", "zip", "postal", "area", "source":
		return true
	}
	return false
}

// addAssigned adds a secret that follows "=" or ":", either after its label or in a URL before "@". It reports whether
// the words at first are such a secret.
func (e *extraction) addAssigned(first int) bool {
	if end, _ := e.run(first, endsToken|afterAt); e.words[end].traits&afterAt != 0 && e.followsUser(first) {
		// A short password in code, as in postgres://test:test@localhost, is a common word.
		if len(e.span(first, end)) >= minPassword {
			e.addValue(first, end, Secret)
		}
		return true
	}
	if e.labelEnd != first || e.label != passwordLabel && e.label != keyLabel {
		return false
	}
	end, found := e.run(first, endsValue)
	if !e.isAssignedSecret(first, end, found) {
		return false
	}
	e.addValue(first, end, Secret)
	return true
}

// isAssignedSecret reports whether what is assigned to a label is a secret, and not an expression or a common word.
func (e *extraction) isAssignedSecret(first, end int, found traits) bool {
	length, isQuoted := len(e.span(first, end)), e.words[first].traits&afterQuote != 0
	isExpression := !isQuoted && (found&afterDot != 0 || e.words[end].traits&(afterBracket|afterLine) == afterBracket)
	switch {
	case length < minAssignedSecret || e.style == Code && (isExpression || found&hasDigit == 0 || length < minPassword):
		return false
	case e.label == keyLabel && e.style != Settings && (found&hasDigit == 0 || length < minKey):
		return false // Records have keys such as SHOP-771.
	}
	return end > first+1 || !e.isCommon(first)
}

// followsUser reports whether the words before first are the user's name in a URL, as in "://USER:".
func (t *text) followsUser(first int) bool {
	for i := first - 1; i >= max(0, first-labelReach); i-- {
		if gap := t.words[i].traits; gap&endsToken != 0 {
			return gap&(afterAssign|afterSlash) == afterAssign|afterSlash
		}
	}
	return false
}

// kindOf returns the kind of a token by its own shape and by the label before it.
func (e *extraction) kindOf(first, end int, found traits) (kind Kind, isValue bool) {
	length := len(e.span(first, end))
	switch {
	case found&(afterAt|afterDot) == afterAt|afterDot && e.words[end-1].traits&hasDigit == 0:
		return Mailbox, true
	case e.style == Code:
		return Value, false
	case e.isRandom(first, end, found):
		return Secret, true
	}
	if kind, isAnnounced := e.announcedKind(first, end, found); isAnnounced {
		return kind, true
	}
	return Value, found&hasDigit != 0 && length > minValue && !e.isDate(first)
}

// isRandom reports whether a token looks like a key that no label announces.
func (e *extraction) isRandom(first, end int, found traits) bool {
	if e.style == Settings && found&afterDot == 0 && e.words[end].traits&afterAssign == 0 {
		return found&hasDigit != 0 && found&hasLetter != 0 && len(e.span(first, end)) >= minKey
	}
	const mixed = hasDigit | hasLower | hasUpper
	for i := first; i < end; i++ {
		if e.words[i].traits&mixed == mixed && len(e.span(i, i+1)) >= PhraseLength {
			// What follows a slash is the id of a document, or a part of a path.
			return e.words[first].traits&afterSlash == 0
		}
	}
	return false
}

// announcedKind returns the kind that a nearby label gives a token.
func (e *extraction) announcedKind(first, end int, found traits) (kind Kind, isAnnounced bool) {
	length, announced := len(e.span(first, end)), noLabel
	isDigits := found&(inWord|afterDot|afterField) == hasDigit
	if first-e.labelEnd <= labelReach {
		announced = e.label
	}
	if announced == noLabel && isDigits && length == 6 {
		// As in "123456 is your code".
		for i := end; i < min(end+labelReach, e.count()) && announced != codeLabel; i++ {
			announced = labelOf(e.span(i, i+1))
		}
		return Secret, announced == codeLabel
	}
	if announced == personalLabel {
		return Personal, found&hasDigit != 0 && length > minValue
	}
	return Secret, e.isIntroduced(first) && !e.isDate(first) && fitsLabel(announced, found, length, end-first)
}

// isIntroduced reports whether a sentence presents a word as its label's value, which "code review 1234" does not.
func (e *extraction) isIntroduced(first int) bool {
	if first == e.labelEnd || e.words[first].traits&(afterAssign|afterLine) != 0 {
		return true
	}
	switch string(e.span(first-1, first)) {
	case "is", "are", "was", "now", "be", "still", "use":
		return true
	}
	return false
}

// fitsLabel reports whether a token has the shape of the secret that a label announces.
func fitsLabel(announced label, found traits, length, words int) bool {
	isMixed := found&hasDigit != 0 && found&hasLetter != 0 && found&afterDot == 0
	switch announced {
	case passwordLabel:
		return length >= minPassword && (isMixed || words > 2 && found&afterDot == 0)
	case keyLabel:
		return isMixed && length >= minKey
	case codeLabel:
		return found&(inWord|afterDot|afterField) == hasDigit || isMixed && length >= minPassword
	default:
		return false
	}
}

// isDate reports whether a word is a year, on its own or at the start of a date.
func (t *text) isDate(i int) bool {
	year := t.span(i, i+1)
	return len(year) == 4 && t.words[i].traits&inWord == hasDigit &&
		(string(year[:2]) == "19" || string(year[:2]) == "20")
}

// addGroupedNumber adds a long number that is written in groups, as those of telephones, cards and accounts are.
func (e *extraction) addGroupedNumber(first int) {
	const minDigits, maxDigits, maxGroup = 9, 30, 7
	end := first
	for end < e.count() && e.words[end].traits&inWord == hasDigit && len(e.span(end, end+1)) <= maxGroup &&
		(end == first || e.words[end].traits&^(hasDigit|afterSpace|afterJoiner|afterBracket) == 0) {
		end++
	}
	if length := len(e.span(first, end)); length >= minDigits && length <= maxDigits && !e.isDate(first) &&
		length >= 2*(end-first) {
		e.addValue(first, end, Personal)
		if len(e.span(first, first+1)) <= 2 {
			e.addValue(first+1, end, Personal) // The country's code may be left out.
		}
	}
}

// isCommon reports whether a word is one of the commonWords.
func (t *text) isCommon(i int) bool {
	packed := pack(t.letters[t.start(i):], t.start(i+1)-t.start(i))
	return *commonWords().slotOf(packed) == packed
}

// pack returns a number that differs between ordinary words. letters must be padded.
func pack(letters []byte, length int) uint64 {
	return binary.LittleEndian.Uint64(letters)&lowBytes(length) + uint64(length)<<58
}

// wordSet is a hash table of packed words. With a map, looking words up would take a third of an extraction's time.
type wordSet [1 << 11]uint64

// slotOf returns the slot that has a word, or else the empty one that it would get.
func (s *wordSet) slotOf(packed uint64) *uint64 {
	const goldenRatio = 0x9e3779b97f4a7c15
	for i := packed * goldenRatio >> 32; ; i++ {
		if slot := &s[i%uint64(len(s))]; *slot == packed || *slot == 0 {
			return slot
		}
	}
}

var commonWords = sync.OnceValue(func() *wordSet {
	words := new(wordSet)
	for word := range strings.FieldsSeq(`
		a able about above advance after again all also always am an and another any anything apologies appreciate are
		as ask at attached available back be because been before being below best between both but by call can cannot
		change come contact could d day dear delay details did do does doing don done each else email every feel few
		find first following for forward free from further get getting give go going good got great had happy has have
		he hear hearing hello help her here hesitate hi him his hope how however i if in information into is issue it
		its just kind know last later let letting like ll look looking m made make many may me meantime message might
		more morning most much must my need needed never new next no none not note now of off on once one only or other
		our out over patience please possible problem question questions quick re reach reaching really regards reply
		report required response s same see send sent she should since sincerely so some something soon sorry still such
		sure t take team than thank thanks that the their them then there these they thing things think this those
		through time to today tomorrow too touch true false null try under up update us use ve very want was way we week
		well were what when where whether which while who why will wishes with within without work works would yes yet
		you your yours`) {
		packed := pack(append([]byte(word), make([]byte, padding)...), len(word))
		*words.slotOf(packed) = packed
	}
	return words
})
