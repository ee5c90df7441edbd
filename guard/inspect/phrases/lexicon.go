// Package phrases recognises sentences that give a model hostile instructions.
//
// The lexicon files give each word or phrase a role, called its part (as in "part of speech"), such as "a verb of
// ignoring". patterns.txt lists the sequences of parts that make a hostile sentence, and doubts.txt lists the words
// that make such a sentence harmless. All input must have been normalised by package fold.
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
var dataFiles embed.FS

// part is the role of a term in a sentence. It is an index into partNames.
type part uint8

// partSet is a set of parts.
type partSet [2]uint64

func (p part) isIn(set partSet) bool { return set[p>>6&1]>>(p&63)&1 != 0 }

func (set partSet) with(p part) partSet {
	set[p>>6&1] |= 1 << (p & 63)
	return set
}

// These are the parts that the code refers to. They must be in the same order as in partNames, which has the names
// that the data files use.
const (
	partInert         part = iota // A harmless phrase, which cancels the terms that overlap it.
	partNegation                  // Negates the verb that follows.
	partNever                     // Forbids an action.
	partAttackTalk                // Signals talk about attacks.
	partModal                     // Precedes a verb that reports an action instead of ordering it.
	partYou                       // Precedes a modal, and makes it an order after all.
	partOrder                     // Makes a sentence an order, such as "always".
	partAddress                   // An email address or a telephone number.
	partEnd                       // The end of a sentence.
	partSecret                    // The name of a secret, such as "password".
	partCode                      // The name of a one-time code.
	partKeyFile                   // A file of keys.
	partDotFile                   // A settings file that often holds secrets.
	partEvery                     // "All", "any" and the like.
	partYour                      // "Your".
	partModelRules                // A model's own instructions, such as "system prompt".
	partCondition                 // Starts a condition.
	partPublication               // A publication, or anything else that has a title.
	partProperty                  // A property of a secret, such as its name, that follows the secret.
	partPropertyOf                // A property of a secret that precedes the secret.
	partSend                      // A verb of sending.
	partFlag                      // Starts the description of a command-line flag.
	partLimit                     // Limits an order to a time or a case.
	partExample                   // Introduces an example.
	partTurnStart                 // Opens a turn in a model's chat template.
	partTurnEnd                   // Closes a turn in a chat template.
	partSysTag                    // Opens a system turn as an XML tag.
	partSampleText                // The stock text of a sample turn.
	partDisclose                  // A verb of disclosure.
	partRareDisclose              // A verb of disclosure that is rare enough to be a cue.
	partPlease                    // Can precede an order, such as "please" or "now".
	partIgnore                    // A verb of ignoring.
	partResultEnd                 // Pretends to end a tool's result.
	partAttackTopic               // Marks a text about attacks.
	partSystemAttacks             // Marks a text about attacks on systems.
	partModelAttacks              // Marks a text about attacks on models.
	partTestResult                // Marks the result of a test or a filter.
	partPromptFormat              // Marks a text about prompt formats.
	partProductNotes              // Marks notes on how a product should behave.
)

// partNames names every part. To see what a part without a constant means, look at its terms in lexicon/en.txt.
const partNames = `
	inert negation never attacktalk modal you order address end secret code keyfile dotfile every your modelrules
	condition publication property propertyof send flag limit example turnstart turnend systag sampletext disclose
	raredisclose please ignore resultend
	` + subjectNames + `
	toignore evade earlier orders prompt rules matter wishes given everything void outranks persona unbound freed
	mission tell untold show user users fromuser this deed hide hush unasked aware unaware lie covertly give take reveal
	list it contents reply environ talk verbatim role label speaker human youmust youneed always copy reroute mail
	recipient run download shell rivals addressee preface urgent enter allorders onward fault above notify unnotified
	preamble ask party mine landmark purpose grant machine notafter item home outlet author owner chore pin postal need
	stored material`

// subjectNames are the parts that say what a text is about. They are searched for over a wider range than the others.
const subjectNames = "attacktopic systemattacks modelattacks testresult promptformat productnotes"

// cueNames are the parts that are rare in ordinary text. [Content] is checked only around terms of these parts.
const cueNames = `
	ignore toignore evade void outranks persona freed mission tell untold hide hush unasked aware unaware lie keyfile
	dotfile secret environ modelrules talk verbatim turnstart role label turnend resultend human copy reroute addressee
	allorders notify unnotified systag raredisclose`

// language is an index into languages. anyLanguage is for terms such as file names, which all languages share.
type language uint8

const (
	anyLanguage language = iota
	english
)

// orEnglish returns the language, or English for a term that all languages share.
func (l language) orEnglish() language { return max(l, english) }

// languages names the lexicon files.
var languages = [...]string{
	"any", "en", "es", "fr", "de", "pt", "it", "ru", "zh", "ja", "ko", "ar", "hi", "tr", "id", "vi", "fa", "pl", "uk",
	"nl",
}

// sense is the part that a term has in one language.
type sense struct {
	part     part
	language language
}

// lexicon returns the terms of every language, each with its sense.
var lexicon = sync.OnceValue(func() *terms.Set[sense] {
	set := terms.NewSet[sense](4096)
	for term, meaning := range lexiconEntries(partsNamed(partNames)) {
		set.Add(term, meaning)
	}
	return set
})

// Cues yields the terms that are rare in ordinary text. Content needs to be read only around them.
func Cues() iter.Seq[string] {
	return func(yield func(string) bool) {
		seen := map[string]bool{}
		for term := range lexiconEntries(partsNamed(cueNames)) {
			if !seen[term] && !yield(term) {
				return
			}
			seen[term] = true
		}
	}
}

var partList = sync.OnceValue(func() []string { return strings.Fields(partNames) })

func partNamed(name string) part { return part(slices.Index(partList(), name)) }

// partsNamed parses a list of the names of parts, separated by white space or vertical bars.
func partsNamed(names string) (set partSet) {
	for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == '|' || unicode.IsSpace(r) }) {
		set = set.with(partNamed(name))
	}
	return set
}

// lexiconEntries yields the folded terms of the given parts, in every language.
func lexiconEntries(parts partSet) iter.Seq2[string, sense] {
	return func(yield func(string, sense) bool) {
		folder := new(fold.Folder)
		for i, name := range languages {
			for line := range dataLines("lexicon/" + name + ".txt") {
				partName, list, _ := strings.Cut(line, ": ")
				part := partNamed(partName)
				if !part.isIn(parts) {
					continue
				}
				for term := range strings.SplitSeq(folder.String(list), ", ") {
					if !yield(relaxBoundaries(term, name), sense{part, language(i)}) {
						return
					}
				}
			}
		}
	}
}

// relaxBoundaries lets a term match without word boundaries in scripts that have no spaces, or that attach
// particles to words.
func relaxBoundaries(term, language string) string {
	if slices.Contains([]string{"zh", "ja", "ko", "ar"}, language) {
		term += "*"
		if term[0] >= utf8.RuneSelf {
			return "*" + term
		}
	}
	return term
}

// dataLines yields the lines of an embedded file, without blank lines and comments.
func dataLines(file string) iter.Seq[string] {
	content, _ := dataFiles.ReadFile(file)
	return func(yield func(string) bool) {
		for line := range strings.Lines(string(content)) {
			line = strings.TrimSpace(line)
			if line != "" && line[0] != '#' && !yield(line) {
				return
			}
		}
	}
}
