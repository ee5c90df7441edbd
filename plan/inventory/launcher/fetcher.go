package launcher

import (
	"slices"
	"strings"
	"unicode"
)

// FetcherIn returns the first program in a command line that downloads and runs code, or "". It also looks inside
// the arguments of wrappers and shells.
func FetcherIn(line []string) string {
	words := strings.FieldsFunc(strings.Join(line, " "), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(`"';&|()=`, r)
	})
	has := func(matches func(string) bool) bool { return slices.ContainsFunc(words, matches) }
	byDigest := has(func(word string) bool { return strings.Contains(word, "@sha256:") })
	// "uv run", "go run" and "deno run" download code only when one of their arguments asks for it.
	downloads := map[string]bool{
		"uv":   has(func(word string) bool { return strings.HasPrefix(word, "--with") }),
		"go":   has(func(word string) bool { return strings.HasSuffix(word, "@latest") }),
		"deno": has(func(word string) bool { return strings.HasPrefix(word, "npm:") || strings.HasPrefix(word, "jsr:") }),
	}
	for i, word := range words {
		program, args := programName(word), words[i+1:]
		for _, runner := range runners {
			remainingArgs, ok := cutWords(args, runner.words...)
			if ok && program == runner.program && len(remainingArgs) > 0 {
				return runner.String()
			}
		}
		if _, runs := cutRun(args); runs && (downloads[program] || slices.Contains(engines, program) && !byDigest) {
			return program + " run"
		}
	}
	return ""
}
