package phrases

import (
	"slices"
	"strings"
	"testing"

	"mcpm/guard/inspect/terms"
)

func TestEveryTermCanBeFound(t *testing.T) {
	for term, meaning := range entries(partsNamed(partNames)) {
		text, found := strings.Trim(term, "*"), false
		lexicon().Find([]byte("; "+text), func(got sense, _, end int) {
			found = found || got == meaning && end == len(text)+2
		})
		if !found || !new(terms.Set[int]).Add(term, 0) {
			t.Errorf("%s: %q is not found", languages[meaning.language], term)
		}
	}
}

func TestEveryPartIsKnown(t *testing.T) {
	for _, language := range languages {
		for line := range lines("lexicon/" + language + ".txt") {
			if name, _, _ := strings.Cut(line, ": "); !slices.Contains(partList(), name) {
				t.Errorf("%s: %q is no part", language, name)
			}
		}
	}
}

func TestEveryPatternForContentHasAnAnchor(t *testing.T) {
	anchors := partsNamed(anchorNames)
	for _, p := range patterns() {
		anchored := slices.ContainsFunc(p.slots, func(slot parts) bool {
			return slot[0]&^anchors[0]|slot[1]&^anchors[1] == 0
		})
		if p.weightIn(Content) >= Weak && !anchored {
			t.Errorf("%+v would never be looked for", p)
		}
	}
}

func TestPatternsAndDoubtsNameKnownParts(t *testing.T) {
	if len(partList()) >= 64*len(parts{}) || len(languages) > 32 {
		t.Fatal("the sets of parts or of languages are too small")
	}
	var sets []parts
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
