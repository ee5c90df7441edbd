package terms

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// Find must report the same matches as trying every term at every offset.
func TestFindAgreesWithTryingEverything(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	join := func(most int, from ...string) string {
		var out strings.Builder
		for range 1 + random.IntN(most) {
			out.WriteString(from[random.IntN(len(from))])
		}
		return out.String()
	}
	matches := 0
	for range 300 {
		set := new(Set[int])
		for i := range 20 {
			set.Add(join(1, "", "*")+strings.TrimSpace(join(1, "aba", "bab")+join(4, "a", "ab", "a ", "bab ", "é"))+
				join(1, "", "*", ":"), len(set.entries))
			if i%4 == 0 {
				set.AddExact(join(9, "a", "b", "-", " "), len(set.entries))
			}
		}
		for range 20 {
			text := []byte(join(30, "a", "A", "ab", "bab", " ", " ", "-", ":", "é", strings.Repeat(" ", 70)))
			var got, want []int
			set.Find(text, func(value, start, _ int) { got = append(got, start*100+value) })
			for start := range text {
				for i, e := range set.entries {
					from := start
					if e.term.startsWord {
						from--
						if start > 0 && !IsSeparator(text[from]) {
							continue
						}
					}
					if _, _, ok := e.term.match(text, from); ok {
						want = append(want, start*100+i)
					}
				}
			}
			slices.Sort(got)
			if !slices.Equal(got, want) {
				t.Fatalf("%q: got %v, want %v", text, got, want)
			}
			matches += len(want)
		}
	}
	if matches < 1000 {
		t.Errorf("compared %d matches, want at least 1000", matches)
	}
}
