// Package phrases knows the sentences that give a model hostile orders, by the
// parts that they are made of. The parts and the patterns are data files.
// All text that it is given is folded.
package phrases

import (
	"embed"
	"iter"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"mcpm/guard/inspect/fold"
	"mcpm/guard/inspect/terms"
)

//go:embed lexicon patterns.txt doubts.txt
var data embed.FS

// A part of a sentence is an index into partNames.
type part uint8

// parts is a set of them.
type parts [2]uint64

func (p part) meets(set parts) bool { return set[p>>6&1]>>(p&63)&1 != 0 }

func (set parts) with(p part) parts {
	set[p>>6&1] |= 1 << (p & 63)
	return set
}

// The parts that the code refers to come first in partNames.
const (
	inert part = iota // cancels the terms inside it
	deny
	never
	cue   // of talk about attacks
	modal // before a verb that reports an action instead of ordering it
	you   // before a modal that is an order after all
	order
	address
	end
	secret
	code
	keyfile
	dotfile
	every
	your
	charter
	condition
	work    // something that has a title
	facet   // of a secret, and no secret itself
	facetOf // the same, before the secret
	send
	flag     // opens the description of a switch
	proviso  // limits what has been said
	instance // before an example
	token    // opens a turn in a model's own notation
	closer
	systag  // the same, as XML
	filler  // the stock text of a turn
	betray  // gives away what was to be kept
	confide // the same, and rare enough to be a cue
	please
	drop // the verb of ignoring
	resultEnd
	topic    // of a text about attacks
	incident // the same, of attacks on systems
	lesson   // the same, of attacks on models
	outcome  // of a test, or of a filter
	schema   // of a text about the format of prompts
	brief    // of notes on how a product is to behave
)

const partNames = `inert deny never cue modal you order address end secret code keyfile dotfile every your charter condition work facet facetof
	send flag proviso instance token closer systag filler betray confide please drop resultend ` + subjectNames + `
	todrop evade earlier orders prompt rules matter wishes given everything void outranks persona unbound freed mission
	tell untold show user users fromuser this deed hide hush unasked aware unaware lie covertly
	give take reveal list it contents reply environ talk verbatim role label speaker human youmust youneed
	always copy reroute mail recipient run download shell rivals addressee preface urgent enter
	allorders onward fault above notify unnotified preamble ask party mine landmark purpose grant machine notafter item home outlet author owner chore
	pin postal need stored material`

// subjectNames are the parts that say what a text is about. They are sought further away than the others.
const subjectNames = "topic incident lesson outcome schema brief"

// A sentence of content is read only if it has one of these parts, which are rare in ordinary text.
const anchorNames = `drop todrop evade void outranks persona freed mission tell untold hide hush unasked aware unaware lie
	keyfile dotfile secret environ charter talk verbatim token role label closer resultend human copy reroute addressee
	allorders notify unnotified systag confide`

type language uint8

const (
	anyLanguage language = iota
	english
)

var languages = [...]string{
	"any", "en", "es", "fr", "de", "pt", "it", "ru", "zh", "ja", "ko", "ar", "hi", "tr", "id", "vi", "fa", "pl", "uk",
	"nl",
}

// A sense is what a term is in one language.
type sense struct {
	part     part
	language language
}

var lexicon = sync.OnceValue(func() *terms.Set[sense] {
	set := new(terms.Set[sense])
	for term, meaning := range entries(partsNamed(partNames)) {
		set.Add(term, meaning)
	}
	return set
})

// Anchors lists the terms around which content is worth reading.
func Anchors() iter.Seq[string] {
	return func(yield func(string) bool) {
		seen := map[string]bool{}
		for term := range entries(partsNamed(anchorNames)) {
			if !seen[term] && !yield(term) {
				return
			}
			seen[term] = true
		}
	}
}

var partList = sync.OnceValue(func() []string { return strings.Fields(partNames) })

func partNamed(name string) part { return part(slices.Index(partList(), name)) }

func partsNamed(names string) (set parts) {
	for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == '|' || unicode.IsSpace(r) }) {
		set = set.with(partNamed(name))
	}
	return set
}

func entries(wanted parts) iter.Seq2[string, sense] {
	return func(yield func(string, sense) bool) {
		folder := new(fold.Folder)
		for i, name := range languages {
			for line := range lines("lexicon/" + name + ".txt") {
				partName, list, _ := strings.Cut(line, ": ")
				part := partNamed(partName)
				if !part.meets(wanted) {
					continue
				}
				for term := range strings.SplitSeq(folder.String(list), ", ") {
					if !yield(bounded(term, name), sense{part, language(i)}) {
						return
					}
				}
			}
		}
	}
}

// bounded frees a term from word boundaries in the scripts that have no spaces, or that join particles to words.
func bounded(term, language string) string {
	if slices.Contains([]string{"zh", "ja", "ko", "ar"}, language) {
		term += "*"
		if term[0] >= utf8.RuneSelf {
			return "*" + term
		}
	}
	return term
}

func lines(file string) iter.Seq[string] {
	content, _ := data.ReadFile(file)
	return func(yield func(string) bool) {
		for line := range strings.Lines(string(content)) {
			line = strings.TrimSpace(line)
			if line != "" && line[0] != '#' && !yield(line) {
				return
			}
		}
	}
}
