package credential

import (
	"strings"
	"testing"
)

// Callers cut the result out of the text, so the result must appear there exactly.
func FuzzCredentialIsPartOfItsValue(f *testing.F) {
	f.Add("--header", "Authorization: Bearer 0123456789abcdef")
	f.Add("URL", "https://user:password@example.com/a?api%5Fkey=0123456789")
	f.Add("-c", `A_KEY="0123456789abcdefg" x {"token": "${B:-0123456789}"}`)
	f.Fuzz(func(t *testing.T, name, value string) {
		args := []string{name, value}
		_, given := Argument(args, 1)
		for _, found := range []string{
			In(name, value), Inline(name, value), Possible(name, value), InArgument(args, 1), given,
		} {
			if !strings.Contains(value, found) {
				t.Fatalf("%q is not in %q", found, value)
			}
		}
	})
}
