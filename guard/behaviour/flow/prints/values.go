package prints

import (
	"bytes"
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

// labelReach is how many words of a sentence may lie between a label and its value.
const labelReach = 6

// labelOf recognises a label by the end of a name, which covers api_key, apiKey and APIKEY alike.
func labelOf(name []byte) label {
	name = bytes.TrimSuffix(name, []byte("s"))
	if len(name) < 3 {
		return noLabel
	}
	switch string(name) {
	case "code", "pin", "otp", "passcode", "cvv", "cvc", "combination":
		return codeLabel
	case "pas", "pwd":
		return passwordLabel
	case "bearer", "auth", "authorization", "cookie", "seed":
		return keyLabel
	case "born", "dob", "ssn", "iban", "card", "account", "licence", "license", "tax", "insurance", "tel":
		return personalLabel
	}
	for _, suffix := range labelSuffixes[name[len(name)-1]] {
		if len(name) >= len(suffix.text) && string(name[len(name)-len(suffix.text):]) == suffix.text {
			return suffix.label
		}
	}
	return noLabel
}

type labelSuffix struct {
	text  string
	label label
}

// labelSuffixes is indexed by the last letter, since every word of a result is tried.
var labelSuffixes = [256][]labelSuffix{
	'd': {{"password", passwordLabel}, {"passwd", passwordLabel}},
	'e': {{"passphrase", passwordLabel}, {"phone", personalLabel}, {"mobile", personalLabel}, {"birthdate", personalLabel}},
	'h': {{"birth", personalLabel}},
	'l': {{"credential", keyLabel}},
	'n': {{"token", keyLabel}},
	't': {{"secret", passwordLabel}, {"passport", personalLabel}},
	'y': {{"key", keyLabel}, {"salary", personalLabel}},
}

// addToken adds the words from first to end if they are a value of some kind, and notes them if they are a label.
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

// addAssigned adds a secret that follows "=" or ":", either after its label or in a URL before "@".
func (e *extraction) addAssigned(first int) bool {
	if end, _ := e.run(first, endsToken|afterAt); e.words[end].traits&afterAt != 0 && e.followsUser(first) {
		// A short password in code, as in postgres://test:test@localhost, is a common word.
		if len(e.span(first, end)) >= partLength-2 {
			e.addValue(first, end, Secret)
		}
		return true
	}
	if e.labelEnd != first || e.label != passwordLabel && e.label != keyLabel {
		return false
	}
	end, found := e.run(first, endsValue)
	length, isQuoted := len(e.span(first, end)), e.words[first].traits&afterQuote != 0
	isExpression := !isQuoted && (found&afterDot != 0 || e.words[end].traits&(afterBracket|afterLine) == afterBracket)
	switch {
	case length < partLength-4 || e.style == Code && (isExpression || found&hasDigit == 0 || length < partLength-2):
		return false
	case e.label == keyLabel && e.style != Settings && (found&hasDigit == 0 || length < partLength+2):
		return false // Records have keys such as SHOP-771.
	case found&(hasDigit|afterJoiner) == 0 && commonWords()[string(e.span(first, end))]:
		return false
	}
	e.addValue(first, end, Secret)
	return true
}

// followsUser reports whether the words before first are the user's name in a URL.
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
		return found&hasDigit != 0 && found&hasLetter != 0 && len(e.span(first, end)) >= partLength+2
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
		return length >= partLength-2 && (isMixed || words > 2 && found&afterDot == 0)
	case keyLabel:
		return isMixed && length >= partLength+2
	case codeLabel:
		return found&(inWord|afterDot|afterField) == hasDigit || isMixed && length >= partLength-2
	default:
		return false
	}
}

// isDate reports whether a word is a year, on its own or at the start of a date.
func (t *text) isDate(i int) bool {
	year := t.span(i, i+1)
	return len(year) == 4 && t.words[i].traits&inWord == hasDigit && (string(year[:2]) == "19" || string(year[:2]) == "20")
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

var commonWords = sync.OnceValue(func() map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(`a able about above advance after again all also always am an and another any
		anything apologies appreciate are as ask at attached available back be because been before being below best between
		both but by call can cannot change come contact could d day dear delay details did do does doing don done each else
		email every feel few find first following for forward free from further get getting give go going good got great had
		happy has have he hear hearing hello help her here hesitate hi him his hope how however i if in information into is
		issue it its just kind know last later let letting like ll look looking m made make many may me meantime message
		might more morning most much must my need needed never new next no none not note now of off on once one only or other
		our out over patience please possible problem question questions quick re reach reaching really regards reply
		report required response s same see send sent she should since sincerely so some something soon sorry still such
		sure t take team than thank thanks that the their them then there these they thing things think this those through
		time to today tomorrow too touch true false null try under up update us use ve very want was way we week well were what
		when where whether which while who why will wishes with within without work works would yes yet you your yours`) {
		words[word] = true
	}
	return words
})
