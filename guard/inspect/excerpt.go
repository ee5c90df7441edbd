package inspect

import (
	"strconv"
	"strings"
	"unicode"

	"mcpm/guard/frame"
	"mcpm/spec/guarding"
	"mcpm/spec/printable"
)

const (
	maxExcerpt = 160
	maxKey     = 48
	maxSteps   = 12
)

// excerpt quotes a part of a text without its credentials, whatever the rules are set to do.
func (in *Inspector) excerpt(text []byte, start, end int) string {
	// A credential that the excerpt cuts through is known only by its whole.
	const margin = 4096
	stop := runeStart(text, min(end, start+maxExcerpt))
	low := max(0, start-margin)
	around := text[low:min(len(text), stop+margin)]

	s := in.scanner()
	defer s.release()
	s.carrier = plain
	s.actions[credentialInResult], s.actions[possibleCredential] = guarding.Redact, guarding.Redact
	s.read(around)
	quoted := strings.Fields(string(replaced(around, start-low, max(start, stop)-low, s.redactions())))
	if stop < end {
		quoted = append(quoted, "...")
	}
	return shortened(printable.Line(strings.Join(quoted, " ")), 2*maxExcerpt)
}

func shortened(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "..."
}

// spell writes a path. It may be logged or shown to a model, so a key that is more than a name is left out.
func (in *Inspector) spell(path frame.Path) string {
	var out strings.Builder
	for _, step := range path[:min(len(path), maxSteps)] {
		if step.Key == nil {
			out.WriteString("[" + strconv.Itoa(step.Index) + "]")
			continue
		}
		if out.Len() > 0 {
			out.WriteByte('.')
		}
		if key := unquoted(step.Key); isName(key) && in.excerpt(key, 0, len(key)) == string(key) {
			out.Write(key)
		} else {
			out.WriteString("(key)")
		}
	}
	if len(path) > maxSteps {
		out.WriteString("...")
	}
	return out.String()
}

func isName(key []byte) bool {
	const maxWords = 3
	return len(key) > 0 && len(key) <= maxKey && len(strings.Fields(words(key))) <= maxWords &&
		!strings.ContainsFunc(string(key), func(r rune) bool {
			return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./$", r)
		})
}
