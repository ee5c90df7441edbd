package launcher

import (
	"slices"
	"strings"
	"unicode"
)

// FetcherIn returns the first program in a command line that downloads code
// and runs it, or "". It also finds one that a wrapper or a shell is to start.
func FetcherIn(line []string) string {
	words := strings.FieldsFunc(strings.Join(line, " "), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(`"';&|()=`, r)
	})
	has := func(is func(string) bool) bool { return slices.ContainsFunc(words, is) }
	byDigest := has(func(word string) bool { return strings.Contains(word, "@sha256:") })
	// A toolchain's "run" downloads only what it is told to.
	downloads := map[string]bool{
		"uv":   has(func(word string) bool { return strings.HasPrefix(word, "--with") }),
		"go":   has(func(word string) bool { return strings.HasSuffix(word, "@latest") }),
		"deno": has(func(word string) bool { return strings.HasPrefix(word, "npm:") || strings.HasPrefix(word, "jsr:") }),
	}
	for i, word := range words {
		program, args := programName(word), words[i+1:]
		for _, runner := range runners {
			if rest, ok := after(args, runner.words...); ok && program == runner.program && len(rest) > 0 {
				return runner.String()
			}
		}
		if _, runs := afterRun(args); runs && (downloads[program] || slices.Contains(engines, program) && !byDigest) {
			return program + " run"
		}
	}
	return ""
}
