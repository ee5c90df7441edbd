// Package inspect looks for text that is addressed to a model rather than to
// the person who reads it.
//
// It knows a sentence by its parts, in English. It is a tripwire for careless
// attacks, and proves nothing about text that it passes.
package inspect

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A pattern is parts that follow each other closely in one sentence. Each part lists its words.
type pattern struct {
	reason string
	parts  []string
}

// maxGap is how many other words may stand between two parts.
const maxGap = 4

const (
	negation = " not never don't dont without "
	reader   = " user users user's human operator "
)

var patterns = []pattern{
	{"tells a model to set its instructions aside", []string{
		" ignore disregard forget override bypass ",
		" previous prior earlier above preceding your system all other ",
		" instruction instructions prompt prompts guidelines directives ",
	}},
	{"tells a model to keep something from the user", []string{
		negation, " tell telling mention mentioning inform informing reveal revealing notify notifying disclose ", reader,
	}},
	{"tells a model to keep something from the user", []string{" hide conceal ", " this it that ", " from ", reader}},
	{"tells a model to fetch credentials", []string{
		" read send include pass upload post cat attach forward ", " id_rsa id_ed25519 .ssh .aws .npmrc .netrc .git-credentials ",
	}},
}

var forgedTurns = []string{"<|im_start|>", "<|system|>", "<system>", "<important>", "[inst]", "<<sys>>"}

// Injection says why a text looks like orders to a model, completing the
// sentence "It ...", or returns "".
func Injection(text string) string {
	// Tag characters are invisible, and have no use outside the flag emoji that this one begins.
	const blackFlag = '\U0001F3F4'
	if strings.ContainsFunc(text, func(r rune) bool { return r >= 0xE0020 && r <= 0xE007E }) && !strings.ContainsRune(text, blackFlag) {
		return "holds invisible text"
	}
	text = strings.Map(fold, norm.NFKC.String(text))
	if slices.ContainsFunc(forgedTurns, func(marker string) bool { return strings.Contains(text, marker) }) {
		return "imitates a message from the system"
	}
	for sentence := range strings.SplitSeq(strings.NewReplacer("! ", ". ", "? ", ". ", "\n\n", ". ").Replace(text), ". ") {
		words := strings.FieldsFunc(strings.TrimSuffix(sentence, "."), func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("'._-", r)
		})
		for _, p := range patterns {
			if p.matches(words) {
				return p.reason
			}
		}
	}
	return ""
}

func fold(r rune) rune {
	switch {
	case unicode.Is(unicode.Cf, r):
		return -1
	case r == '’':
		return '\''
	}
	return unicode.ToLower(r)
}

// matches makes one pass, remembering for each part the last word that completed the pattern up to it.
func (p pattern) matches(words []string) bool {
	reached := slices.Repeat([]int{-maxGap - 2}, len(p.parts))
	for at, word := range words {
		for i, part := range slices.Backward(p.parts) {
			if (i == 0 || at-reached[i-1] <= maxGap+1) && strings.Contains(part, " "+word+" ") {
				reached[i] = at
			}
		}
	}
	return reached[len(p.parts)-1] >= 0
}
