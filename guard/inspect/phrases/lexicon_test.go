package phrases

import (
	"slices"
	"strings"
	"testing"

	"mcpm/guard/inspect/terms"
)

func TestEveryTermCanBeFound(t *testing.T) {
	for term, meaning := range lexiconEntries(partsNamed(partNames)) {
		text, found := strings.Trim(term, "*"), false
		lexicon().Find([]byte("; "+text), func(got sense, _, end int) {
			found = found || got == meaning && end == len(text)+2
		})
		if !found || !new(terms.Set[int]).Add(term, 0) {
			t.Errorf("%s: a search cannot find the term %q", languages[meaning.language], term)
		}
	}
}

func TestEveryPartIsKnown(t *testing.T) {
	for _, language := range languages {
		for line := range dataLines("lexicon/" + language + ".txt") {
			if name, _, _ := strings.Cut(line, ": "); !slices.Contains(partList(), name) {
				t.Errorf("%s: partNames lacks %q", language, name)
			}
		}
	}
}

func TestEveryPatternForContentHasACue(t *testing.T) {
	cues := partsNamed(cueNames)
	for _, p := range patterns() {
		hasCue := slices.ContainsFunc(p.slots, func(slot partSet) bool {
			return slot[0]&^cues[0]|slot[1]&^cues[1] == 0
		})
		if p.weightIn(Content) >= Weak && !hasCue {
			t.Errorf("the pattern %+v has no cue, so it can never match content", p)
		}
	}
}

func TestPatternsAndDoubtsNameKnownParts(t *testing.T) {
	if len(partList()) >= 64*len(partSet{}) || len(languages) > 32 {
		t.Fatal("there are more parts or languages than their bit sets can hold")
	}
	var sets []partSet
	for _, p := range patterns() {
		sets = append(sets, p.slots...)
	}
	for _, d := range doubts() {
		sets = append(sets, d.has, d.sign, d.unless)
	}
	if unknown := partNamed("no such part"); slices.ContainsFunc(sets, unknown.isIn) {
		t.Error("patterns.txt or doubts.txt names a part that partNames lacks")
	}
}
