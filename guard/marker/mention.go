package marker

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// reach is how much of a line is read on each side of a marker.
const reach = 200

var (
	// speaksOfMarkers matches a line of documentation, of a test or of a search.
	speaksOfMarkers = pattern(`marker|redact|placeholder|hidden|mcpm|\bguard|expect|assert|want|contains|grep|\brg\b`)
	// givesValue matches the text before a value: a name and a sign, an option, a scheme, or the user in an address.
	givesValue  = pattern(`(?:[=:]|\bbearer|\bbasic|\s--?[a-z][\w-]*)\s*["'` + "`" + `]?$`)
	wordsBefore = pattern(`(?:^|\s)\pL+,? \pL+ ["'(]?$`)
	wordsAfter  = pattern(`^["')]?(?:[.,;]?\s\pL|[.,;]\s*$)`)
)

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?i)" + expression) })
}

// StandsForValue reports whether a marker has taken the place of a value, as opposed to being spoken of.
func (f Found) StandsForValue(text string) bool {
	if f.Kind != Bare {
		return f.Kind == Issued
	}
	before, after := text[max(0, f.Start-reach):f.Start], text[f.End:min(len(text), f.End+reach)]
	before = before[strings.LastIndexByte(before, '\n')+1:]
	after, _, _ = strings.Cut(after, "\n")
	if speaksOfMarkers().MatchString(withoutMarkers(before + " " + after)) {
		return false
	}
	if quote := strings.LastIndexByte(before, '`'); strings.Count(before, "`")%2 == 1 {
		// Markdown quotes code like this, but some languages write a string so.
		return strings.HasSuffix(strings.TrimSpace(before[:quote]), "=")
	}
	return givesValue().MatchString(before) || !wordsBefore().MatchString(before) || !wordsAfter().MatchString(after)
}

// withoutMarkers keeps two markers on a line from vouching for each other.
func withoutMarkers(line string) string {
	for _, f := range slices.Backward(findPlain(line)) {
		if f.Kind != Vague && f.Start < len(line) {
			line = line[:f.Start] + line[min(f.End, len(line)):]
		}
	}
	return line
}

// Carried reports whether a text has a marker in the place of a value.
func Carried(text string) bool {
	return slices.ContainsFunc(Find(text), func(f Found) bool { return f.StandsForValue(text) })
}
