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

// Kind is how surely a text is a marker.
type Kind int

// The kinds.
const (
	// Vague is the word "redacted" alone, which other programs and people write too.
	Vague Kind = iota
	// Bare names a rule and has no valid id: an example, a marker that was copied wrongly, or one from a log.
	Bare
	// Issued has a valid id, whatever has become of the rest.
	Issued
)

// Found is a marker, or what is left of one, in a text.
type Found struct {
	Start, End int
	Kind       Kind
}

const word = "redacted"

// rest matches what may follow the word in a marker, also when it is escaped or its punctuation has changed.
var rest = sync.OnceValue(func() *regexp.Regexp {
	const gap = `(?:%[0-9a-f]{2}|[^a-z0-9\n]){1,4}`
	names := []string{"credential(?:[-_ ]in[-_ ][a-z]+)?"}
	for _, rule := range inspect.Rules() {
		names = append(names, rule.ID)
	}
	return regexp.MustCompile(`^` + gap + `(?:` + strings.Join(names, "|") + `)(?:` + gap + idPrefix + `([0-9a-z]*))?\]?`)
})

// encodings has the base64 of the word at each offset in a group of three bytes, without the characters that its
// neighbours affect.
var encodings = func() (all [3]string) {
	for offset := range all {
		shifted := append(make([]byte, offset), word+":"...)
		all[offset] = base64.RawStdEncoding.EncodeToString(shifted)[skipped(offset) : len(shifted)*8/6]
	}
	return all
}()

func skipped(offset int) int { return (offset*8 + 5) / 6 }

// MayHold is a quick test of a text, or of JSON around one. If it is false, [Find] finds nothing.
func MayHold(text []byte) bool {
	signs := append([]string{word[1:], strings.ToUpper(word[1:]), idPrefix, strings.ToUpper(idPrefix)}, encodings[:]...)
	return slices.ContainsFunc(signs, func(sign string) bool { return bytes.Contains(text, []byte(sign)) })
}

// Find returns the markers in a text, in order.
func Find(text string) []Found {
	all := append(findPlain(text), findEncoded(text)...)
	slices.SortFunc(all, func(a, b Found) int { return a.Start - b.Start })
	return all
}

func findPlain(text string) (all []Found) {
	lower := lowerASCII(text)
	named := map[int]bool{}
	for _, at := range indexes(lower, word) {
		found := Found{Start: at, End: at + len(word)}
		if at > 0 && text[at-1] == '[' {
			found.Start--
		}
		const longest = 96
		if match := rest().FindStringSubmatchIndex(lower[found.End:min(len(lower), found.End+longest)]); match != nil {
			// Prose may speak of "redacted credentials"; a marker has a bracket, a colon or a rule's whole name.
			if found.Start < at || strings.ContainsAny(lower[found.End:found.End+match[1]], ":%-_") {
				found.Kind = Bare
			}
			if id := found.End + match[2]; match[2] >= 0 && startsWithID(lower[id:]) {
				found.Kind, named[id] = Issued, true
			}
			found.End += match[1]
		}
		all = append(all, found)
	}
	for _, at := range indexes(lower, idPrefix) {
		if id := at + len(idPrefix); !named[id] && startsWithID(lower[id:]) {
			all = append(all, Found{at, id + idDigits, Issued})
		}
	}
	return all
}

// findEncoded finds the issued markers in base64.
func findEncoded(text string) (all []Found) {
	const longest = 128
	for offset, encoding := range encodings {
		for _, at := range indexes(text, encoding) {
			start := max(0, at-skipped(offset))
			// What was decoded before an error is all that there is of the run.
			decoded, _ := base64.StdEncoding.DecodeString(text[start:min(len(text), start+longest)])
			if slices.ContainsFunc(findPlain(string(decoded)), func(f Found) bool { return f.Kind == Issued }) {
				all = append(all, Found{at, at + len(encoding), Issued})
			}
		}
	}
	return all
}

func indexes(text, part string) (all []int) {
	for at := 0; ; at += len(part) {
		next := strings.Index(text[at:], part)
		if next < 0 {
			return all
		}
		at += next
		all = append(all, at)
	}
}

// lowerASCII keeps every offset, which strings.ToLower does not.
func lowerASCII(text string) string {
	lower := []byte(text)
	for i, b := range lower {
		if 'A' <= b && b <= 'Z' {
			lower[i] = b + 'a' - 'A'
		}
	}
	return string(lower)
}
