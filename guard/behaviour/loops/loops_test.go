package loops

import (
	"strings"
	"testing"

	"mcpm/guard/frame"
)

// Each letter stands for a call and its result. A capital marks the call at which a loop must be reported.
func TestLoops(t *testing.T) {
	for _, calls := range []string{"aaAaaaaaaaa", "ababABababab", "abcabcabc", "aaAbcdefgaaA"} {
		d := New()
		for i, letter := range strings.Split(calls, "") {
			arguments := []string{`{"a":1,"b":2}`, `{"b":2, "a":1}`}[i%2]
			got := d.Repeated(d.HashCall(strings.ToLower(letter), frame.Value(arguments)), frame.Value("{}"))
			if got != (letter < "a") {
				t.Errorf("call %d of %s: Repeated() = %t, want the opposite", i, calls, got)
			}
		}
	}
	for _, edits := range []string{"abAB", "aaabbA", "abca"} {
		d := New()
		for i, letter := range strings.Split(edits, "") {
			d.Redone(d.HashCall("edit", frame.Value("0")), []string{"other"})
			if got := d.Redone(d.HashCall(strings.ToLower(letter), nil), []string{"file"}); got != (letter < "a") {
				t.Errorf("edit %d of %s: Redone() = %t, want the opposite", i, edits, got)
			}
		}
	}
}
