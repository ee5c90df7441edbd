package marker

import (
	"bytes"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mcpm/guard/inspect"
)

// Kind says how certain it is that a text is a marker.
type Kind int

// The kinds, from least to most certain.
const (
	// Vague is the word "redacted" on its own, which people and other programs write too.
	Vague Kind = iota
	// Bare names a rule but has no valid id. It may be an example, a miscopied marker or a marker from a log.
	Bare
	// Issued has a valid id, even if the rest of the marker is damaged.
	Issued
)

// Match is the position of a whole or partial marker in a text.
type Match struct {
	Start, End int
	Kind       Kind
}

const redactedWord = "redacted"

// afterWord matches the rest of a marker after the word "redacted", even if it is escaped or its punctuation has
// changed.
var afterWord = sync.OnceValue(func() *regexp.Regexp {
	const gap = `(?:%[0-9a-f]{2}|[^a-z0-9\n]){1,4}`
	names := []string{"credential(?:[-_ ]in[-_ ][a-z]+)?"}
	for _, rule := range inspect.Rules() {
		names = append(names, rule.ID)
	}
	return regexp.MustCompile(`^` + gap + `(?:` + strings.Join(names, "|") + `)(?:` + gap + idPrefix + `([0-9a-z]*))?\]?`)
})

// base64Forms holds the base64 of "redacted:" at each of the three alignments, without the characters that depend on
// the neighbouring bytes.
var base64Forms = func() (forms [3]string) {
	for offset := range forms {
		shifted := append(make([]byte, offset), redactedWord+":"...)
		forms[offset] = base64.RawStdEncoding.EncodeToString(shifted)[unstablePrefix(offset) : len(shifted)*8/6]
	}
	return forms
}()

// unstablePrefix returns how many leading base64 characters depend on the offset bytes that come before a text.
func unstablePrefix(offset int) int { return (offset*8 + 5) / 6 }

// MayContain quickly tests whether a text, or JSON that contains the text, may contain a marker. If it returns
// false, [Find] finds nothing.
func MayContain(text []byte) bool {
	hints := append([]string{redactedWord[1:], strings.ToUpper(redactedWord[1:]), idPrefix, strings.ToUpper(idPrefix)},
		base64Forms[:]...)
	return slices.ContainsFunc(hints, func(hint string) bool { return bytes.Contains(text, []byte(hint)) })
}

// Find returns the markers in a text, in order.
func Find(text string) []Match {
	matches := append(findPlain(text), findEncoded(text)...)
	slices.SortFunc(matches, func(a, b Match) int { return a.Start - b.Start })
	return matches
}

// findPlain finds the markers that are not encoded: first by the word "redacted", and then by any id that has lost that
// word.
func findPlain(text string) (matches []Match) {
	lower := lowerASCII(text)
	seenIDs := map[int]bool{}
	for _, index := range allIndexes(lower, redactedWord) {
		found := Match{Start: index, End: index + len(redactedWord)}
		if index > 0 && text[index-1] == '[' {
			found.Start--
		}
		const maxLength = 96
		match := afterWord().FindStringSubmatchIndex(lower[found.End:min(len(lower), found.End+maxLength)])
		if match != nil {
			// Prose may mention "redacted credentials". A marker has a bracket, a colon or a rule's whole name.
			if found.Start < index || strings.ContainsAny(lower[found.End:found.End+match[1]], ":%-_") {
				found.Kind = Bare
			}
			if id := found.End + match[2]; match[2] >= 0 && startsWithID(lower[id:]) {
				found.Kind, seenIDs[id] = Issued, true
			}
			found.End += match[1]
		}
		matches = append(matches, found)
	}
	for _, index := range allIndexes(lower, idPrefix) {
		if id := index + len(idPrefix); !seenIDs[id] && startsWithID(lower[id:]) {
			matches = append(matches, Match{index, id + idDigits, Issued})
		}
	}
	return matches
}

// findEncoded finds issued markers inside base64.
func findEncoded(text string) (matches []Match) {
	const maxLength = 128
	for offset, encoding := range base64Forms {
		for _, index := range allIndexes(text, encoding) {
			start := max(0, index-unstablePrefix(offset))
			// A decoding error just marks the end of the base64.
			decoded, _ := base64.StdEncoding.DecodeString(text[start:min(len(text), start+maxLength)])
			if slices.ContainsFunc(findPlain(string(decoded)), func(f Match) bool { return f.Kind == Issued }) {
				matches = append(matches, Match{index, index + len(encoding), Issued})
			}
		}
	}
	return matches
}

func allIndexes(text, part string) (indexes []int) {
	for offset := 0; ; offset += len(part) {
		next := strings.Index(text[offset:], part)
		if next < 0 {
			return indexes
		}
		offset += next
		indexes = append(indexes, offset)
	}
}

// lowerASCII lower-cases only ASCII letters. Unlike strings.ToLower, it never changes offsets.
func lowerASCII(text string) string {
	lower := []byte(text)
	for i, b := range lower {
		if 'A' <= b && b <= 'Z' {
			lower[i] = b + 'a' - 'A'
		}
	}
	return string(lower)
}
