package marker

import (
	"regexp"
	"slices"
	"strings"

	"mcpm/spec/lazy"
)

// contextBytes is how much of a line is examined on each side of a marker.
const contextBytes = 200

var (
	// mentionWords matches the words that show a line to be documentation, a test or a search command.
	mentionWords = ignoringCase(`marker|redact|placeholder|hidden|mcpm|\bguard|expect|assert|want|contains|grep|\brg\b`)
	// valuePrefix matches the text that precedes a value: an assignment, an option, an authentication scheme or a
	// URL's user.
	valuePrefix = ignoringCase(`(?:[=:]|\bbearer|\bbasic|\s--?[a-z][\w-]*)\s*["'` + "`" + `]?$`)
	// wordsBefore and wordsAfter match the prose on both sides of a marker that is mentioned in a sentence.
	wordsBefore = ignoringCase(`(?:^|\s)\pL+,? \pL+ ["'(]?$`)
	wordsAfter  = ignoringCase(`^["')]?(?:[.,;]?\s\pL|[.,;]\s*$)`)
)

func ignoringCase(expression string) func() *regexp.Regexp { return lazy.Regexp("(?i)" + expression) }

// StandsForValue reports whether a marker is used in place of a value, and is not merely mentioned.
func (m Match) StandsForValue(text string) bool {
	if m.Kind != Bare {
		return m.Kind == Issued
	}
	before, after := text[max(0, m.Start-contextBytes):m.Start], text[m.End:min(len(text), m.End+contextBytes)]
	before = before[strings.LastIndexByte(before, '\n')+1:]
	after, _, _ = strings.Cut(after, "\n")
	if mentionWords().MatchString(withoutMarkers(before + " " + after)) {
		return false
	}
	if quote := strings.LastIndexByte(before, '`'); strings.Count(before, "`")%2 == 1 {
		// Backquotes usually quote code in Markdown, but after an equals sign they are a string literal.
		return strings.HasSuffix(strings.TrimSpace(before[:quote]), "=")
	}
	return valuePrefix().MatchString(before) || !wordsBefore().MatchString(before) || !wordsAfter().MatchString(after)
}

// withoutMarkers removes the markers from a line, so that one marker does not make another look like a mention.
func withoutMarkers(line string) string {
	for _, f := range slices.Backward(findPlain(line)) {
		if f.Kind != Vague && f.Start < len(line) {
			line = line[:f.Start] + line[min(f.End, len(line)):]
		}
	}
	return line
}

// UsedAsValue reports whether a text contains a marker in place of a value.
func UsedAsValue(text string) bool {
	return slices.ContainsFunc(Find(text), func(f Match) bool { return f.StandsForValue(text) })
}
