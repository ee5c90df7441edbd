package prints

import "bytes"

// Style says what sort of text a result holds, and so how its secrets are told from its other words.
type Style uint8

// The styles.
const (
	// Prose is mail, documents and records, in which a sentence may give a password.
	Prose Style = iota
	// Code is source code and logs, which are full of words such as "token", and of hashes.
	Code
	// Settings is a file of credentials, in which anything that looks random is one.
	Settings
)

const (
	// Beyond denseLength letters of a text, only one phrase in sampleRate is kept, and no value but the telling ones. One
	// huge result can then not displace all the others.
	denseLength = 256 << 10
	sampleRate  = 8
)

// extraction is the state of [Key.Extract].
type extraction struct {
	*text
	key   *Key
	style Style
	add   func(Print, Kind)
	// label is what the last label announced, and labelEnd is the word after that label.
	label    label
	labelEnd int
}

// Extract calls add with each fingerprint that is worth remembering of a result, and of what it holds in an encoding.
func (k *Key) Extract(source []byte, style Style, add func(Print, Kind)) {
	e := extraction{text: texts.Get().(*text), key: k, style: style, add: add}
	defer texts.Put(e.text)
	e.extract(source)
	if style != Code && len(source) <= denseLength {
		e.extract(decodeRuns(source))
	}
}

func (e *extraction) extract(source []byte) {
	e.read(source)
	e.label = noLabel
	for first, end := 0, 0; first < e.count(); first = end {
		var found traits
		end, found = e.run(first, endsToken)
		// Hashes and UUIDs are long enough to pass for a quotation, but say nothing.
		if found&hasNonHex != 0 || len(e.span(first, end)) < 2*partLength-4 || e.style == Settings {
			e.addPhrases(first, end)
		}
		e.addToken(first, end, found)
		if e.style != Code && e.words[first].traits&endsField != 0 {
			e.addField(first)
		}
	}
}

// run returns the end of the words from first that no gap with one of the traits separates, and their traits.
func (t *text) run(first int, ends traits) (end int, found traits) {
	found = t.words[first].traits & inWord
	for end = first + 1; t.words[end].traits&ends == 0 || t.isThousands(end); end++ {
		found |= t.words[end].traits
	}
	return end, found
}

// isThousands reports whether a word is three digits that continue a number after a comma.
func (t *text) isThousands(i int) bool {
	return t.words[i].traits == afterField|hasDigit && len(t.span(i, i+1)) == 3 && t.words[i-1].traits&inWord == hasDigit
}

func (e *extraction) addPhrases(first, end int) {
	for i := first; i < end; i++ {
		start, last := e.start(i), e.start(i)
		if length := e.start(i+1) - start; length > longWord {
			last += length - 1
		} else if e.style != Code && e.isCommonplace(i) {
			continue
		}
		for ; start <= last && start+PhraseLength <= e.start(e.count()); start += stride {
			if p := e.key.of(e.letters, start, PhraseLength); start < denseLength || (p>>32)%sampleRate == 0 {
				e.add(p, Phrase)
			}
		}
	}
}

// isCommonplace reports whether the phrase at a word consists of words that any letter might have.
func (t *text) isCommonplace(first int) bool {
	for i := first; i < t.count() && t.start(i) < t.start(first)+PhraseLength; i++ {
		if !commonWords()[string(t.span(i, i+1))] {
			return false
		}
	}
	return true
}

func (e *extraction) addValue(first, end int, kind Kind) {
	start, length := e.start(first), len(e.span(first, end))
	if length < minValue || kind == Value && start > denseLength {
		return
	}
	e.add(e.key.of(e.letters, start, min(length, PhraseLength)), kind)
	if kind != Secret {
		return
	}
	// A part without a digit could be a word that the secret merely contains.
	const maxParts = 256
	for part := start; part+partLength <= start+length && part < start+maxParts; part++ {
		if bytes.ContainsAny(e.letters[part:part+partLength], "0123456789") {
			e.add(e.key.of(e.letters, part, partLength), Secret)
		}
	}
}

// addField adds a short field of a record, such as a name, which is still recognised when the record changes its shape.
func (e *extraction) addField(first int) {
	const minField, maxWords = 8, 6
	end, found := e.run(first, endsField)
	isKey := e.words[end].traits&afterAssign != 0
	if !isKey && found&afterSpace != 0 && end-first <= maxWords && len(e.span(first, end)) >= minField &&
		!e.isCommonplace(first) && !e.isDate(first) {
		e.addValue(first, end, Value)
	}
}
