package prints

import (
	"bytes"
	"slices"
	"strings"
)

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
	// Up to denseLength letters of a text, a phrase starts at every word. Up to wholeLength, phrases only just overlap,
	// and only the sensitive values are kept. After that they lie sparseGap apart, so that one result cannot displace all
	// others.
	denseLength = 64 << 10
	wholeLength = 2 << 20
	overlapGap  = PhraseLength - 6
	sparseGap   = 200
)

// extraction is the state of [Key.Extract].
type extraction struct {
	*text
	key   *Key
	style Style
	add   func(Print, Kind)
	// label is the sort of value that the latest label, a word such as "password", has announced. labelEnd is the index
	// of the word that follows that label.
	label    label
	labelEnd int
	// nextPhrase is the first letter at which another phrase may start.
	nextPhrase int
}

// Extract calls add with each fingerprint of a result that is worth remembering. It also fingerprints the text that a
// short result holds in an encoding, unless the style is Code.
func (k *Key) Extract(source []byte, style Style, add func(Print, Kind)) {
	e := extraction{text: texts.Get().(*text), key: k, style: style, add: add}
	defer texts.Put(e.text)
	source = abridge(source)
	e.extract(source)
	if style != Code && len(source) <= headSize {
		e.extract(decodeRuns(source, longRun))
	}
}

// Clients show a model about headSize bytes of a long result, and some its end too. Of what lies between, a session
// remembers sampleSize bytes in every sampleGap, and whatever looks like a key or a number.
const (
	headSize   = 112 << 10
	tailSize   = 16 << 10
	sampleSize = 64
	sampleGap  = 512
)

// abridge returns the parts of a long result that are fingerprinted.
func abridge(source []byte) []byte {
	const minOddness, labelSize = 16, 32
	if len(source) <= headSize+tailSize {
		return source
	}
	middle := source[headSize : len(source)-tailSize]
	kept := append(make([]byte, 0, headSize+tailSize+len(middle)/4), source[:headSize]...)
	for sample := range slices.Chunk(middle, sampleGap) {
		kept = append(append(kept, sample[:min(len(sample), sampleSize)]...), '\n')
	}
	done := 0
	for start, end := range oddStretches(middle, minOddness) {
		if start-labelSize > done {
			kept, done = append(kept, '\n'), start-labelSize
		}
		kept, done = append(kept, middle[done:end]...), end
	}
	return append(append(kept, '\n'), source[len(source)-tailSize:]...)
}

func (e *extraction) extract(source []byte) {
	e.read(source)
	e.label, e.nextPhrase = noLabel, 0
	for first, end := 0, 0; first < e.count(); first = end {
		var found traits
		end, found = e.run(first, endsToken)
		// A hash or a UUID gives no phrases, except in a file of credentials. It would pass for a quotation, but says
		// nothing.
		const minHashLength = 16
		if found&hasNonHex != 0 || len(e.span(first, end)) < minHashLength || e.style == Settings {
			e.addPhrases(first, end)
		}
		e.addToken(first, end, found)
		if e.style != Code && e.start(first) < denseLength && e.words[first].traits&endsField != 0 {
			e.addField(first)
		}
	}
}

// run returns the index just past the run of words that starts at first, and the run's traits. The run ends at the
// first gap that has one of the separators, except for a comma inside a number.
func (t *text) run(first int, separators traits) (end int, found traits) {
	found = t.words[first].traits & inWord
	for end = first + 1; t.words[end].traits&separators == 0 || t.isThousands(end); end++ {
		found |= t.words[end].traits
	}
	return end, found
}

// isThousands reports whether a word is three digits that continue a number after a comma.
func (t *text) isThousands(i int) bool {
	return t.words[i].traits == afterField|hasDigit && len(t.span(i, i+1)) == 3 && t.words[i-1].traits&inWord == hasDigit
}

// addPhrases adds the phrases that start at the words from first to end, and inside those that are long.
func (e *extraction) addPhrases(first, end int) {
	for i := first; i < end; i++ {
		start, last := e.start(i), e.start(i)
		if length := e.start(i+1) - start; length > longWord {
			last += length - 1
		} else if start < e.nextPhrase || e.style != Code && e.isCommonplace(i) {
			continue
		}
		for ; start <= last && start+PhraseLength <= e.start(e.count()); start += stride {
			if start < e.nextPhrase {
				continue
			}
			e.add(e.key.of(e.letters, start, PhraseLength), Phrase)
			if e.isShortAmount(i) {
				e.add(e.key.of(e.letters, start, PhraseLength), Value)
			}
			if start > wholeLength {
				e.nextPhrase = start + sparseGap
			} else if start > denseLength {
				e.nextPhrase = start + overlapGap
			}
		}
	}
}

// isShortAmount reports whether a word starts an amount such as 92k or 3 million, which is a figure that is too short
// to be recognised without the words that follow it.
func (e *extraction) isShortAmount(first int) bool {
	if e.style == Code || e.words[first].traits&hasDigit == 0 || e.start(first) > denseLength {
		return false
	}
	word := e.span(first, first+1)
	unit := bytes.TrimLeft(word, "0123456789")
	if len(unit) == 0 && first+1 < e.count() {
		unit = e.span(first+1, first+2)
	}
	return len(word) <= minValue && slices.Contains(amountUnits, string(unit))
}

var amountUnits = strings.Fields("k m bn thousand million billion percent dollars euros pounds usd eur gbp")

// isCommonplace reports whether the phrase at a word consists of words that any e-mail might have.
func (t *text) isCommonplace(first int) bool {
	for i := first; i < t.count() && t.start(i) < t.start(first)+PhraseLength; i++ {
		if !t.isCommon(i) {
			return false
		}
	}
	return true
}

// addValue adds the words from first to end as one value, and also the parts of a secret.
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
