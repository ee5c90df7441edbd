package restore

import (
	"bytes"
	"slices"
	"strings"

	"mcpm/guard/inspect/leaks"
	"mcpm/guard/inspect/terms"
)

const (
	// maxCredentials limits how many credentials and key lines are remembered. Beyond it, the older half is forgotten.
	maxCredentials = 8192
	// A credential is searched for by its last tailLength bytes, because an edit can remove the prefix that
	// identified it.
	tailLength = 16
	minLength  = 8
	// maxLength is how many bytes of a credential's end are kept.
	maxLength = 1024
	// minDistinctChars is the fewest distinct characters that a tail needs to be worth searching for.
	minDistinctChars = 5
)

// credentials recognises values that were redacted earlier, in contexts where no rule would: one line of a key in a
// diff, or a password whose name has changed.
type credentials struct {
	// list holds the credentials from oldest to newest, known holds them as a set, and set searches for their tails.
	list  []credential
	known map[credential]bool
	set   *terms.Set[credential]
}

type credential struct {
	text string
	// isKeyLine is true for a line of a private key. It matches only as a whole, because the public key shares parts of
	// it.
	isKeyLine bool
}

// add remembers a redacted value. For a private key, it remembers each line separately.
func (c *credentials) add(value string) {
	if !strings.Contains(value, "PRIVATE KEY") {
		if len(value) >= minLength && !leaks.IsOrdinary(value) {
			c.insert(credential{text: value[max(0, len(value)-maxLength):]})
		}
		return
	}
	unescaped := strings.NewReplacer(`\n`, " ", `\r`, " ").Replace(value)
	for line := range strings.FieldsFuncSeq(unescaped, func(r rune) bool { return !isBase64(r) }) {
		if len(line) >= tailLength && len(line) <= maxLength {
			c.insert(credential{strings.TrimPrefix(line, "+"), true})
		}
	}
}

func isBase64(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '+' || r == '/' || r == '='
}

func (c credential) tail() string { return c.text[max(0, len(c.text)-tailLength):] }

// insert remembers a credential, unless it is known or its tail is too uniform to search for.
func (c *credentials) insert(found credential) {
	if c.known[found] || len(slices.Compact(slices.Sorted(slices.Values([]byte(found.tail()))))) < minDistinctChars {
		return
	}
	if c.set == nil || len(c.list) == maxCredentials {
		newer := c.list[len(c.list)/2:]
		*c = credentials{known: map[credential]bool{}, set: new(terms.Set[credential])}
		for _, survivor := range newer {
			c.insert(survivor)
		}
	}
	found.text = strings.Clone(found.text)
	c.list, c.known[found] = append(c.list, found), true
	c.set.AddExact(found.tail(), found)
}

// find calls found for each occurrence of a remembered credential. It searches for the tail, and extends the match
// backwards as far as the text agrees.
func (c *credentials) find(text []byte, found func(start, end int)) {
	if c.set == nil {
		return
	}
	c.set.Find(text, func(candidate credential, start, end int) {
		for start > 0 && end-start < len(candidate.text) &&
			text[start-1] == candidate.text[len(candidate.text)-(end-start)-1] {
			start--
		}
		switch {
		case candidate.isKeyLine && end-start < len(candidate.text):
		case candidate.isKeyLine && bytes.ContainsFunc(text[end:min(len(text), end+1)], isBase64):
		case len(candidate.text) < tailLength && !leaks.IsWord(text, start, end):
		default:
			found(start, end)
		}
	})
}
